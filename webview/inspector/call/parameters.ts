import { isJsonObject, type JsonObject } from '../../../src/model/mcp';
import { inexactNumberIn, tryParseJson } from '../../ui/json-text';

/** One control of a form. What it cannot express simply is typed as `json`. */
export interface Parameter {
  path: string[];
  /** Its place in `Texts`. */
  key: string;
  control: 'text' | 'number' | 'integer' | 'choice' | 'lines' | 'json';
  type: string;
  description?: string;
  /** Needed whenever the object that holds it is sent. */
  required: boolean;
  /** The path of the innermost optional object around it, or none. The objects inside that one are sent when it is. */
  sentWith: string[];
  /** Each as JSON. */
  choices: string[];
  default?: unknown;
}

/** What is typed in each control. An empty one is left out of the arguments. */
export type Texts = Record<string, string>;

type Reading = { value: unknown } | { error: string };

const DEEPEST = 3;
const MOST_PARAMETERS = 200;
const MOST_INDIRECTIONS = 8;

export function parametersOf(root: JsonObject): Parameter[] {
  const parameters: Parameter[] = [];
  const visit = (object: JsonObject, path: string[], sentWith: string[]): void => {
    for (const [name, raw] of Object.entries(asObject(object.properties))) {
      if (parameters.length === MOST_PARAMETERS) return;
      const schema = simplify(raw, root);
      const required = asArray(object.required).includes(name);
      const here = [...path, name];
      if (here.length < DEEPEST && Object.keys(asObject(schema.properties)).length > 0) {
        visit(schema, here, required ? sentWith : here);
      } else {
        parameters.push({ path: here, key: JSON.stringify(here), required, sentWith, ...describe(schema, root) });
      }
    }
  };
  visit(simplify(root, root), [], []);
  return parameters;
}

export function readForm(parameters: readonly Parameter[], texts: Texts): { value: JsonObject; errors: Texts } {
  const errors: Texts = {};
  const value: JsonObject = {};
  const filled = parameters.filter(({ key }) => texts[key]);
  for (const parameter of filled) {
    const read = readControl(parameter.control, texts[parameter.key] ?? '');
    if ('error' in read) errors[parameter.key] = read.error;
    else setAt(value, parameter.path, read.value);
  }
  for (const { key, path, required, sentWith } of parameters) {
    if (valueAt(value, sentWith) === undefined) continue;
    if (required && !texts[key]) errors[key] = 'This is required.';
    // A required object is sent even if all its fields are empty.
    const holder = path.slice(0, -1);
    if (valueAt(value, holder) === undefined) setAt(value, holder, {});
  }
  return { value, errors };
}

/** `undefined` if the form could not give these arguments back exactly, so that they must stay JSON. */
export function fillForm(parameters: readonly Parameter[], value: JsonObject): Texts | undefined {
  if (Object.keys(value).length === 0) return {};
  // A text area drops carriage returns at the first key press.
  const shown = (parameter: Parameter): string =>
    textOf(parameter, valueAt(value, parameter.path)).replaceAll('\r', '');
  const texts = Object.fromEntries(parameters.map((parameter) => [parameter.key, shown(parameter)]));
  return sameJson(readForm(parameters, texts).value, value) ? texts : undefined;
}

export function textOf({ control, choices }: Parameter, value: unknown): string {
  if (value === undefined) return '';
  if (control === 'text' && typeof value === 'string') return value;
  if (control === 'lines' && Array.isArray(value)) return value.join('\n');
  if (control === 'choice') return choices.find((choice) => choice === JSON.stringify(value)) ?? '';
  return JSON.stringify(value, undefined, 2);
}

export function readJson(text: string): Reading {
  const value = tryParseJson(text);
  if (value === undefined) return { error: 'Enter valid JSON. Text needs double quotes.' };
  const inexact = inexactNumberIn(text);
  return inexact ? { error: `${inexact} is too large to send exactly.` } : { value };
}

function readControl(control: Parameter['control'], text: string): Reading {
  if (control === 'text') return { value: text };
  if (control === 'lines') return { value: text.split('\n').filter(Boolean) };
  if (control === 'choice' || control === 'json') return readJson(text);
  const value = text.trim() === '' ? NaN : Number(text);
  if (!Number.isFinite(value)) return { error: 'Enter a number, such as 42 or 2.5.' };
  if (control === 'integer' && !Number.isInteger(value)) return { error: 'Enter a whole number.' };
  return inexactNumberIn(text) ? { error: 'This is too large to send exactly.' } : { value };
}

function describe(
  schema: JsonObject,
  root: JsonObject,
): Pick<Parameter, 'control' | 'type' | 'description' | 'choices' | 'default'> {
  const type = typeOf(schema);
  const values = 'const' in schema ? [schema.const] : type === 'boolean' ? [true, false] : asArray(schema.enum);
  const itemType = type === 'array' ? typeOf(simplify(schema.items, root)) : undefined;
  const simple = type === 'string' ? 'text' : type === 'number' || type === 'integer' ? type : 'json';
  return {
    control: values.length > 0 ? 'choice' : itemType === 'string' ? 'lines' : simple,
    type: itemType ? `${itemType}[]` : type === 'any' && values.length > 0 ? 'choice' : type,
    description: typeof schema.description === 'string' ? schema.description : undefined,
    choices: values.map((choice) => JSON.stringify(choice)),
    default: schema.default ?? undefined,
  };
}

function typeOf(schema: JsonObject): string {
  const types = [schema.type].flat().filter((type) => typeof type === 'string' && type !== 'null');
  return types.join(' or ') || 'any';
}

/** Follows local references, and unwraps the "or null" with which generators spell an optional value. */
function simplify(raw: unknown, root: JsonObject, hops = 0): JsonObject {
  const { $ref, anyOf, oneOf, allOf, ...own } = asObject(raw);
  const branches = asArray(anyOf ?? oneOf ?? allOf).filter((branch) => asObject(branch).type !== 'null');
  const referenced =
    typeof $ref === 'string' && $ref.startsWith('#') ? valueAt(root, $ref.split('/').slice(1)) : undefined;
  const inner = referenced ?? (branches.length === 1 ? branches[0] : undefined);
  return inner === undefined || hops === MOST_INDIRECTIONS ? own : { ...simplify(inner, root, hops + 1), ...own };
}

function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (inner, name) => (isJsonObject(inner) && Object.hasOwn(inner, name) ? inner[name] : undefined),
    value,
  );
}

function setAt(object: JsonObject, [name, ...rest]: readonly string[], value: unknown): JsonObject {
  if (name === undefined) return object;
  const inner = rest.length === 0 ? value : setAt(asObject(valueAt(object, [name])), rest, value);
  // Assignment would treat a parameter named __proto__ as the prototype.
  return Object.defineProperty(object, name, { value: inner, enumerable: true, configurable: true, writable: true });
}

function sameJson(a: unknown, b: unknown): boolean {
  if (!isJsonObject(a) || !isJsonObject(b)) return JSON.stringify(a) === JSON.stringify(b);
  return [...Object.keys(a), ...Object.keys(b)].every((name) => sameJson(valueAt(a, [name]), valueAt(b, [name])));
}

function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
