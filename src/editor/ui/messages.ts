import { CancellationError, commands, type Memento, ProgressLocation, Range, Uri, window } from 'vscode';
import { HubError, messageOf, type Problem } from '../../model/errors';
import { count, describeProblem, plain, shorten } from '../text';
import type { Documents } from './documents';

/** A notification's buttons, by label. */
export type Actions = Record<string, () => unknown>;

const SHOW = {
  info: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** The only way to a notification, so that no message can hold a link. Never waits for the user. */
export function notify(level: keyof typeof SHOW, message: string, actions: Actions = {}): void {
  Promise.resolve(SHOW[level](plain(shorten(message, 1000)), ...Object.keys(actions)))
    .then((choice) => choice && actions[choice]?.())
    .catch(reportError);
}

/** Makes a suggestion the first time that `key` comes up in any of this editor's windows, and never again. */
export function offerOnce(memory: Memento, key: string, message: string, actions: Actions): void {
  if (memory.get(`offered/${key}`)) return;
  void memory.update(`offered/${key}`, true);
  notify('info', message, actions);
}

/** For success that needs no answer. */
export function mention(message: string): void {
  window.setStatusBarMessage(`$(check) ${plain(message)}`, 5000);
}

/** An action that runs one of Patchbay's commands. */
export function command(name: string, ...args: unknown[]): () => Thenable<unknown> {
  return () => commands.executeCommand(`patchbay.${name}`, ...args);
}

/** Shows a failure with the buttons that may fix it. `target` is what the failed command worked on. */
export function reportError(error: unknown, target?: { service: string }): void {
  const code = error instanceof HubError ? error.code : undefined;
  if (error instanceof CancellationError || code === 'cancelled') return;
  notify('error', messageOf(error), fixesFor(code, target));
}

function fixesFor(code: HubError['code'] | undefined, target: { service: string } | undefined): Actions {
  switch (code) {
    case 'needs-sign-in':
      return { 'Sign In': command('signIn', target) };
    case 'needs-value':
      return { 'Set Value': command('setCredential', target) };
    case 'disabled':
      return { Enable: command('enableService', target) };
    case 'stopped':
      return { Resume: command('resumeAll') };
    case 'upstream':
    case 'timeout':
    case 'breaker-open':
      return target ? { 'Show Log': command('showLog', target), Edit: command('editService', target) } : {};
    case 'storage':
    case 'unavailable':
      return { 'Run Doctor': command('doctor') };
    default:
      return {};
  }
}

/** A modal question. Turning it down cancels the command that asked. */
export async function confirm(question: string, detail: string, button: string): Promise<void> {
  answered(await window.showWarningMessage(plain(question), { modal: true, detail }, button));
}

/** Ends the running command quietly if the user dismissed its question. */
export function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) throw new CancellationError();
  return answer;
}

/** Shows progress, with a Cancel button that aborts the signal. */
export async function withProgress<Result>(
  title: string,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const options = { location: ProgressLocation.Notification, title: plain(title), cancellable: true };
  return window.withProgress(options, async (_, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    try {
      return await work(cancelled.signal);
    } catch (error) {
      throw cancelled.signal.aborted ? new CancellationError() : error;
    }
  });
}

export function rangeOf({ line = 1 }: Problem): Range {
  return new Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);
}

/** The button that opens a problem's file at its line, if it has one. */
function openProblem(problem: Problem): Actions {
  const { file } = problem;
  if (!file) return {};
  return { 'Open File': () => window.showTextDocument(Uri.file(file), { selection: rangeOf(problem) }) };
}

/** One notification, however many problems there are. */
export function reportProblems(documents: Documents, problems: Problem[]): void {
  const [first] = problems;
  if (!first) return;
  if (problems.length === 1) return notify('warning', describeProblem(first), openProblem(first));
  notify('warning', `${describeProblem(first)} (and ${count(problems.length - 1, 'more problem')})`, {
    ...openProblem(first),
    'Show All': () => documents.show({ name: 'Patchbay problems.txt', text: problems.map(describeProblem).join('\n') }),
  });
}
