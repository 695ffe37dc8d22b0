import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { homedir, tmpdir, userInfo } from 'node:os';
import { basename, delimiter, dirname } from 'node:path';
import type { Variables } from '../model/connection';
import { mergeVariables } from './definition/variables';
import { signalGroup } from './process/tree';

const SHELL_TIMEOUT_MS = 5_000;
const SHELL_OUTPUT_LIMIT = 4 * 1024 * 1024;
const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin';

/** The variables of the user's shell on Linux or macOS, started as a login would start it. */
export async function askLoginShell(): Promise<Variables> {
  const { username, shell } = account();
  const clean = {
    HOME: homedir(),
    USER: username,
    LOGNAME: username,
    SHELL: shell,
    TMPDIR: tmpdir(),
    PATH: SYSTEM_PATH,
  };
  const variables = mergeVariables([clean, await shellVariables(shell, clean)]);
  // A Node that the profile does not mention, as in a container or CI, would otherwise not be found at all.
  const nodeFolder = basename(process.execPath) === 'node' ? [dirname(process.execPath)] : [];
  return {
    ...variables,
    PATH: [...new Set([...(variables.PATH ?? '').split(delimiter), ...nodeFolder])].join(delimiter),
  };
}

function account(): { username: string; shell: string } {
  try {
    const { username, shell } = userInfo();
    return { username, shell: shell || '/bin/sh' };
  } catch {
    // A container may run as a user that has no account.
    return { username: '', shell: '/bin/sh' };
  }
}

/** Empty if the shell fails or takes too long. What its profile prints is ignored. */
export function shellVariables(shell: string, env: Variables, timeoutMs = SHELL_TIMEOUT_MS): Promise<Variables> {
  const mark = randomUUID();
  // Version managers set PATH in the interactive profile. The C shells take -l only on its own.
  const flags = /^t?csh$/.test(basename(shell)) ? ['-i', '-c'] : ['-i', '-l', '-c'];
  // Detached, or an interactive shell takes over the terminal that the hub runs in.
  const child = spawn(shell, [...flags, `echo ${mark}; /usr/bin/env -0; echo ${mark}`], {
    env,
    cwd: '/',
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  return new Promise((done) => {
    const finish = (listing = ''): void => {
      clearTimeout(timer);
      child.stdout.destroy();
      const pairs = listing.split('\0').map((entry) => /^([^=]+)=(.*)$/s.exec(entry));
      done(Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1] ?? '', pair[2] ?? '']] : []))));
    };
    const giveUp = (): void => {
      if (child.pid !== undefined) signalGroup(child.pid, 'SIGKILL');
      finish();
    };
    const timer = setTimeout(giveUp, timeoutMs);
    let output = '';
    // The second mark ends the wait: an agent that the profile started may hold the pipe open for good.
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text;
      const parts = output.split(`${mark}\n`);
      if (parts.length > 2) finish(parts[1]);
      else if (output.length > SHELL_OUTPUT_LIMIT) giveUp();
    });
    child.on('error', () => finish()).on('close', () => finish());
  });
}
