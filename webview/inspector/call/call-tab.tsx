import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { OWNER_AGENT_ID } from '../../../src/model/agent';
import type { Viewpoint } from '../../../src/model/control/viewpoint';
import type { JsonObject } from '../../../src/model/mcp';
import { call } from '../../shell/channel';
import { useSurroundings } from '../../shell/surroundings';
import { useQuery } from '../../shell/use-query';
import { useTask } from '../../shell/use-task';
import { FolderSelect, NO_FOLDER, type Place, THIS_WORKSPACE, viewpointAt } from '../../ui/folder-select';
import { Icon } from '../../ui/icon';
import { List } from '../../ui/list';
import { Empty, ErrorNotice, Notice } from '../../ui/notice';
import { Select } from '../../ui/select';
import { Button, TextField } from '../../ui/toolkit';
import { type Draft, draftFor } from './draft';
import {
  type CallRequest,
  entriesOf,
  type Entry,
  entryKey,
  listedEntry,
  searchEntries,
  unlistedEntry,
} from './entries';
import { EntryDetail } from './entry-detail';
import { Failures } from './failures';

const ICONS = { tool: 'tools', prompt: 'comment', resource: 'file' };
const ROW_HEIGHT = 40;
const RANKED = 30;

export function CallTab({ active, request }: { active: boolean; request: CallRequest | undefined }): VNode {
  const { workspace, folders } = useSurroundings();
  const [agent, setAgent] = useState(OWNER_AGENT_ID);
  const [place, setPlace] = useState(THIS_WORKSPACE);
  const [query, setQuery] = useState('');
  const [picked, setPicked] = useState<Entry>();
  const [drafts, setDrafts] = useState<Record<string, Draft>>({});
  const lookup = useTask();
  const split = useRef<HTMLDivElement>(null);

  const viewpoint = { ...viewpointAt(place, workspace), agent };
  const live = { topics: ['tools', 'services', 'agents'], enabled: active } as const;
  const agents = useQuery('agent.list', {}, { topics: ['agents'], enabled: active }).data ?? [];
  const offer = useQuery('tool.offer', viewpoint, live);
  const searching = query.trim() !== '';
  const ranked = useQuery(
    'tool.search',
    { ...viewpoint, query, limit: RANKED },
    { ...live, enabled: active && searching },
  );
  const entries = useMemo(() => (offer.data ? entriesOf(offer.data) : []), [offer.data]);
  const shown = useMemo(
    () => (searching ? searchEntries(entries, query, ranked.loading ? [] : (ranked.data ?? [])) : entries),
    [entries, query, ranked.data, ranked.loading],
  );

  // The form follows the catalog, as a restart or another folder may give the same name another schema.
  const opened = useMemo(() => picked && (listedEntry(picked, entries) ?? picked), [picked, entries]);

  /** Without `value`, the entry gets back what was typed for it before. */
  const open = (entry: Entry, value?: JsonObject): void => {
    const key = entryKey(entry);
    const fresh = draftFor(entry.schema, entry.kind === 'resource' ? { uri: entry.name } : (value ?? {}));
    lookup.cancel();
    setDrafts((all) => ({ ...all, [key]: value ? fresh : (all[key] ?? fresh) }));
    setPicked(entry);
    requestAnimationFrame(() => split.current?.querySelector<HTMLElement>('.form')?.focus({ preventScroll: true }));
  };
  const openLink = (name: string): void => {
    const link = { kind: 'resource', name } as const;
    open(listedEntry(link, entries) ?? unlistedEntry(link), {});
  };

  useEffect(() => {
    if (!request) return;
    const [caller, at] = [request.agent ?? OWNER_AGENT_ID, placeOf(request, folders)];
    setAgent(caller);
    setPlace(at);
    setPicked(undefined);
    // If this fails, so does the catalog, which then says why.
    lookup.start(async (signal) =>
      open(await findEntry(request, { ...viewpointAt(at, workspace), agent: caller }, signal), request.arguments),
    );
  }, [request]);

  const names = agents.map(({ id, name }) => [id, name] as const).sort(([, a], [, b]) => a.localeCompare(b));
  const draft = opened && drafts[entryKey(opened)];
  return (
    <>
      <div class="toolbar">
        <div class="toolbar-main">
          <TextField
            label="Search the catalog"
            placeholder="Search tools, resources, prompts"
            icon="search"
            value={query}
            onInput={setQuery}
            onKeyDown={({ key }) => {
              if (key === 'Enter' && shown[0]) open(shown[0]);
              if (key === 'ArrowDown') split.current?.querySelector<HTMLElement>('.list')?.focus();
            }}
          />
        </div>
        <div class="sentence">
          As{' '}
          <Select
            label="As agent"
            value={agent}
            options={[[OWNER_AGENT_ID, 'yourself'], ...names]}
            onChange={setAgent}
          />
          in <FolderSelect place={place} onChange={setPlace} />
        </div>
      </div>
      <ErrorNotice error={offer.error} />
      {offer.data && !offer.loading && offer.data.failures.length > 0 && (
        <Failures failures={offer.data.failures} viewpoint={viewpoint} />
      )}
      <div class="split catalog" ref={split}>
        {offer.loading ? (
          <div class="empty">
            <Notice kind="busy">Asking services what they offer…</Notice>
          </div>
        ) : shown.length === 0 ? (
          offer.data && <NothingOffered searching={searching} own={agent === OWNER_AGENT_ID} />
        ) : (
          <List
            key={query}
            label="Catalog"
            items={shown}
            rowHeight={ROW_HEIGHT}
            keyOf={entryKey}
            isSelected={(entry) => opened !== undefined && entryKey(entry) === entryKey(opened)}
            picking="single"
            onPick={(entry) => open(entry)}
          >
            {({ kind, title, description }) => (
              <div class="entry-row">
                <Icon name={ICONS[kind]} />
                <span class="spoken">{kind}</span>
                <span class="clip">{title}</span>
                <span class="clip muted">{description?.slice(0, 300)}</span>
              </div>
            )}
          </List>
        )}
        {opened && draft && (
          <EntryDetail
            // A result belongs to the caller that got it.
            key={`${agent} ${place} ${entryKey(opened)}`}
            entry={opened}
            viewpoint={viewpoint}
            draft={draft}
            onDraft={(next) => setDrafts((all) => ({ ...all, [entryKey(opened)]: next }))}
            onOpenLink={openLink}
            onClose={() => setPicked(undefined)}
          />
        )}
      </div>
    </>
  );
}

function placeOf({ agent, root }: CallRequest, folders: readonly string[]): Place {
  if (root === undefined) return agent === undefined ? THIS_WORKSPACE : NO_FOLDER;
  return folders.length === 1 && root === folders[0] ? THIS_WORKSPACE : root;
}

/** Asks afresh, as the catalog on the page may be another caller's, or as old as the tab's last showing. */
async function findEntry(request: CallRequest, viewpoint: Viewpoint, signal: AbortSignal): Promise<Entry> {
  const listed = listedEntry(request, entriesOf(await call('tool.offer', viewpoint, signal)));
  if (listed) return listed;
  const tools = request.kind === 'tool' ? await call('tool.list', { ...viewpoint, connect: false }, signal) : [];
  return unlistedEntry(request, tools);
}

function NothingOffered({ searching, own }: { searching: boolean; own: boolean }): VNode {
  if (searching) return <Empty>Nothing matches.</Empty>;
  const page = own ? 'service' : 'policy';
  const openPage = (): void => void call('editor.openPage', { page });
  return (
    <Empty action={<Button look="primary" label={own ? 'Add a Service' : 'Open Policy'} onClick={openPage} />}>
      {own ? 'No service offers anything here.' : 'This agent is offered nothing here.'}
    </Empty>
  );
}
