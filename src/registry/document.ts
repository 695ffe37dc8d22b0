import { isUtf8 } from 'node:buffer';
import { isAbsolute } from 'node:path';
import {
  findNodeAtLocation,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
  type JSONPath,
  type ParseError,
} from 'jsonc-parser';
import { OWNER_AGENT_ID } from '../model/agent';
import { describeIssue, UNCOMPILED, type Problem } from '../model/errors';
import { LIMITS } from '../model/limits';
import { isJsonObject } from '../model/mcp';
import { REGISTRY_VERSION, registrySchema, type Registry } from '../model/registry';
import { foldName } from '../model/slug';
import { folderKey } from '../platform/folders';
import { lineAt, nestsTooDeep } from '../platform/json';

/** The registry's shape, and the rules that span its entries. */
export const consistentRegistrySchema = registrySchema.superRefine(({ services, agents }, context) => {
  const seen = new Set<string>();
  const claim = (key: string, path: JSONPath, message: string): void => {
    if (seen.has(key)) context.addIssue({ code: 'custom', path, message });
    seen.add(key);
  };

  services.forEach(({ id, slug, scopes }, index) => {
    claim(`service ${id}`, ['services', index, 'id'], `Two services have the id "${id}"`);
    for (const scope of scopes.length > 0 ? new Set(scopes) : [undefined]) {
      if (scope !== undefined && !isAbsolute(scope)) {
        const message = `The scope "${scope}" must be an absolute path`;
        context.addIssue({ code: 'custom', path: ['services', index, 'scopes'], message });
      }
      const message = `There is already a service "${slug}" ${scope ? `in ${scope}` : 'for all folders'}. Choose another slug`;
      claim(`slug ${foldName(slug)} ${scope ? folderKey(scope) : ''}`, ['services', index, 'slug'], message);
    }
  });
  seen.add(`agent ${OWNER_AGENT_ID}`);
  agents.forEach(({ id }, index) => {
    claim(`agent ${id}`, ['agents', index, 'id'], `There is already an agent "${id}". Choose another name`);
  });
});

interface Reading {
  value?: unknown;
  hasComments?: boolean;
  problem?: Problem;
}

export function formatRegistry(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

/** Reads `registry.json` as people save it: with comments, trailing commas or a byte order mark. */
export function parseRegistry(bytes: Buffer): { registry: Registry; commented?: string } | { problem: Problem } {
  if (bytes.length > LIMITS.configFileBytes) return { problem: { message: 'The file is larger than 64 MiB' } };
  if (!isUtf8(bytes)) return { problem: { message: 'The file is not in the UTF-8 encoding. Save it as UTF-8' } };
  const text = new TextDecoder().decode(bytes);
  if (nestsTooDeep(text)) return { problem: { message: `The file nests deeper than ${LIMITS.nesting} levels` } };

  const { value, hasComments, problem } = readAsWritten(text) ?? readAsEdited(text);
  if (isJsonObject(value) && typeof value.version === 'number' && value.version > REGISTRY_VERSION) {
    return { problem: { message: `A newer Patchbay wrote this file (format ${value.version}). Update Patchbay` } };
  }
  if (problem) return { problem };

  const parsed = consistentRegistrySchema.safeParse(value, UNCOMPILED);
  if (parsed.success) return { registry: parsed.data, ...(hasComments && { commented: text }) };
  const { issues } = parsed.error;
  const path = issues
    .slice(0, 1)
    .flatMap((issue) => [...issue.path, ...('keys' in issue ? issue.keys.slice(0, 1) : [])]);
  return { problem: { line: lineOf(text, path), message: issues.slice(0, 3).map(describeIssue).join('; ') } };
}

/** A syntax error's name, in words. */
export function causeOf({ error }: ParseError): string {
  return printParseErrorCode(error)
    .replaceAll(/\B[A-Z]/g, ' $&')
    .toLowerCase();
}

/** Text as the hub writes it has no comment and no key twice, which spares a launch the slower parser. */
function readAsWritten(text: string): Reading | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return formatRegistry(value) === text ? { value } : undefined;
  } catch {
    return undefined;
  }
}

/** Also finds what parsing drops, and the next write would erase: comments, and the first of a key that is there twice. */
function readAsEdited(text: string): Reading {
  const errors: ParseError[] = [];
  const reading: Reading = { value: parse(text, errors, { allowTrailingComma: true }) };
  const [syntax] = errors;
  if (syntax) {
    return { problem: { line: lineAt(text, syntax.offset), message: `This is not valid JSON: ${causeOf(syntax)}` } };
  }
  const objects: Set<string>[] = [];
  visit(
    text,
    {
      onComment: () => void (reading.hasComments = true),
      onObjectBegin: () => void objects.push(new Set()),
      onObjectEnd: () => void objects.pop(),
      onObjectProperty(key, _offset, _length, line) {
        if (objects.at(-1)?.has(key)) {
          reading.problem ??= { line: line + 1, message: `"${key}" is there twice. Keep one` };
        }
        objects.at(-1)?.add(key);
      },
    },
    { allowTrailingComma: true },
  );
  return reading;
}

/** The line of the deepest part of `path` that the text has. */
function lineOf(text: string, path: PropertyKey[]): number {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const segments = path.filter((segment) => typeof segment !== 'symbol');
  for (let length = segments.length; tree && length > 0; length--) {
    const node = findNodeAtLocation(tree, segments.slice(0, length));
    if (node) return lineAt(text, node.offset);
  }
  return 1;
}
