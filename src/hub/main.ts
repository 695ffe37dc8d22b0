import { LIBRARY_BUNDLES } from '../control/bundles';
import { CodeCache } from '../platform/code-cache';
import { cacheFolder } from '../platform/state-home';
import type * as Engine from './hosting/engine';
import { enter } from './hosting/entry';
import type { Govern } from './hosting/tenure';

// dist/hub.js is small, as every candidate and watchdog loads it. Only the winner, or `serve`, loads dist/engine.js.

let bundles: CodeCache | undefined;

function loadEngine(home: string): typeof Engine {
  if (!bundles) {
    bundles = new CodeCache(__dirname, cacheFolder(home));
    bundles.hold(LIBRARY_BUNDLES);
  }
  // The bundle is built from that module.
  return bundles.require('engine.js') as typeof Engine;
}

const govern: Govern = async (tenure) => {
  await loadEngine(tenure.orders.home).govern(tenure);
  bundles?.save();
};

enter(__filename, govern, loadEngine);
