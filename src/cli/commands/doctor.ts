import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { BUNDLES } from '../../control/bundles';
import type { Check } from '../../model/control/hub';
import type { Viewpoint } from '../../model/control/viewpoint';
import { messageOf } from '../../model/errors';
import { rootOption, viewpoint, type ViewpointOptions } from '../arguments';
import type { Session } from '../session';
import { count } from '../terminal/format';
import { align } from '../terminal/table';
import { bad, code, good, linesOf, warn, type Line } from '../terminal/text';

const MARKS = { ok: good('ok'), warning: warn('warning'), failed: bad('failed') };

export function addDoctorCommand(program: Command, cli: Session): void {
  program
    .command('doctor')
    .description('check the whole chain, and say how to fix each fault')
    .addOption(rootOption())
    .action(async (options: ViewpointOptions) => {
      const checks = await examine(cli, viewpoint(options));
      cli.report(checks, checkLines(checks));
      if (checks.some(({ status }) => status === 'failed')) cli.markFailed();
    });
}

async function examine(cli: Session, from: Viewpoint): Promise<Check[]> {
  try {
    return await cli.call('hub.doctor', from);
  } catch (error) {
    cli.signal.throwIfAborted();
    const fix = 'Put this right, then run patchbay doctor again for the checks that need the hub.';
    return [
      checkInstallation(),
      checkStateFolder(cli.home),
      { name: 'Hub', status: 'failed', detail: messageOf(error), fix },
    ];
  }
}

function checkInstallation(): Check {
  const name = 'Installation';
  const missing = BUNDLES.map((file) => join(__dirname, file)).find((file) => !existsSync(file));
  if (missing) return { name, status: 'failed', detail: `${missing} is missing.`, fix: 'Install Patchbay again.' };
  return { name, status: 'ok', detail: `${__dirname}, on Node ${process.versions.node}` };
}

function checkStateFolder(home: string): Check {
  const name = 'State folder';
  let nearest = home;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is a file, not a folder.`);
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    return { name, status: 'ok', detail: home };
  } catch (error) {
    const fix = `Make ${home} a folder that you can write to, or set PATCHBAY_HOME to another.`;
    return { name, status: 'failed', detail: messageOf(error), fix };
  }
}

function checkLines(checks: Check[]): Line[] {
  const rows = checks.flatMap(({ name, status, detail, fix }) => [
    ...linesOf(detail).map((line, index) => (index === 0 ? [MARKS[status], name, line] : ['', '', line])),
    ...(fix === undefined ? [] : [['', '', code(`Fix: ${fix}`)]]),
  ]);
  const tally = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  const summary = `${count(tally('failed'), 'fault')}, ${count(tally('warning'), 'warning')}.`;
  return [...align(rows), '', tally('ok') === checks.length ? good('All is well.') : summary];
}
