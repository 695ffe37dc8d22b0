import type { Command } from 'commander';
import type { ServiceInfo } from '../../model/control/services';
import { HubError, messageOf } from '../../model/errors';
import type { MissingValue } from '../../model/service';
import { serviceRef } from '../arguments';
import type { Session } from '../session';
import { warning } from '../terminal/format';
import { remark } from '../terminal/output';
import { ask, hasTerminal, readSecret } from '../terminal/prompt';
import { bold, good } from '../terminal/text';
import { findService, serviceCommand } from './lookup';
import { labelOf, reportService } from './service-view';

export function addCredentialCommands(group: Command, cli: Session): void {
  serviceCommand(group, 'supply', 'give it a value that it lacks, from standard input or a hidden prompt')
    .argument('[name]', 'the variable or vault entry (default: each that is missing)')
    .action(async (name: string, valueName: string | undefined) => {
      const service = await findService(cli, name);
      for (const missing of valuesToSupply(service, valueName)) {
        const value = await readSecret(labelOf(missing), cli.signal);
        await cli.call('service.supply', { ...serviceRef(service.id), missing, value });
      }
      reportService(cli, await findService(cli, service.id), 'Stored in the vault.');
    });

  serviceCommand(group, 'login', 'sign in with OAuth')
    .option('--no-browser', 'only print the address to open')
    .option('--callback <url>', 'finish a waiting sign-in with the address that the browser came back to')
    .action(async (name: string, { browser, callback }: { browser: boolean; callback?: string }) => {
      if (callback === undefined) await signIn(cli, name, browser);
      else await cli.call('login.complete', { callbackUrl: callback });
      cli.report({ service: name, signedIn: true }, [good(`Signed in to ${name}.`)]);
    });

  serviceCommand(group, 'logout', 'forget its sign-in').action(async (name: string) => {
    await cli.call('login.forget', serviceRef(name));
    cli.report({ service: name, signedIn: false }, [`Signed out of ${name}.`]);
  });
}

function valuesToSupply({ slug, health }: ServiceInfo, name: string | undefined): MissingValue[] {
  const wanted = health.missing.filter(
    (missing) => name === undefined || [missing.name, labelOf(missing)].includes(name),
  );
  const lacks = `${slug} lacks ${health.missing.map(labelOf).join(', ') || 'no value here'}.`;
  if (wanted.length === 0) throw new HubError('not-found', `${lacks} To change a stored one: patchbay secret set NAME`);
  if (wanted.length > 1 && !hasTerminal()) throw new HubError('ambiguous', `${lacks} Name the one that you pipe in.`);
  return wanted;
}

async function signIn(cli: Session, name: string, browser: boolean): Promise<void> {
  const { login, authorizationUrl } = await cli.call('login.begin', serviceRef(name));
  const finished = cli.call('login.wait', { login });
  if (authorizationUrl === undefined) return finished;

  remark(['To sign in, open:', bold(authorizationUrl)]);
  if (!hasTerminal()) return finished;
  const over = new AbortController();
  if (browser) void openBrowser(authorizationUrl);
  try {
    await Promise.race([finished, takePastedCallback(cli, over.signal).then(() => finished)]);
  } finally {
    over.abort();
  }
}

async function openBrowser(url: string): Promise<void> {
  const complain = (error: unknown): void => remark([warning(`Cannot open a browser: ${messageOf(error)}`)]);
  const { default: open } = await import('open');
  await open(url).then((opener) => opener.on('error', complain), complain);
}

/** Over SSH the browser cannot reach this machine's loopback, but its address bar then holds the answer. */
async function takePastedCallback(cli: Session, signal: AbortSignal): Promise<void> {
  let callbackUrl = '';
  while (callbackUrl === '') {
    callbackUrl = (await ask('Waiting. If the browser ends on an error page, paste its address:', signal)).trim();
  }
  await cli.call('login.complete', { callbackUrl });
}
