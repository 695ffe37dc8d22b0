import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Catalog, Tool } from '../../src/model/mcp';
import { matchesWildcard } from '../../src/model/wildcard';
import { useTask } from '../shell/use-task';
import { matcherFor } from '../ui/filter';
import { formatCount, plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { List } from '../ui/list';
import { ErrorNotice, Notice } from '../ui/notice';
import { Button, Checkbox, TextField } from '../ui/toolkit';
import { Section } from './controls';
import type { SectionProps } from './form';

const ROW_HEIGHT = 24;
const MOST_ROWS_IN_SIGHT = 12;

type Choice = Pick<Tool, 'name' | 'description' | 'annotations'>;

interface ToolsSectionProps extends SectionProps {
  /** Gives the work of connecting, or nothing while the form has errors. */
  prepareProbe: () => ((signal: AbortSignal) => Promise<Catalog>) | undefined;
}

export function ToolsSection({ form, errors, change, prepareProbe }: ToolsSectionProps): VNode {
  const task = useTask<Catalog>();
  const [filter, setFilter] = useState('');
  const [unticked, setUnticked] = useState<string[]>([]);
  const { allowedTools, restricted } = form;
  const tools = task.result?.tools;

  const discover = (): void => {
    const probe = prepareProbe();
    if (!probe) return;
    task.start(async (signal) => {
      const catalog = await probe(signal);
      const names = catalog.tools.map(({ name }) => name);
      if (allowedTools.length === 0 && names.length > 0) change({ restricted: true, allowedTools: names });
      return catalog;
    });
  };

  // Patterns, and names that the service does not offer now, get rows of their own.
  const choices = useMemo((): Choice[] => {
    const offered = new Set(tools?.map(({ name }) => name));
    const others = [...new Set([...allowedTools, ...unticked])].filter((name) => !offered.has(name)).sort();
    return [...others.map((name) => ({ name })), ...(tools ?? [])];
  }, [tools, allowedTools, unticked]);
  const isTicked = useMemo(() => {
    const named = new Set(allowedTools);
    const patterns = allowedTools.filter((name) => name.includes('*'));
    return ({ name }: Choice) => named.has(name) || patterns.some((pattern) => matchesWildcard(pattern, name));
  }, [allowedTools]);

  const setTicks = (ticked: (choice: Choice) => boolean): void => {
    const dropped = choices.filter((choice) => !ticked(choice)).map(({ name }) => name);
    // A pattern would bring back a tool that was unticked, so it gives way to the names that it stood for.
    const kept = ({ name }: Choice): boolean =>
      !name.includes('*') || !dropped.some((other) => matchesWildcard(name, other));
    setUnticked([...new Set([...unticked, ...allowedTools])]);
    change({ allowedTools: choices.filter((choice) => ticked(choice) && kept(choice)).map(({ name }) => name) });
  };
  const matches = matcherFor(filter);
  const shown = choices.filter(({ name, description }) => matches(name, description));
  const setShown = (ticked: (choice: Choice) => boolean): void => {
    const inSight = new Set(shown);
    setTicks((choice) => (inSight.has(choice) ? ticked(choice) : isTicked(choice)));
  };

  return (
    <Section title="Tools">
      <div class="actions">
        <Button icon="plug" label="Discover Tools" disabled={task.running} onClick={discover} />
        {task.running && <Button label="Cancel" onClick={() => task.cancel()} />}
        <span class="muted">
          {form.transport === 'stdio' ? 'Runs the command once' : 'Connects once'}, and saves nothing.
        </span>
      </div>
      {task.running && <Notice kind="busy">Connecting…</Notice>}
      <ErrorNotice error={task.error} />
      {task.result && <Findings catalog={task.result} />}
      {(choices.length > 0 || restricted) && (
        <Checkbox
          label="Allow only the ticked tools, and none that the server adds later"
          checked={restricted}
          onChange={(on) => change({ restricted: on })}
        />
      )}
      {restricted && (
        <div class="setting-rows">
          <div class="actions">
            <TextField label="Filter tools" placeholder="Filter" icon="filter" value={filter} onInput={setFilter} />
            <Button label="All" onClick={() => setShown(() => true)} />
            <Button label="None" onClick={() => setShown(() => false)} />
            {tools && (
              <Button
                label="Read-only"
                onClick={() => setShown(({ annotations }) => annotations?.readOnlyHint === true)}
              />
            )}
          </div>
          <div class="checklist" style={{ height: `${Math.min(choices.length, MOST_ROWS_IN_SIGHT) * ROW_HEIGHT}px` }}>
            <List
              label="Allowed tools"
              items={shown}
              rowHeight={ROW_HEIGHT}
              keyOf={({ name }) => name}
              isSelected={isTicked}
              picking="multiple"
              onPick={(picked) => setTicks((choice) => isTicked(choice) !== (choice === picked))}
            >
              {({ name, description }) => (
                <>
                  <span class="tick">
                    <Icon name="check" />
                  </span>
                  <span class="clip">{name}</span>
                  <span class="clip muted">{description?.slice(0, 300)}</span>
                </>
              )}
            </List>
          </div>
          <span class="muted">
            {formatCount(choices.filter(isTicked).length)} of {formatCount(choices.length)} ticked
          </span>
        </div>
      )}
      <ErrorNotice error={errors.allowedTools} />
      <Checkbox
        label="Hold new and changed tools until I review them"
        checked={form.holdChangedTools}
        onChange={(holdChangedTools) => change({ holdChangedTools })}
      />
    </Section>
  );
}

function Findings({ catalog: { tools, prompts, resources, flaggedTools } }: { catalog: Catalog }): VNode {
  return (
    <>
      <Notice kind="done">
        Connected: {plural(tools.length, 'tool')}, {plural(prompts.length, 'prompt')} and{' '}
        {plural(resources.length, 'resource')}.
      </Notice>
      {flaggedTools.length > 0 && (
        <Notice kind="warning">
          Kept from agents:{'\n'}
          {flaggedTools.map(({ name, reason }) => `${name}: ${reason}`).join('\n')}
        </Notice>
      )}
    </>
  );
}
