import { unescape as percentDecode } from 'node:querystring';
import { credential, isCredential, secretAt, shift, type Finding } from './findings';
import { holdsCredential, namesAThing } from './names';
import { isOrdinary, looksRandom } from './values';

const LONGEST_USER_NAME = 20;
const SHORTEST_INNER_SECRET = 6;

const KNOWN_TOKEN = new RegExp(
  `(?<![\\w-])(?:${[
    /(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|sbp|ntn|lin_api|hf|npm|dop_v1|figd|sntry[su]|gsk)_(?=[\w-]{0,80}[A-Z\d])[\w-]{16,}/,
    /(?:sk|glpat|xox[a-z]|xapp|tvly|pplx|ctx7sk|pypi)-(?=[\w-]{0,80}[A-Z\d])[\w-]{16,}/,
    /(?:AKIA|ASIA)[A-Z\d]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|ATATT[\w=-]{20,}/,
    /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]+-----END [A-Z ]{0,20}PRIVATE KEY-----/,
  ]
    .map(({ source }) => source)
    .join('|')})`,
  'g',
);

/** Secrets that the text around them gives away. Each is its pattern's first group. */
const BY_CONTEXT: [label: string, pattern: RegExp][] = [
  // People leave @, / and # in passwords unescaped, so the password runs to the last @. A port is no password.
  [
    'password',
    /:\/\/[^\s:/"']{0,256}:(?!\d+[/?]|\uFFFC[/?])([^\s"]{1,512})@(?=[\w[\uFFFC/.-]+[^\s@/"]*(?:[/\s"]|$))/dg,
  ],
  // Addresses with no scheme: Go's MySQL driver, proxies, Oracle.
  ['password', /(?<![^\s=])[\w.-]{1,64}:([^\s]{1,512})@(?:tcp|unix)\(/dg],
  ['password', /(?<![^\s=])[\w.-]{1,64}[:/](?!\/)([^\s@]{1,512})@[\w.-]+:\d{2,5}(?![^\s/])/dg],
  ['password', /:oracle:\w+:[\w$#]+\/([^\s@]{1,512})@/dg],
  ['password', /\b(?:sshpass|(?:mysql|mariadb|mongo)\w*(?: [^\s;&|]+){0,12}?) -p ?(?!-|[\d.]+:\d)["']?([^\s"']+)/dg],
  ['password', /(?:^|\s)(?:-u|--user)[ =]["']?[\w.@-]+:(?!\d+\b|\uFFFC)([^\s"']{6,})/dg],
  ['token', /\b(?:Bearer|Basic) +((?![a-z]{1,14}\b(?!-))[\w.~+/=-]{8,})/dg],
];

/** `name=value`, `name: value`, `"name": "value"` and `--name value`, up to where the value starts. */
const NAME_BEFORE_VALUE =
  /(?<![\w.-])(?:(?<flag>--[A-Za-z][\w.-]{0,80}) +(?!-)|(?<name>[\w.-]{1,80})(?<quote>\\?["'])?(?: ?= ?|: +|(?<=["']):))/g;
const QUOTED_VALUE = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\"(.*?)\\"/dy;
const BARE_WORD = /(?![{[])(?:(?:Bearer|Basic|[Tt]oken) )?(?:[^\s;"',]|,(?![\s"]))*/y;
const JSON_LITERAL = /(?![{[])(?:(?:Bearer|Basic|[Tt]oken) )?[^\s"',}\]]*/y;
const QUERY_VALUE = /[^&#\s"']*/y;
const BARE_VALUE_AFTER: Record<string, RegExp> = {
  '?': QUERY_VALUE,
  '&': QUERY_VALUE,
  '#': QUERY_VALUE,
  ';': /\{[^}]*\}|[^;"]*/y,
};

const URL_IN_TEXT =
  /\b(?:https?|wss?):\/\/(?:(?<user>[^\s/:@"']+)(?::[^\s/@]*)?@)?(?<host>[^\s/?#"']*)(?<rest>[^\s"']*)/dg;
/** Their paths hold commit and document ids, never keys. */
const CONTENT_HOST = /(^|\.)(github|githubusercontent|gitlab|pythonhosted|microsoftonline)\.(com|org)$/;

/** The secrets anywhere in a URL, connection string, JSON text or shell command. */
export function findInText(text: string): Finding[] {
  return [
    ...findNamedValues(text),
    ...BY_CONTEXT.flatMap(([label, pattern]) =>
      [...text.matchAll(pattern)].map((m) => secretAt(label, m.indices?.[1])),
    ),
    ...[...text.matchAll(KNOWN_TOKEN)].map((match) => secretAt('token', [match.index, match.index + match[0].length])),
    ...[...text.matchAll(URL_IN_TEXT)].flatMap(findInUrl),
  ];
}

/** A secret and the secrets inside it, since a server may print one token out of a JSON value or a cookie. */
export function withInnerSecrets(secret: string): string[] {
  const inner = findInText(secret).map(({ start, end }) => secret.slice(start, end));
  return [secret, ...inner.filter(({ length }) => length >= SHORTEST_INNER_SECRET)];
}

function findNamedValues(text: string): Finding[] {
  const findings: Finding[] = [];
  for (const match of text.matchAll(NAME_BEFORE_VALUE)) {
    const name = match.groups?.flag ?? match.groups?.name ?? '';
    if (match.index < (findings.at(-1)?.end ?? 0) || !holdsCredential(name)) continue;
    // What stands around a name tells the syntax, and so where its value ends: JSON, a query, a connection string, a shell.
    const bare = match.groups?.quote ? JSON_LITERAL : (BARE_VALUE_AFTER[text.charAt(match.index - 1)] ?? BARE_WORD);
    const [start, end] = valueRange(text, match.index + match[0].length, bare);
    const value = text.slice(start, end);
    if (isCredential(name, value)) findings.push(...shift([credential(name, value)], start));
  }
  return findings;
}

function valueRange(text: string, start: number, bare: RegExp): [number, number] {
  QUOTED_VALUE.lastIndex = start;
  const quoted = QUOTED_VALUE.exec(text)?.indices?.slice(1).find(Boolean);
  if (quoted) return quoted;
  bare.lastIndex = start;
  return [start, start + (bare.exec(text)?.[0].length ?? 0)];
}

function findInUrl({ groups = {}, indices }: RegExpExecArray): Finding[] {
  const { user = '', host = '', rest = '' } = groups;
  const findings =
    looksRandom(user) || user.length > LONGEST_USER_NAME ? [secretAt('user', indices?.groups?.user)] : [];
  if (CONTENT_HOST.test(host)) return findings;
  const offset = indices?.groups?.rest?.[0] ?? 0;
  for (const match of rest.matchAll(/(?:\/|[?&#](?:([\w.-]+)=)?)([^/?&#]*)/g)) {
    const [whole, parameter, word = ''] = match;
    const end = offset + match.index + whole.length;
    const decoded = percentDecode(word);
    if (!looksRandom(decoded) || isOrdinary(decoded) || namesAThing(parameter ?? '')) continue;
    findings.push(secretAt(parameter ?? 'path', [end - word.length, end]));
  }
  return findings;
}
