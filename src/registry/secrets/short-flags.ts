import { secretAt, type Finding } from './findings';
import { isSurelyPath } from './values';

// `-p` is a password to a database client, and a port, a package, a profile or a Python to other programs.

const USER_FLAG = /^(-u|--(db-)?user(name)?)(=|$)/;
const JOINED_USER_FLAG = /^-u\w+$/;
const PORTS = /^([\d.]+:)?\d{1,5}([:-]\d{1,5}){0,3}(\/(tcp|udp))?$/;
const NAME_OR_VERSION = /^(@?[a-z\d]+([._/:@=-]+[a-z\d]+)+|(c?python|pypy|node)\d+|[A-Za-z_-]+|\d+)$/;

/** Makes a function that finds the password which `-p` gives, in the argument at an index. */
export function shortPasswordFinder(args: string[]): (argument: string, index: number) => Finding[] {
  // `python -u server.py` and `python -u -m server` name nobody.
  const isName = (word = ''): boolean => !word.startsWith('-') && !isSurelyPath(word);
  const namesUser = args.some((flag, at) => USER_FLAG.test(flag) && (flag.includes('=') || isName(args[at + 1])));
  const joinsValues = args.some((flag) => JOINED_USER_FLAG.test(flag));
  const isPassword = (value: string, besideUser: boolean): boolean =>
    !value.startsWith('-') &&
    !PORTS.test(value) &&
    !isSurelyPath(value) &&
    (besideUser || !NAME_OR_VERSION.test(value));

  return (argument, index) => {
    if (args[index - 1] === '-p' && isPassword(argument, namesUser)) {
      return [secretAt('password', [0, argument.length])];
    }
    // Joined, it may as well be a long flag such as `-port`, so the value must look the part too.
    const joined = (namesUser || joinsValues) && /^-p[^=]+$/.test(argument) && isPassword(argument.slice(2), false);
    return joined ? [secretAt('password', [2, argument.length])] : [];
  };
}
