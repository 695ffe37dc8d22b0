import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import { nestsTooDeep } from '../../platform/json';
import { markLongIntegers } from '../../platform/long-integers';

const BURST = 50;
const EVENTS_PER_MS = 5;

const EVENT_END = /\r\n\r\n|\n\r?\n|\r\r/g;
const DATA_LINE = /(?<=^\uFEFF?|[\r\n])data: ?([^\r\n]*)/g;
/** How a URL begins, whole or relative, and no line of JSON does. */
const ADDRESS = /^(https?:|[\w.-]*[/?])/;

/** A whole body as text. One over the limit is refused as soon as it passes it. */
export function readBody(body: Readable, maxBytes: number = LIMITS.messageBytes): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    body
      .on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > maxBytes) body.destroy(tooLarge());
        else chunks.push(chunk);
      })
      .on('error', reject)
      .on('end', () => resolve(new TextDecoder().decode(Buffer.concat(chunks))));
  });
}

/** Cuts an event stream into runs of whole events. The stream may go on for ever; no one event may pass the limits. */
export async function* readEvents(
  body: AsyncIterable<Buffer>,
  maxBytes: number = LIMITS.messageBytes,
): AsyncGenerator<string, void> {
  const decoder = new StringDecoder();
  let unfinished = '';
  let size = 0;
  // The blank line that ends an event may be split between chunks. Only this much is looked at twice.
  let overlap = '';
  for await (const chunk of body) {
    const text = decoder.write(chunk);
    const window = overlap + text;
    const ends = [...window.matchAll(EVENT_END)];
    const last = ends.at(-1);
    const cut = last ? last.index + last[0].length - overlap.length : 0;
    size += last ? Buffer.byteLength(text.slice(0, cut)) : chunk.length;
    if (size > maxBytes) throw tooLarge();
    if (last) {
      const events = unfinished + text.slice(0, cut);
      if (events.length > LIMITS.nesting && dataOf(events).some(nestsTooDeep)) throw tooDeep();
      unfinished = text.slice(cut);
      size = Buffer.byteLength(unfinished);
      overlap = unfinished.slice(-3);
      yield events;
      // A server that floods is read at the pace of a process that does, so that other agents' calls get their turn.
      if (ends.length > BURST) await sleep(ends.length / EVENTS_PER_MS);
    } else {
      unfinished += text;
      overlap = window.slice(-3);
    }
  }
}

/** The data of each event that has any. */
export function dataOf(events: string): string[] {
  return events
    .split(EVENT_END)
    .map((event) => Array.from(event.matchAll(DATA_LINE), ([, data]) => data).join('\n'))
    .filter((data) => data !== '');
}

/** The SDK parses a stream's events itself, and would round their long integers. An `endpoint` event is no JSON. */
export function withMarkedIntegers(events: string): string {
  return events.replace(DATA_LINE, (line, data: string) => (ADDRESS.test(data) ? line : markLongIntegers(line)));
}

function tooLarge(): HubError {
  return new HubError('upstream', `The server sent a message over the limit of ${LIMITS.messageBytes / 2 ** 20} MiB.`);
}

function tooDeep(): HubError {
  return new HubError('upstream', `The server sent a message that nests deeper than ${LIMITS.nesting} levels.`);
}
