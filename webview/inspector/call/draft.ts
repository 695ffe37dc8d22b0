import { MASK } from '../../../src/model/control/credentials';
import { isJsonObject, type JsonObject } from '../../../src/model/mcp';
import { fillForm, type Parameter, parametersOf, readForm, readJson, type Texts } from './parameters';

/** What the user has typed, in the form's controls or as raw JSON. */
export type Draft = { texts: Texts } | { json: string };

/** The key of an error in raw JSON. */
export const RAW = 'raw';

export function draftFor(schema: JsonObject, value: JsonObject): Draft {
  const texts = fillForm(parametersOf(schema), value);
  return texts ? { texts } : asJson(value);
}

/** The arguments to send, unless there are errors. */
export function argumentsOf(parameters: readonly Parameter[], draft: Draft): { value: JsonObject; errors: Texts } {
  const { value, errors } = readDraft(parameters, draft);
  // A replayed call has masks where its secrets were, and the tool would take them for the values.
  const texts =
    'json' in draft ? [[RAW, draft.json] as const] : parameters.map(({ key }) => [key, draft.texts[key]] as const);
  for (const [key, text] of texts) {
    if (text?.includes(MASK)) errors[key] = `${MASK} stands for a secret that was scrubbed. Type the real value.`;
  }
  return { value, errors };
}

/** The same arguments in the other mode, or the errors that say what the switch would lose. */
export function switchMode(parameters: readonly Parameter[], draft: Draft): { draft: Draft; errors: Texts } {
  const { value, errors } = readDraft(parameters, draft);
  // A value that is only missing loses nothing.
  const unreadable = Object.entries(errors).filter(([key]) => 'json' in draft || draft.texts[key]);
  if (unreadable.length > 0) return { draft, errors: Object.fromEntries(unreadable) };
  if ('texts' in draft) return { draft: asJson(value), errors: {} };
  const texts = fillForm(parameters, value);
  if (texts) return { draft: { texts }, errors: {} };
  return { draft, errors: { [RAW]: 'The form has no place for some of these values, so they stay as JSON.' } };
}

function readDraft(parameters: readonly Parameter[], draft: Draft): { value: JsonObject; errors: Texts } {
  if ('texts' in draft) return readForm(parameters, draft.texts);
  const read = readJson(draft.json.trim() || '{}');
  if ('error' in read) return { value: {}, errors: { [RAW]: read.error } };
  if (isJsonObject(read.value)) return { value: read.value, errors: {} };
  return { value: {}, errors: { [RAW]: 'Enter a JSON object, such as {"name": "value"}.' } };
}

function asJson(value: JsonObject): Draft {
  return { json: JSON.stringify(value, undefined, 2) };
}
