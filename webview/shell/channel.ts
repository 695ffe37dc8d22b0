import { parseInput } from '../../src/model/errors';
import type { JsonObject } from '../../src/model/mcp';
import {
  type PageInput,
  type PageMessage,
  type PageMethod,
  pageMethods,
  type PageOutput,
  type WindowMessage,
  windowMessageSchema,
} from '../../src/model/webview';

declare function acquireVsCodeApi(): {
  postMessage(message: PageMessage): void;
  getState(): JsonObject | undefined;
  setState(state: JsonObject): void;
};

type MessageOf<Type> = Extract<WindowMessage, { type: Type }>;

export const editor = acquireVsCodeApi();

const listeners = new Set<(message: WindowMessage) => void>();
const waiting = new Map<number, (reply: MessageOf<'result' | 'failure'>) => void>();
let lastId = 0;

window.addEventListener('message', ({ data }) => {
  const message = parseInput(windowMessageSchema, data);
  if (message.type === 'result' || message.type === 'failure') waiting.get(message.id)?.(message);
  else for (const listener of listeners) listener(message);
});

/** Returns the function that stops listening. */
export function onMessage<Type extends WindowMessage['type']>(
  type: Type,
  listener: (message: MessageOf<Type>) => void,
): () => void {
  const isWanted = (message: WindowMessage): message is MessageOf<Type> => message.type === type;
  const filtered = (message: WindowMessage): void => {
    if (isWanted(message)) listener(message);
  };
  listeners.add(filtered);
  return () => void listeners.delete(filtered);
}

/** Calls the hub or the editor through the window. */
export async function call<Name extends PageMethod>(
  method: Name,
  input: PageInput<Name>,
  signal?: AbortSignal,
): Promise<PageOutput<Name>> {
  const id = ++lastId;
  const cancel = (): void => {
    editor.postMessage({ type: 'cancel', id });
    waiting.get(id)?.({ type: 'failure', id, message: 'Cancelled.' });
  };
  const reply = await new Promise<MessageOf<'result' | 'failure'>>((resolve) => {
    waiting.set(id, resolve);
    if (signal?.aborted) return cancel();
    signal?.addEventListener('abort', cancel);
    editor.postMessage({ type: 'call', id, method, input });
  });
  // A live query uses one signal for hours, and each listener left on it would keep an answer in memory.
  signal?.removeEventListener('abort', cancel);
  waiting.delete(id);
  if (reply.type === 'failure') throw new Error(reply.message);
  // The compiler cannot tie a schema that is looked up by a generic name to that name's output.
  return parseInput(pageMethods[method].output, reply.output) as PageOutput<Name>;
}
