// What the name of a variable, header, flag or parameter says about its value.

const CREDENTIAL =
  /token|key|secret|pass|auth|credential|cookie|bearer|mnemonic|(^| )(pwd|psw|pw|pat|jwt|creds?|sig|signature|session ?id|sessid)( |$)/;

/** Everyday words that happen to contain one of the above. */
const LOOKALIKE = new RegExp(
  [
    'key(board|word|chain|ring|cloak|map|space|store| ?vault)s?|(mon|hot|tur|val)key',
    '(public|pub|sort|primary|partition|foreign|project|space|cache|host) keys?',
    'author(?!i[sz])\\w*|tokeni[sz]\\w*|(max|min|num)(imum)?\\b[a-z ]{0,40}tokens?',
    '(by|com|over)pass|pass ?(through|thru)|passive|secrets? ?manager',
  ].join('|'),
  'g',
);

/** `TOKEN_URL` and `KEY_FILE` say where a credential is or what kind it is. They do not hold it. */
const ABOUT_A_CREDENTIAL =
  / (file|path|dir|url|uri|endpoint|host|port|server|domain|sock|socket|type|mode|method|provider|scheme|scopes?|name|user|username|email|var|env|prefix|enabled|disabled|required|limit|ttl|timeout|expiry|length|issuer|audience|region|stdin|command|cmd)$/;
const SWITCH = /^(no|use|enable|disable|allow|skip|require|ignore|with|without) /;

const NAMES_A_THING =
  /(^| )(id|ids|name|user|username|email|account|org|organization|tenant|project|ref|workspace|team|host|hostname|server|domain|region|zone|bucket|database|db|schema|model|deployment|profile|context|namespace|repo|repository|branch|commit|rev|sha|tag|version|image|package|from|with|dir|directory|folder|path|file|root|tools|toolsets|scopes?|mode|level|type|format|agent|env|environment|stage|locale|language|timezone)$/;

const PROTOCOL_HEADER =
  /^(accept(-.*)?|content-.*|user-agent|origin|referer|cache-control|connection|mcp-protocol-version)$/i;

/** Whether a name speaks of a credential at all. Such a value is masked, and not inherited under `no-secrets`. */
export function looksLikeCredentialName(name: string): boolean {
  return name !== 'PWD' && CREDENTIAL.test(wordsOf(name).replaceAll(LOOKALIKE, '_'));
}

/** Whether the value under this name is itself the credential. */
export function holdsCredential(name: string): boolean {
  const words = wordsOf(name);
  return looksLikeCredentialName(name) && !ABOUT_A_CREDENTIAL.test(words) && !SWITCH.test(words);
}

export function holdsPassword(name: string): boolean {
  return holdsCredential(name) && /pass|ps?wd?$|secret/.test(wordsOf(name));
}

/** Whether the value identifies something, such as a tenant or a model, however random it looks. */
export function namesAThing(name: string): boolean {
  return NAMES_A_THING.test(wordsOf(name)) || PROTOCOL_HEADER.test(name);
}

function wordsOf(name: string): string {
  return name
    .replaceAll(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replaceAll(/[^a-z\d]+/g, ' ')
    .trim();
}
