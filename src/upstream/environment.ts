import { basename, delimiter, resolve } from 'node:path';
import type { Variables } from '../model/connection';
import { inherit, mergeVariables, readVariable } from './definition/variables';

let login: Promise<Variables> | undefined;

/** What the user's login shell sets. It runs once, and sees nothing of the process that hosts the hub. */
export function loginVariables(): Promise<Variables> {
  return (login ??=
    process.platform === 'win32'
      ? Promise.resolve(windowsVariables())
      : import('./login-shell').then(({ askLoginShell }) => askLoginShell()));
}

/** Windows has no login shell: every process starts with the user's settings. Only the system's own are taken. */
function windowsVariables(): Variables {
  return inherit(mergeVariables([process.env]), { inheritEnv: 'minimal', passEnv: [] });
}

/** The file that a command names, for a process with these variables and this working directory. */
export async function findCommand(command: string, variables: Variables, cwd: string): Promise<string | undefined> {
  const { default: which } = await import('which');
  const path = (readVariable(variables, 'PATH') ?? '').split(delimiter).filter(Boolean);
  // Folder by folder, as on Windows `which` would look in the hosting process's own working directory first.
  for (const folder of basename(command) === command ? path : ['.']) {
    const candidate = resolve(cwd, folder.replace(/^"(.*)"$/, '$1'), command);
    const found = await which(candidate, { pathExt: readVariable(variables, 'PATHEXT'), nothrow: true });
    if (found) return found;
  }
  return undefined;
}
