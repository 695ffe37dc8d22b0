import type { Duplex } from 'node:stream';
import type { Answer, ControlConnection } from '../../model/control/contract';
import type { BridgeHello, EndpointState } from '../../model/control/hub';

/** All that hosting knows of a hub. */
export interface HostedHub {
  readonly answer: Answer;
  readonly busy: boolean;
  readonly agentsConnected: boolean;
  connect(connection: ControlConnection): void;
  serveBridge(stream: Duplex, hello: BridgeHello): void;
  /** May be called again, and then changes nothing. */
  listen(): Promise<EndpointState>;
  close(): Promise<void>;
}
