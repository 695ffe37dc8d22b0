import { ConfigurationTarget, Diagnostic, Disposable, languages, Uri, window, workspace } from 'vscode';
import type { App } from './app';
import { isOverToolLimit } from './hub/state';
import { describeProblem, tokens } from './text';
import { command, notify, offerOnce, rangeOf, reportProblems } from './ui/messages';

/** Everything that the window says without being asked, but for approvals. Each thing is said once. */
export function giveNotices(app: App): Disposable {
  return Disposable.from(explainOutages(app), reportStatus(app), offerBackground(app), offerSearchMode(app));
}

function explainOutages({ hub, log }: App): Disposable {
  let told: string | undefined;
  return new Disposable(
    hub.stateChanged.on((link) => {
      log.info('Hub:', link);
      if (link.state === 'connecting') return;
      const news = link.state === 'failed' ? link.message : link.recoveredFrom;
      if (news && news !== told) {
        const actions = { 'Show Log': command('showHubLog') };
        if (link.state === 'failed') notify('error', news, { Retry: () => hub.retry(), ...actions });
        else notify('warning', `Patchbay's hub was restarted. ${news}`, actions);
      }
      told = news;
    }),
  );
}

function reportStatus({ state, documents }: App): Disposable {
  const diagnostics = languages.createDiagnosticCollection('patchbay-hub');
  let told: string[] = [];
  return Disposable.from(
    diagnostics,
    state.status.watch(({ endpoint, problems }) => {
      if (endpoint.state === 'failed' && !told.includes(endpoint.message)) {
        notify('error', endpoint.message, { 'Move to a Free Port': command('movePort') });
      }
      const news = problems.filter((problem) => !told.includes(describeProblem(problem)));
      if (window.state.focused) reportProblems(documents, news);
      told = [...problems.map(describeProblem), ...(endpoint.state === 'failed' ? [endpoint.message] : [])];

      diagnostics.clear();
      diagnostics.set(
        problems.flatMap((problem): [Uri, Diagnostic[]][] => {
          const diagnostic = Object.assign(new Diagnostic(rangeOf(problem), problem.message), { source: 'Patchbay' });
          return problem.file ? [[Uri.file(problem.file), [diagnostic]]] : [];
        }),
      );
    }),
  );
}

function offerBackground({ hub, context }: App): Disposable {
  const turnOn = (): Thenable<void> =>
    workspace.getConfiguration('patchbay').update('runInBackground', true, ConfigurationTarget.Global);
  return new Disposable(
    hub.on('outsideUse', ({ agent }) => {
      if (hub.state.state !== 'attached' || !hub.state.hosting) return;
      const message = `${agent} uses servers that this window hosts, and closing or reloading it restarts them.`;
      offerOnce(context.globalState, 'runInBackground', message, { 'Run Patchbay in the Background': turnOn });
    }),
  );
}

function offerSearchMode({ hub, state, context }: App): Disposable {
  return state.agents.watch((agents) => {
    for (const agent of agents) {
      const { id, name, cost } = agent;
      if (!cost || !isOverToolLimit(agent) || !window.state.focused) continue;
      const message =
        `${name} is offered ${cost.tools} tools, but accepts only ${cost.toolLimit}. ` +
        `Search mode reaches them all for ${tokens(cost.searchTokens)} instead of ${tokens(cost.fullTokens)}.`;
      offerOnce(context.globalState, `searchMode/${id}`, message, {
        'Use Search Mode': () => hub.call('agent.update', { agent: id, changes: { mode: 'search' } }),
      });
    }
  });
}
