import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type DestinationOf, type InspectorTab, inspectorTabSchema } from '../../src/model/webview';
import { useSaved } from '../shell/use-saved';
import type { Options } from '../ui/select';
import { Tabs } from '../ui/tabs';
import { ActivityTab } from './activity/activity-tab';
import { CallTab } from './call/call-tab';
import type { CallRequest } from './call/entries';
import { Header } from './header';
import './inspector.css';
import { TrafficTab } from './traffic/traffic-tab';

const TABS: Options<InspectorTab> = [
  ['traffic', 'Traffic'],
  ['call', 'Call'],
  ['activity', 'Activity'],
];

export function Inspector({ destination }: { destination: DestinationOf<'inspector'> }): VNode {
  const [tab, setTab] = useSaved('tab', inspectorTabSchema, destination.tab ?? 'traffic');
  const [request, setRequest] = useState<CallRequest>();
  const prepareCall = (next?: CallRequest): void => {
    if (next) setRequest(next);
    setTab('call');
  };

  useEffect(() => {
    if (destination.tool) prepareCall({ kind: 'tool', name: destination.tool, root: destination.root });
    else if (destination.tab) setTab(destination.tab);
  }, [destination]);

  const panels = {
    traffic: <TrafficTab active={tab === 'traffic'} onCall={prepareCall} />,
    call: <CallTab active={tab === 'call'} request={request} />,
    activity: <ActivityTab active={tab === 'activity'} />,
  };
  return (
    <>
      <h1 class="spoken">Patchbay Inspector</h1>
      <Header />
      <Tabs label="Inspector" tabs={TABS} current={tab} onChange={setTab} panel={(id) => panels[id]} />
    </>
  );
}
