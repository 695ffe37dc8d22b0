import { InvalidArgumentError } from 'commander';
import { HubError, messageOf } from '../model/errors';
import { isJsonObject, type JsonObject } from '../model/mcp';
import { parseRelayedJson } from '../platform/relayed-json';

export function parseJsonObject(text: string): JsonObject {
  const example = `Quote an object for your shell, such as '{"path": "README.md"}', or pipe it in and give "-".`;
  let value: unknown;
  try {
    value = parseRelayedJson(text);
  } catch (error) {
    if (error instanceof HubError) throw error;
    throw new InvalidArgumentError(`The arguments are not JSON: ${messageOf(error)}. ${example}`);
  }
  if (isJsonObject(value)) return value;
  throw new InvalidArgumentError(`The arguments must be a JSON object. ${example}`);
}
