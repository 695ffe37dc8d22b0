import { mapTemplates, type Connection, type TemplateSite } from '../../model/connection';
import { formatTemplate, parseTemplate, type Reference, type TemplatePart } from '../../model/template';
import { findInAddress, findInArgument, findInHeader, findInVariable } from './by-place';
import { secretAt, type Finding } from './findings';
import { findInText } from './scan';
import { shortPasswordFinder } from './short-flags';
import { isForeignReference, REFERENCE } from './values';

/** Beside a reference, punctuation and a letter or two are glue, like the colon in `${env:USER}:${env:PASSWORD}`. */
const PIECE_BESIDE_REFERENCE = /[^\s:/_.\uFFFC-][^\uFFFC]{3,}/g;

const MAX_NAME_LENGTH = 150;
const CONTEXT_LENGTH = 200;

/** A literal part of a connection that is never shown. */
export interface Hidden {
  text: string;
  /** Unique within the connection, such as `env/GITHUB_TOKEN`. */
  name: string;
  /** False for what is masked only as a precaution, such as a `Content-Type` header. */
  secret: boolean;
  /** Set if the text is the default in `${env:NAME:-default}`. */
  defaultOf?: string;
}

type Replace = (hidden: Hidden) => TemplatePart;

/** Copies a connection with each hidden part replaced. A string given for a default becomes the new default. */
export function replaceHidden(connection: Connection, replace: Replace): Connection {
  const freeName = nameDispenser();
  const findAt = finderFor(connection);
  return mapTemplates(connection, (template, site) => {
    const parts = parseTemplate(template);
    const find = (text: string): Finding[] => findAt(site, text);
    let changed = false;
    const hide = (text: string, { label, secret }: Finding, defaultOf?: string): TemplatePart => {
      const name = freeName(`${site.field}/${label.replaceAll(/[^\w.-]/g, '').replace(/^-+/, '')}`);
      const replacement = replace({ text, name, secret, defaultOf });
      changed ||= replacement !== text;
      return replacement;
    };

    // The text as it will be used, with one character for each reference.
    const outline = parts.map((part) => (typeof part === 'string' ? part : REFERENCE)).join('');
    const pieces = merged(find(outline)).flatMap((finding) => literalPieces(outline, finding));
    const result: TemplatePart[] = [];
    let offset = 0;
    for (const part of parts) {
      const start = offset;
      offset += typeof part === 'string' ? part.length : 1;
      if (typeof part !== 'string') {
        const before = outline.slice(Math.max(0, start - CONTEXT_LENGTH), start);
        result.push(hideDefault(part, before, outline.slice(offset, offset + CONTEXT_LENGTH), find, hide));
        continue;
      }
      let position = 0;
      for (const piece of pieces.filter((candidate) => candidate.start >= start && candidate.start < offset)) {
        result.push(part.slice(position, piece.start - start));
        position = piece.end - start;
        result.push(hide(part.slice(piece.start - start, position), piece));
      }
      result.push(part.slice(position));
    }
    return changed ? formatTemplate(result) : template;
  });
}

export function hiddenIn(connection: Connection): Hidden[] {
  const found: Hidden[] = [];
  replaceHidden(connection, (hidden) => {
    found.push(hidden);
    return hidden.text;
  });
  return found;
}

/** Makes a function that turns `name` into the first of `name`, `name-2`, `name-3`… that is still free. */
export function nameDispenser(reserved: string[] = []): (name: string) => string {
  const taken = new Set(reserved);
  const counts = new Map<string, number>();
  return (name) => {
    const stem = name.slice(0, MAX_NAME_LENGTH);
    let count = counts.get(stem) ?? 1;
    let candidate = stem;
    while (taken.has(candidate)) candidate = `${stem}-${++count}`;
    counts.set(stem, count);
    taken.add(candidate);
    return candidate;
  };
}

function finderFor(connection: Connection): (site: TemplateSite, text: string) => Finding[] {
  const args = connection.transport === 'stdio' ? connection.args : [];
  const findShortPassword = shortPasswordFinder(connection.transport === 'stdio' ? connection.command : '', args);
  return ({ field, key = '' }, text) => {
    if (field === 'env') return findInVariable(key, text);
    if (field === 'headers') return findInHeader(key, text);
    if (field === 'auth') return key === 'clientId' ? [] : [secretAt(key, [0, text.length])];
    if (field === 'url') return findInAddress(text);
    if (field !== 'args') return field === 'command' ? findInText(text) : [];
    const index = Number(key);
    return [...findInArgument(text, args.slice(Math.max(0, index - 2), index)), ...findShortPassword(text, index)];
  };
}

/** A default is judged both as its variable's value and in the place where it would be used. */
function hideDefault(
  reference: Reference,
  before: string,
  after: string,
  find: (text: string) => Finding[],
  hide: (text: string, finding: Finding, defaultOf: string) => TemplatePart,
): Reference {
  if (reference.kind !== 'env' || !reference.fallback) return reference;
  const { name, fallback } = reference;
  const inPlace = find(before + fallback + after).filter(
    ({ start, end }) => start < before.length + fallback.length && end > before.length,
  );
  const finding = [...findInVariable(name, fallback), ...inPlace].find(({ secret }) => secret);
  if (!finding) return reference;
  const replacement = hide(fallback, finding, name);
  return typeof replacement === 'string' ? { ...reference, fallback: replacement } : replacement;
}

function merged(findings: Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const finding of findings.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else result.push({ ...finding });
  }
  return result;
}

function literalPieces(outline: string, finding: Finding): Finding[] {
  const text = outline.slice(finding.start, finding.end);
  if (!text.includes(REFERENCE)) return text.trim() === '' || isForeignReference(text) ? [] : [finding];
  return [...text.matchAll(PIECE_BESIDE_REFERENCE)].map(({ index, 0: piece }) => {
    const start = finding.start + index;
    return { ...finding, start, end: start + piece.length };
  });
}
