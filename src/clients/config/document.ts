import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { hasErrorCode, messageOf, type Problem } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import type { JsonObject } from '../../model/mcp';
import { lineAt } from '../../platform/json';
import { applySplices, ConfigError, tableAt, withoutMark } from './syntax';
import type { Outline, Path, Span, Splice, Syntax } from './syntax';

const TOO_LARGE = 'The file is larger than 64 MiB, which is the limit.';

/** A config file's text and what it says. Throws a `ConfigError` if the text is not valid. */
export class ConfigDocument {
  readonly value: JsonObject;
  private knownOutline: Outline | undefined;
  private counted = { offset: 0, line: 1 };

  constructor(
    readonly file: string,
    readonly text: string,
    readonly syntax: Syntax,
    known?: { value: JsonObject; outline: Outline },
  ) {
    if (text.length > LIMITS.configFileBytes) throw new ConfigError(TOO_LARGE);
    this.value = known?.value ?? syntax.parse(text);
    this.knownOutline = known?.outline;
  }

  /** The document after some splices, and those that turn it back. Only the table around them is parsed again. */
  edited(splices: readonly Splice[]): { document: ConfigDocument; inverse: Splice[] } {
    const { text, inverse } = applySplices(this.text, splices);
    const changed = this.outline.tableAround(splices);
    const [start, end] = this.outline.extent(changed);
    const table = this.syntax.parse(text.slice(start, end + text.length - this.text.length));
    const known = {
      value: withTable(this.value, changed, table),
      outline: this.outline.after(changed, withoutMark(text)),
    };
    return { document: new ConfigDocument(this.file, text, this.syntax, known), inverse };
  }

  get outline(): Outline {
    return (this.knownOutline ??= this.syntax.outline(this.text));
  }

  /** The deepest part of `path` that the text has. */
  nearest(path: Path): Span {
    if (path.length === 0) return { start: 0, valueStart: 0, end: 0 };
    return this.outline.locate(path) ?? this.nearest(path.slice(0, -1));
  }

  problemAt(path: Path, message: string): Problem {
    return { file: this.file, line: this.lineAt(this.nearest(path).start), message };
  }

  /** Counts on from the last answer, since a file's problems come mostly in order and the file may be huge. */
  private lineAt(offset: number): number {
    const from = offset >= this.counted.offset ? this.counted : { offset: 0, line: 1 };
    this.counted = { offset, line: from.line + lineAt(this.text.slice(from.offset), offset - from.offset) - 1 };
    return this.counted.line;
  }
}

function withTable(root: JsonObject, [key, ...rest]: Path, table: JsonObject): JsonObject {
  return key === undefined ? table : { ...root, [key]: withTable(tableAt(root, key), rest, table) };
}

/** The file's text, which encodes back to the very same bytes. Undefined if there is no such file. */
export async function readConfigText(file: string): Promise<string | undefined> {
  try {
    // Opening a FIFO would otherwise wait for a writer.
    const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = await handle.stat();
      if (!stats.isFile()) {
        throw new ConfigError(
          'This is a folder, pipe or device where a file should be. Name a config file, or scan a folder as a project.',
        );
      }
      if (stats.size > LIMITS.configFileBytes) throw new ConfigError(TOO_LARGE);
      return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await handle.readFile());
    } finally {
      await handle.close();
    }
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    if (hasErrorCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    if (hasErrorCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) {
      throw new ConfigError('The file is not in the UTF-8 encoding. Save it as UTF-8 and try again.');
    }
    throw new ConfigError(`The file cannot be read: ${messageOf(error)}`);
  }
}

/** Rethrows any failure but a `ConfigError`. */
export function problemIn(file: string, error: unknown): Problem {
  if (!(error instanceof ConfigError)) throw error;
  return { file, ...(error.line !== undefined && { line: error.line }), message: error.message };
}

export function describeProblem({ file, line, message }: Problem): string {
  return `${file}${line === undefined ? '' : `, line ${line}`}: ${message}`;
}
