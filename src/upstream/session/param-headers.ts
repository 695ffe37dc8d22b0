import { isJsonObject } from '../../model/mcp';
import { longIntegersAsText } from '../../platform/long-integers';

const HEADER_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const PLAIN_VALUE = /^[\x21-\x7e]([\t\x20-\x7e]*[\x21-\x7e])?$/;

/** The `Mcp-Param-*` headers that mirror those arguments whose schema asks for it with `x-mcp-header`. */
export function paramHeaders(schema: unknown, value: unknown): Record<string, string> {
  if (!isJsonObject(schema)) return {};
  const { 'x-mcp-header': name, properties } = schema;
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
    if (typeof name !== 'string' || !HEADER_TOKEN.test(name)) return {};
    return { [`Mcp-Param-${name}`]: encode(String(longIntegersAsText(value))) };
  }
  if (!isJsonObject(properties) || !isJsonObject(value)) return {};
  return Object.fromEntries(
    Object.entries(properties).flatMap(([key, inner]) => Object.entries(paramHeaders(inner, value[key]))),
  );
}

function encode(text: string): string {
  const plain = PLAIN_VALUE.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  return plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}
