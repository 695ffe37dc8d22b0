import {
  controlMethods,
  type Answer,
  type ControlCall,
  type ControlHandlers,
  type MethodName,
} from '../model/control/contract';
import { HubError, parseInput } from '../model/errors';

/** Holds each call to the contract, and gives it to its handler. */
export function dispatchTo(handlers: ControlHandlers): Answer {
  return (method, input, call) => {
    if (!isMethod(method)) {
      const message = `The running hub is too old for ${method}. Update Patchbay wherever it runs, and restart it.`;
      throw new HubError('unavailable', message);
    }
    // TypeScript cannot tell that one name picks a schema and the handler that takes its output.
    const handler = handlers[method] as (input: unknown, call: ControlCall) => unknown;
    return handler(parseInput(controlMethods[method].input, input), call);
  };
}

function isMethod(name: string): name is MethodName {
  return Object.hasOwn(controlMethods, name);
}
