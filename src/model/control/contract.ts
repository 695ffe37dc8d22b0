import type { z } from 'zod';
import { activityEvents, activityMethods } from './activity';
import { agentMethods } from './agents';
import { clientMethods } from './clients';
import { loginMethods, secretMethods } from './credentials';
import { hubEvents, hubMethods } from './hub';
import { listingMethods } from './listings';
import type { Method } from './method';
import { serviceMethods } from './services';
import { callMethods, policyMethods, toolEvents } from './tools';

/** The one API through which windows, webviews and the CLI reach the hub. */
export const controlMethods = {
  ...hubMethods,
  ...serviceMethods,
  ...policyMethods,
  ...callMethods,
  ...agentMethods,
  ...secretMethods,
  ...loginMethods,
  ...clientMethods,
  ...activityMethods,
  ...listingMethods,
};

export const controlEvents = { ...hubEvents, ...toolEvents, ...activityEvents };

export type MethodName = keyof typeof controlMethods;
export type InputOf<Name extends MethodName> = z.input<(typeof controlMethods)[Name]['input']>;
export type OutputOf<Name extends MethodName> = z.output<(typeof controlMethods)[Name]['output']>;
export type EventName = keyof typeof controlEvents;
export type EventOf<Name extends EventName> = z.output<(typeof controlEvents)[Name]>;

/** The hub, as a window, webview or command holds it. A call rejects with a `HubError`. */
export interface ControlClient {
  call<Name extends MethodName>(name: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>>;
  /** Returns the function that stops listening. */
  on<Name extends EventName>(name: Name, listener: (event: EventOf<Name>) => void): () => void;
}

/** A window or command, as the hub holds it. */
export interface ControlConnection {
  emit<Name extends EventName>(name: Name, event: EventOf<Name>): void;
  readonly closed: AbortSignal;
}

export interface ControlCall {
  connection: ControlConnection;
  signal: AbortSignal;
}

export type HandlersOf<Methods extends Record<string, Method>> = {
  [Name in keyof Methods]: (
    input: z.output<Methods[Name]['input']>,
    call: ControlCall,
  ) => z.output<Methods[Name]['output']> | Promise<z.output<Methods[Name]['output']>>;
};

export type ControlHandlers = HandlersOf<typeof controlMethods>;

/** Takes a call as it came over the socket, unchecked. */
export type Answer = (method: string, input: unknown, call: ControlCall) => unknown;
