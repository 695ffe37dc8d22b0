import type { VNode } from 'preact';
import type { Viewpoint } from '../../src/model/control/viewpoint';
import { call } from '../shell/channel';
import { useFolderLabel, useSurroundings } from '../shell/surroundings';
import { useQuery } from '../shell/use-query';
import { Select } from './select';

/** A folder's path, or one of these. No absolute path starts with a colon. */
export type Place = string;
export const THIS_WORKSPACE: Place = ':workspace';
export const NO_FOLDER: Place = ':none';
const BROWSE = ':browse';

export function viewpointAt(place: Place, workspace: string): Viewpoint {
  if (place === THIS_WORKSPACE) return { workspace };
  return place === NO_FOLDER ? {} : { root: place };
}

/** Offers the folders that could make a difference: the window's, the scopes, and where agents are working. */
export function FolderSelect({ place, onChange }: { place: Place; onChange: (place: Place) => void }): VNode {
  const { folders } = useSurroundings();
  const labelOf = useFolderLabel();
  const services = useQuery('service.list', {}, { topics: ['services'], restMs: 2000 }).data ?? [];
  const sessions = useQuery('session.list', {}, { topics: ['sessions'], restMs: 2000 }).data ?? [];
  const known = new Set([
    ...folders,
    ...services.flatMap(({ scopes }) => scopes),
    ...sessions.flatMap(({ roots }) => roots),
    ...(place.startsWith(':') ? [] : [place]),
  ]);
  const choose = async (choice: string): Promise<void> => {
    const chosen = choice === BROWSE ? await call('editor.pickFolder', {}) : choice;
    if (chosen) onChange(chosen);
  };
  return (
    <Select
      label="In folder"
      value={place}
      onChange={(choice) => void choose(choice)}
      options={[
        [THIS_WORKSPACE, 'this workspace'],
        ...[...known].map((folder) => [folder, labelOf(folder)] as const),
        [NO_FOLDER, 'no folder'],
        [BROWSE, 'another folder…'],
      ]}
    />
  );
}
