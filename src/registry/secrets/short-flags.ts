import { secretAt, type Finding } from './findings';
import { isSurelyPath, REFERENCE } from './values';

// `-p` is a password to a database client, and a port, a package, a profile or a Python to other programs.

const LAUNCHER = /(^|[\\/])(npx|npm|pnpm|yarn|bunx?|uvx?|cargo|dotnet|docker(-compose)?|podman)(\.exe|\.cmd)?$/i;
const LAUNCHER_OPTION = /^(-|(run|exec|dlx|tool|compose)$)/;
const USER_FLAG = /^(-u|--(db-)?user(name)?)(=|$)/;
const JOINED_USER_FLAG = /^-u\w+$/;
const NUMERIC_USER = /^\d+(:\d+)?$/;
const PORTS = /^(([\d.]+|\[[\da-f:]+\])::?)?\d{1,5}([:-]\d{1,5}){0,3}(\/(tcp|udp|sctp))?$/;
const VERSION = /^[<>=~^]{0,2}\d{1,2}(\.\d{1,2}){1,2}$/;
const NAME = /^(@?[a-z\d]+([._/:@=-]+[~^]?[a-z\d]+)+|(c?python|pypy|node)\d+|[A-Za-z_-]+|\d+)$/;

const isFlag = (word: string): boolean => word.startsWith('-');

/** Makes a function that finds the password which `-p` gives, in the argument at an index. */
export function shortPasswordFinder(command: string, args: string[]): (argument: string, index: number) => Finding[] {
  const userAt = args.findIndex((flag, at) => USER_FLAG.test(flag) && (flag.includes('=') || isUserName(args[at + 1])));
  const joinsValues = args.some((flag) => JOINED_USER_FLAG.test(flag));
  // Where the run of options that names the user begins. In `-p package server --user me`, that is another program's.
  const userOptionsAt = args.findLastIndex((word, at) => at < userAt && !isFlag(word) && !isFlag(args[at - 1] ?? ''));
  const besideUser = (index: number): boolean => userAt !== -1 && index > userOptionsAt;
  const isForLauncher = (index: number): boolean =>
    LAUNCHER.test(args.findLast((word, at) => at < index && !LAUNCHER_OPTION.test(word)) ?? command);

  return (argument, index) => {
    const separate = args[index - 1] === '-p' && (besideUser(index) || !isForLauncher(index));
    if (separate && isPassword(argument, besideUser(index))) return [secretAt('password', [0, argument.length])];
    // Joined, it may as well be a long flag such as `-port`, so the value must look the part too.
    const joined = (besideUser(index) || joinsValues) && /^-p[^=]+$/.test(argument);
    return joined && isPassword(argument.slice(2), false) ? [secretAt('password', [2, argument.length])] : [];
  };
}

/** `python -u server.py`, `python -u -m server` and `docker run -u 1000` name nobody who signs in. */
function isUserName(word = ''): boolean {
  return !isFlag(word) && !isSurelyPath(word) && !NUMERIC_USER.test(word);
}

function isPassword(outline: string, besideUser: boolean): boolean {
  // A reference may stand for any part of a port or a name, and so may a digit.
  const value = outline.replaceAll(REFERENCE, '0');
  if (isFlag(value) || isSurelyPath(outline) || PORTS.test(value) || VERSION.test(value)) return false;
  return besideUser || !(NAME.test(value) || value.includes('://') || value.includes(' '));
}
