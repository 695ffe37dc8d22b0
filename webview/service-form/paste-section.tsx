import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ServiceDraft } from '../../src/model/service';
import type { PageOutput } from '../../src/model/webview';
import { call } from '../shell/channel';
import { useTask } from '../shell/use-task';
import { Field } from '../ui/field';
import { ErrorNotice, Notice } from '../ui/notice';
import { Select } from '../ui/select';
import { TextArea } from '../ui/toolkit';

export function PasteSection({ onDraft }: { onDraft: (draft: ServiceDraft) => void }): VNode {
  const [text, setText] = useState('');
  const [chosen, setChosen] = useState('0');
  const task = useTask<PageOutput<'import.parse'>>();
  const { drafts = [], problems = [] } = task.result ?? {};

  const choose = (from: readonly ServiceDraft[], index: string): void => {
    const draft = from[Number(index)];
    setChosen(index);
    if (draft) onDraft(draft);
  };
  const read = (next: string): void => {
    setText(next);
    task.start(async (signal) => {
      if (next.trim() === '') return { drafts: [], problems: [] };
      const parsed = await call('import.parse', { text: next }, signal);
      choose(parsed.drafts, '0');
      return parsed;
    });
  };

  return (
    <div class="form">
      <Field label="Paste to fill in" description="JSON from a README, a command line or a URL. Nothing runs yet.">
        <TextArea
          code
          rows={2}
          label="Paste to fill in"
          placeholder="npx -y @modelcontextprotocol/server-memory"
          value={text}
          onInput={read}
        />
      </Field>
      {drafts.length === 1 && <Notice kind="done">Filled in. Check it below.</Notice>}
      {drafts.length > 1 && (
        <Field
          label="Server"
          description={`The text holds ${drafts.length}. To take them all, copy it and run Patchbay: Import from Clipboard.`}
        >
          <Select
            label="Server"
            value={chosen}
            options={drafts.map(({ slug }, index) => [String(index), slug] as const)}
            onChange={(index) => choose(drafts, index)}
          />
        </Field>
      )}
      {problems.map(({ line, message }) => (
        <Notice kind="warning">{line === undefined ? message : `Line ${line}: ${message}`}</Notice>
      ))}
      <ErrorNotice error={task.error} />
    </div>
  );
}
