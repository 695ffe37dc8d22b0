import { Argument, type Command } from 'commander';
import { OWNER_AGENT_ID } from '../../model/agent';
import { approvalAnswerSchema, type Approval, type ApprovalAnswer } from '../../model/control/tools';
import { HubError } from '../../model/errors';
import type { Session } from '../session';
import { dottedName, duration, shortPath, warning } from '../terminal/format';
import { remark } from '../terminal/output';
import { ask, hasTerminal } from '../terminal/prompt';
import { bold, dim, hint, indent, jsonLines, type Line } from '../terminal/text';
import { findAgent } from './lookup';

export function addApprovalCommands(program: Command, cli: Session): void {
  const group = program.command('approvals').description('answer calls that wait for you');

  group
    .command('list', { isDefault: true })
    .description('show the calls that wait now')
    .action(async () => {
      const approvals = await cli.call('approval.list', {});
      const lines = [...approvals.flatMap(approvalLines), hint('To answer', 'approvals answer ID once|always|deny')];
      cli.report(approvals, approvals.length > 0 ? lines : ['No call is waiting.']);
    });

  group
    .command('watch')
    .summary('show each call as it comes and, on a terminal, ask you')
    .description(
      'Show each call as it comes and, on a terminal, ask you. With no watcher or editor, such calls are refused.',
    )
    .action(() => watch(cli));

  group
    .command('answer')
    .description('answer one')
    .argument('<id>')
    .addArgument(new Argument('<answer>').choices(approvalAnswerSchema.options))
    .action(async (id: string, answer: ApprovalAnswer) => {
      await cli.call('approval.answer', { id, answer });
      cli.report({ id, answer }, [answer === 'deny' ? 'Denied.' : `Allowed ${answer}.`]);
    });
}

async function watch(cli: Session): Promise<void> {
  const take = await takeApprovals(cli, { asking: hasTerminal() && !cli.json });
  await cli.follow(async () => {
    await cli.call('approval.watch', {});
    remark([dim('Waiting for calls that need approval. Ctrl+C stops.')]);
    for (const approval of await cli.call('approval.list', {})) take(approval);
  });
}

/** On a terminal, lets the user approve the call that this command is about to make as `caller`. */
export async function offerToApprove(cli: Session, caller = OWNER_AGENT_ID): Promise<void> {
  if (!hasTerminal()) return;
  const agent = caller === OWNER_AGENT_ID ? caller : (await findAgent(cli, caller)).id;
  await takeApprovals(cli, { asking: true, agent });
  await cli.call('approval.watch', {});
}

/** Shows each approval once, or asks about them one at a time. Gives the function that takes one. */
async function takeApprovals(
  cli: Session,
  { asking, agent }: { asking: boolean; agent?: string },
): Promise<(approval: Approval) => void> {
  const link = await cli.connect();
  const waiting = new Map<string, AbortController>();
  let turn = Promise.resolve();

  const take = (approval: Approval): void => {
    if (waiting.has(approval.id) || (agent !== undefined && approval.agent !== agent)) return;
    const settled = new AbortController();
    waiting.set(approval.id, settled);
    if (asking) turn = turn.then(() => askAbout(cli, approval, settled.signal));
    else cli.reportItem(approval, approvalLines(approval));
  };
  link.on('approvalAsked', take);
  link.on('approvalSettled', ({ id }) => {
    waiting.get(id)?.abort();
    waiting.delete(id);
  });
  return take;
}

async function askAbout(cli: Session, approval: Approval, settled: AbortSignal): Promise<void> {
  if (settled.aborted) return;
  remark(approvalLines(approval));
  try {
    let answer: ApprovalAnswer | undefined;
    while (!answer) {
      const typed = (await ask('Allow it? [o]nce, [a]lways, [d]eny:', settled)).trim().toLowerCase();
      answer = approvalAnswerSchema.options.find((option) => typed !== '' && option.startsWith(typed));
    }
    await cli.call('approval.answer', { id: approval.id, answer });
  } catch (error) {
    if (settled.aborted) remark([dim('It was answered elsewhere, or ran out of time.')]);
    else if (error instanceof HubError && error.code !== 'cancelled') remark([warning(error.message)]);
    else cli.stop('interrupted');
  }
}

function approvalLines(approval: Approval): Line[] {
  const { id, agent, project, expiresAt } = approval;
  const where = project === undefined ? '' : ` in ${shortPath(project)}`;
  const left = duration(Math.max(0, expiresAt - Date.now()));
  return [
    [`${agent} wants to call `, bold(dottedName(approval)), where, dim(` (${id}, ${left} left)`)],
    ...indent(jsonLines(approval.arguments ?? {})),
  ];
}
