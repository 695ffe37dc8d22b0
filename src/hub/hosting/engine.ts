import { loginVariables } from '../../upstream/environment';
import { createHub } from '../hub';
import { governHub } from './govern';
import type { Govern } from './tenure';

// The entry of dist/engine.js: all of the hub but its election.

export const govern: Govern = async (tenure) => {
  const { home, host, port } = tenure.orders;
  if (host === 'bridge') {
    // Some tools give their bridge almost no variables, so its hub would lack the user's own, such as the vault's key.
    for (const [name, value] of Object.entries(await loginVariables())) process.env[name] ??= value;
  }
  const hub = createHub({ home, host, port, distFolder: __dirname });
  tenure.log.scrub = (text) => hub.parts.redactor.text(text);
  await governHub(hub, tenure);
};
