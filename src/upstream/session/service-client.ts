import { Client, ProtocolError } from '@modelcontextprotocol/client';
import type {
  ClientOptions,
  JSONRPCNotification,
  JSONRPCResponse,
  MessageExtraInfo,
  RequestOptions,
  StandardSchemaV1,
} from '@modelcontextprotocol/client';
import { isJsonObject, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import { IMPLEMENTATION } from '../../model/product';
import { roundLongIntegers } from '../../platform/long-integers';

const RELAYED_METHODS = [
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'completion/complete',
];

const anyResult: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': {
    version: 1,
    vendor: IMPLEMENTATION.name,
    validate: (value) => (isJsonObject(value) ? { value } : { issues: [{ message: 'not an object' }] }),
  },
};

/** The SDK's client, made to hand over results and errors as the service sent them. */
export class ServiceClient extends Client {
  constructor(options: ClientOptions) {
    super(IMPLEMENTATION, options);
    // Otherwise modern results are checked against the SDK's schemas, where one odd tool fails a whole list.
    for (const method of RELAYED_METHODS) this.acceptResultType(method, 'complete');
  }

  get modern(): boolean {
    return this.getProtocolEra() === 'modern';
  }

  /** Where it rejects, `serviceError` finds the service's own error. */
  relay(request: McpMessage, options: RequestOptions): Promise<JsonObject> {
    return this.request(request, anyResult, options);
  }

  /** The SDK drops progress whose figures are not numbers, and the call would then time out. */
  protected override _onnotification(notification: JSONRPCNotification, extra?: MessageExtraInfo): void {
    const isProgress = notification.method === 'notifications/progress';
    super._onnotification(isProgress ? roundLongIntegers(notification) : notification, extra);
  }

  /** The SDK rewrites the code and trims the data of errors that it knows, so the original travels inside. */
  protected override _onresponse(response: JSONRPCResponse): void {
    if (!('error' in response)) return super._onresponse(response);
    const { code, message, data } = response.error;
    super._onresponse({ ...response, error: { code, message, data: new RpcError(code, message, data) } });
  }
}

/** The error that the service answered with, if that is what `error` is. */
export function serviceError(error: unknown): RpcError | undefined {
  return error instanceof ProtocolError && error.data instanceof RpcError ? error.data : undefined;
}
