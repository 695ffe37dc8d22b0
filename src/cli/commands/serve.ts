import type { Command } from 'commander';
import { wholeNumber } from '../arguments';
import type { Session } from '../session';
import { problemLine } from '../terminal/format';
import { remark } from '../terminal/output';
import { bold } from '../terminal/text';

export function addServeCommand(program: Command, cli: Session): void {
  program
    .command('serve')
    .description('run the hub in this terminal, with no editor')
    .option('--port <number>', 'for this run only, as PATCHBAY_PORT is; 0 takes a free one', wholeNumber(0, 65535))
    .action(({ port }: { port?: number }) => serve(cli, port));
}

async function serve(cli: Session, port: number | undefined): Promise<void> {
  const link = await cli.connect('serve', port);
  await cli.follow(async () => {
    if (link.state.state !== 'attached' || !link.state.hosting) return;
    const { endpoint, pid, problems } = await cli.call('hub.status', {});
    if (endpoint.state === 'listening') {
      cli.reportItem({ url: endpoint.url, port: endpoint.port, pid }, [
        ['Patchbay is listening on ', bold(endpoint.url)],
      ]);
    }
    remark([...problems, ...(endpoint.state === 'failed' ? [endpoint] : [])].map(problemLine));
  });
}
