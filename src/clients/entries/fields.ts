import { basename, dirname, isAbsolute, join } from 'node:path';
import { isJsonObject, type JsonObject } from '../../model/mcp';
import { formatTemplate, type TemplatePart } from '../../model/template';
import type { ConfigDocument } from '../config/document';
import { valueAt, type Path } from '../config/syntax';
import type { ClientDescription, TimeField } from '../description';
import { blankSyntaxes } from './blanks';
import { readReferences } from './variables';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MOST_REMARKS = 50;

/** Something in an entry that the user should know of. `path` is relative to the entry. */
export interface Remark {
  path: Path;
  message: string;
}

/** Makes the entry unusable. */
export class EntryError extends Error {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

/** Reads an entry's fields, and remembers which were read so that none is dropped in silence. */
export class Fields {
  readonly remarks: Remark[] = [];
  private readonly taken = new Set<string>();

  constructor(
    private readonly entry: JsonObject,
    private readonly client: ClientDescription,
    private readonly document: ConfigDocument,
    private readonly entryPath: Path,
  ) {}

  /** Looks without counting the field as read. Null counts as missing. */
  peek(...path: Path): unknown {
    return this.client.ignores?.includes(String(path[0])) ? undefined : (valueAt(this.entry, path) ?? undefined);
  }

  take(...path: Path): unknown {
    const value = this.peek(...path);
    if (value !== undefined) this.taken.add(JSON.stringify(path));
    return value;
  }

  remark(path: Path, message: string): void {
    if (this.remarks.length < MOST_REMARKS) this.remarks.push({ path, message });
    else this.remarks[MOST_REMARKS] = { path: [], message: 'More of it is not carried over than can be listed.' };
  }

  text(...path: Path): string | undefined {
    const value = this.take(...path);
    if (value === undefined || typeof value === 'string') return value;
    if (typeof value === 'boolean' || typeof value === 'bigint') return String(value);
    if (typeof value !== 'number') throw new EntryError(path, `"${path.join('.')}" must be text.`);
    // As written: parsing turns 1.10 into 1.1, and rounds a long id.
    const span = this.document.outline.locate([...this.entryPath, ...path]);
    const written = span && this.document.text.slice(span.valueStart, span.end);
    return written && Number(written) === value ? written : String(value);
  }

  texts(...path: Path): string[] | undefined {
    const list = this.take(...path);
    if (list === undefined) return undefined;
    if (!Array.isArray(list)) throw new EntryError(path, `"${path.join('.')}" must be a list, such as ["a", "b"].`);
    return list.flatMap((_item, index) => this.text(...path, index) ?? []);
  }

  /** The keys of a table. Its fields are then read, or reported, one by one. */
  names(...path: Path): string[] {
    const table = this.peek(...path) ?? {};
    if (isJsonObject(table)) return Object.keys(table);
    if (Array.isArray(table) && table.length === 0) return [];
    throw new EntryError(path, `"${path.join('.')}" must hold names with their values, such as {"NAME": "value"}.`);
  }

  flag(...path: Path): boolean | undefined {
    const text = this.text(...path)?.toLowerCase();
    if (text === undefined) return undefined;
    if (text === 'true' || text === 'false') return text === 'true';
    throw new EntryError(path, `"${path.join('.')}" must be true or false.`);
  }

  /** A table in its place is left for the tool's description to read. */
  milliseconds(field: TimeField | undefined, within: Path = []): number | undefined {
    if (!field) return undefined;
    const path = [...within, field.key];
    const text = isJsonObject(this.peek(...path)) ? undefined : this.text(...path);
    if (text === undefined) return undefined;
    const duration = Math.ceil(Number(text) * (field.unit === 's' ? 1000 : 1));
    if (duration > 0) return Math.min(duration, LONGEST_TIMER_MS);
    this.remark(path, `"${field.key}" is not a positive number, so the hub's default applies.`);
    return undefined;
  }

  template(...path: Path): string | undefined {
    const text = this.text(...path);
    return text === undefined ? undefined : this.translate(text, path);
  }

  templates(...path: Path): Record<string, string> {
    const pairs = this.names(...path).map((name) => [name, this.template(...path, name)] as const);
    for (const [name, value] of pairs) {
      if (value === undefined) this.remark([...path, name], `"${name}" is null, so the hub does not set it.`);
    }
    return Object.fromEntries(pairs.filter((pair): pair is [string, string] => pair[1] !== undefined));
  }

  /** Text in the tool's own syntax, as one of our templates. */
  translate(text: string, path: Path): string {
    const { variables, sharedFileVariables = [] } = this.client;
    const shared = basename(this.document.file) === '.mcp.json' ? sharedFileVariables : [];
    const parts = readReferences(text, [...blankSyntaxes, ...variables, ...shared], String(path[0]));
    const unexpanded = parts.map((part) => typeof part === 'string' && /\$\{[\w:./-]{1,64}\}/.exec(part)).find(Boolean);
    if (unexpanded) this.remark(path, `${unexpanded[0]} is not expanded: the server gets it as it is written.`);
    return formatTemplate(parts.map((part) => this.anchor(part)));
  }

  /** Reports every field that has a value and was not read. */
  reportRest(table: JsonObject = this.entry, within: Path = []): void {
    const takenPaths = [...this.taken];
    for (const [key, value] of Object.entries(table)) {
      const path = [...within, key];
      const id = JSON.stringify(path);
      if (this.taken.has(id) || isEmpty(value)) continue;
      if (isJsonObject(value) && takenPaths.some((taken) => taken.startsWith(`${id.slice(0, -1)},`))) {
        this.reportRest(value, path);
      } else if (this.client.ignores?.includes(key)) {
        this.remark(path, `${this.client.name} ignores "${key}", and so does the hub.`);
      } else {
        this.remark(path, `"${path.join('.')}" is not carried over.`);
      }
    }
  }

  /** A file that a config names is relative to that config. */
  private anchor(part: TemplatePart): TemplatePart {
    if (typeof part === 'string' || part.kind !== 'file' || isAbsolute(part.name) || part.name.startsWith('~')) {
      return part;
    }
    return { kind: 'file', name: join(dirname(this.document.file), part.name) };
  }
}

function isEmpty(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.keys(value).length === 0;
  return value === null || value === '' || value === false;
}
