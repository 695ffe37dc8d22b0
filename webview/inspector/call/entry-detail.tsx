import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { EventOf } from '../../../src/model/control/contract';
import type { Viewpoint } from '../../../src/model/control/viewpoint';
import type { JsonObject } from '../../../src/model/mcp';
import { call, onMessage } from '../../shell/channel';
import { useTask } from '../../shell/use-task';
import { JsonActions } from '../../ui/code';
import { Detail } from '../../ui/detail';
import { formatDuration } from '../../ui/format';
import { Icon } from '../../ui/icon';
import { ErrorNotice, Notice } from '../../ui/notice';
import { ArgumentsForm } from './arguments-form';
import type { Draft } from './draft';
import type { Entry } from './entries';
import { Result } from './result';

const VERBS = { tool: 'Call', prompt: 'Get', resource: 'Read' };
const HINTS = { readOnlyHint: 'read-only', destructiveHint: 'destructive', idempotentHint: 'idempotent' };

interface EntryDetailProps {
  entry: Entry;
  viewpoint: Viewpoint;
  draft: Draft;
  onDraft: (draft: Draft) => void;
  onOpenLink: (uri: string) => void;
  onClose: () => void;
}

export function EntryDetail({ entry, viewpoint, draft, onDraft, onOpenLink, onClose }: EntryDetailProps): VNode {
  const task = useTask<{ result: JsonObject; durationMs: number }>();
  const [progress, setProgress] = useState<EventOf<'progress'>>();
  const outcome = useRef<HTMLDivElement>(null);
  const { result, durationMs = 0 } = task.result ?? {};
  // Not drawn again for each key that is typed, as it may be megabytes.
  const rendered = useMemo(() => result && <Result result={result} onOpenLink={onOpenLink} />, [result]);
  useEffect(() => outcome.current?.firstElementChild?.scrollIntoView({ block: 'nearest' }), [task.running]);

  const send = (value: JsonObject): void =>
    task.start(async (signal) => {
      const progressId = crypto.randomUUID();
      const started = performance.now();
      setProgress(undefined);
      const stop = onMessage('progress', (message) => {
        if (message.progress.progressId === progressId) setProgress(message.progress);
      });
      const answer = await invoke(entry, value, { ...viewpoint, progressId }, signal).finally(stop);
      return { result: answer, durationMs: performance.now() - started };
    });

  const hints = Object.entries(HINTS).filter(([hint]) => entry.annotations?.[hint] === true);
  return (
    <Detail label="Call" title={entry.title} onClose={onClose}>
      {hints.length > 0 && (
        <div class="actions">
          {hints.map(([, word]) => (
            <span class="badge">{word}</span>
          ))}
        </div>
      )}
      {entry.description && <p class="prose">{entry.description}</p>}
      <ArgumentsForm
        schema={entry.schema}
        draft={draft}
        verb={VERBS[entry.kind]}
        running={task.running}
        onChange={onDraft}
        onSubmit={send}
        onCancel={() => task.cancel()}
      />
      <div ref={outcome} class="outcome" role="group" aria-label="Result">
        {task.running && (
          <Notice kind="busy">
            {progress ? (progress.message ?? `Progress: ${progress.progress}`) : 'Waiting for the reply…'}
            {progress?.total !== undefined && (
              <progress aria-label="Progress" value={progress.progress} max={progress.total} />
            )}
          </Notice>
        )}
        <ErrorNotice error={task.error} />
        {result && (
          <div class="outcome-header">
            <Icon name={result.isError ? 'error' : 'check'} tone={result.isError ? 'error' : 'good'} />
            <span class="spacer" role="status">
              {result.isError ? 'The tool reported an error' : 'Done'} in {formatDuration(durationMs)}
            </span>
            <JsonActions json={() => JSON.stringify(result)} />
          </div>
        )}
        {rendered}
      </div>
    </Detail>
  );
}

function invoke(
  { kind, name }: Entry,
  value: JsonObject,
  from: Viewpoint & { progressId: string },
  signal: AbortSignal,
): Promise<JsonObject> {
  if (kind === 'resource') {
    return call('resource.read', { ...from, uri: typeof value.uri === 'string' ? value.uri : name }, signal);
  }
  return call(kind === 'tool' ? 'tool.call' : 'prompt.get', { ...from, name, arguments: value }, signal);
}
