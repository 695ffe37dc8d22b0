import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ServiceInfo } from '../../src/model/control/services';
import type { Catalog } from '../../src/model/mcp';
import type { ServiceDraft } from '../../src/model/service';
import { call } from '../shell/channel';
import { useSurroundings } from '../shell/surroundings';
import { useQuery } from '../shell/use-query';
import { useTask } from '../shell/use-task';
import { ErrorNotice, Notice } from '../ui/notice';
import { Button, Checkbox } from '../ui/toolkit';
import { ConnectionSection } from './connection-section';
import { Folded, TextSetting } from './controls';
import { blankForm, changesBetween, formOf, readService, type ServiceForm, withConnection, withPaste } from './form';
import { LimitsSection } from './limits-section';
import { PasteSection } from './paste-section';
import { ScopeSection } from './scope-section';
import './service-form.css';
import { ToolsSection } from './tools-section';

export function ServicePage({ serviceId }: { serviceId: string | undefined }): VNode {
  return serviceId === undefined ? <Form /> : <SavedService id={serviceId} />;
}

/** Reads the service once: later changes elsewhere must not overwrite what the user is typing. */
function SavedService({ id }: { id: string }): VNode {
  const [saved, setSaved] = useState<ServiceInfo>();
  const { data, error } = useQuery('service.list', {}, { topics: ['services'], enabled: !saved });
  const found = saved ?? data?.find((service) => service.id === id);
  if (found !== saved) setSaved(found);
  if (found) return <Form saved={found} />;
  if (data || error) return <ErrorNotice error={error ?? 'This service no longer exists.'} />;
  return <Notice kind="busy">Loading…</Notice>;
}

function Form({ saved }: { saved?: ServiceInfo }): VNode {
  const { folders } = useSurroundings();
  const [form, setForm] = useState(() => (saved ? formOf(saved) : blankForm()));
  const [checking, setChecking] = useState(false);
  const [fills, setFills] = useState(0);
  const pasted = useRef<ServiceDraft | undefined>(undefined);
  const saving = useTask();
  const change = (fields: Partial<ServiceForm>): void => setForm((current) => ({ ...current, ...fields }));
  const section = { form, change, errors: checking ? readService(form).errors : {} };

  useEffect(() => {
    // Most services start with a paste, which then takes no click.
    if (!saved) document.querySelector<HTMLElement>('[aria-label="Paste to fill in"]')?.focus();
  }, []);

  const check = (candidate: ServiceForm): ServiceDraft | undefined => {
    const { draft } = readService(candidate);
    if (draft) return draft;
    setChecking(true);
    requestAnimationFrame(() => {
      const alert = document.querySelector('.page [role=alert]');
      alert?.scrollIntoView({ block: 'center' });
      if (alert?.previousElementSibling instanceof HTMLElement) alert.previousElementSibling.focus();
    });
    return undefined;
  };
  const fill = (draft: ServiceDraft): void => {
    const earlier = pasted.current;
    pasted.current = draft;
    setForm((current) => (saved ? withConnection(current, draft.connection) : withPaste(current, draft, earlier)));
    setFills((count) => count + 1);
  };
  const prepareProbe = (): ((signal: AbortSignal) => Promise<Catalog>) | undefined => {
    const draft = check({ ...form, slug: form.slug || 'new', restricted: false });
    const root = form.scopes[0] ?? folders[0];
    return draft && ((signal) => call('service.probe', { draft, id: saved?.id, root }, signal));
  };
  const save = (): void => {
    const draft = check(form);
    if (!draft) return;
    saving.start(async () => {
      if (saved) await call('service.update', { service: saved.id, changes: changesBetween(saved, draft) });
      else await call('service.add', draft);
      await call('editor.closePage', {});
    });
  };

  return (
    <>
      <div class="page-scroller">
        <div class="page">
          <h1>{saved ? `Edit ${saved.slug}` : 'Add a service'}</h1>
          {saved ? (
            <Folded title="Replace the connection with a pasted one">
              <PasteSection onDraft={fill} />
            </Folded>
          ) : (
            <PasteSection onDraft={fill} />
          )}
          <div class="form">
            <TextSetting
              label="Name"
              description={`Agents see its tools as ${form.slug || 'name'}__tool.`}
              value={form.slug}
              error={section.errors.slug}
              onInput={(slug) => change({ slug })}
            />
            <TextSetting
              label="Description"
              description="Optional. It helps agents to find its tools in search mode."
              value={form.description}
              onInput={(description) => change({ description })}
            />
          </div>
          <ConnectionSection {...section} />
          <ToolsSection key={fills} {...section} prepareProbe={prepareProbe} />
          <ScopeSection {...section} />
          <LimitsSection {...section} />
        </div>
      </div>
      <div class="page-footer">
        <ErrorNotice error={saving.error} />
        <div class="actions">
          <Button look="primary" label={saved ? 'Save' : 'Add Service'} disabled={saving.running} onClick={save} />
          <Button label="Discard" onClick={() => void call('editor.closePage', {})} />
          <Checkbox label="Enabled" checked={form.enabled} onChange={(enabled) => change({ enabled })} />
        </div>
      </div>
    </>
  );
}
