import {
  Disposable,
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCheckboxState,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from 'vscode';
import { messageOf } from '../../model/errors';
import type { Target } from '../commands/targets';
import { plain, shorten } from '../text';
import { reportError } from '../ui/messages';
import { Branches } from './branches';

/** A row of a tree. Menus hand it to commands, which read what it stands for from its `Target` fields. */
export interface Node extends Target {
  /** Unique in its tree, and lasting, so that the row stays expanded through a refresh. */
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  color?: string;
  /** The words that package.json's menus look for. */
  traits?: (string | false)[];
  checkbox?: { checked: boolean; label: string; toggle(checked: boolean): Promise<unknown> };
  /** The command, without its prefix, that a click runs. */
  command?: string;
  expanded?: boolean;
  children?: () => Node[] | Promise<Node[]>;
}

interface Source {
  roots(): Promise<Node[]>;
  /** Starts to watch what the rows are made from. That costs the hub work, so it lasts only while the view shows. */
  follow(refresh: () => void): Disposable[];
}

/** Shows nodes in a view. Children are made only when their parent is open, and all text stays text. */
export class Tree implements TreeDataProvider<Node>, Disposable {
  readonly view: TreeView<Node>;
  private readonly changed = new EventEmitter<Node[] | undefined>();
  private readonly branches = new Branches<Node>(
    (parent) => this.load(parent),
    (rows) => this.changed.fire(rows),
  );
  readonly onDidChangeTreeData = this.changed.event;
  private following: Disposable | undefined;

  constructor(
    viewId: string,
    private readonly source: Source,
  ) {
    this.view = window.createTreeView(viewId, { treeDataProvider: this, manageCheckboxStateManually: true });
    this.view.onDidChangeCheckboxState(({ items }) => {
      for (const [node, state] of items) {
        node.checkbox?.toggle(state === TreeItemCheckboxState.Checked).catch((error: unknown) => {
          reportError(error);
          // The editor has already moved the tick.
          this.changed.fire([node]);
        });
      }
    });
    this.view.onDidCollapseElement(({ element }) => this.branches.setCollapsed(element, true));
    this.view.onDidExpandElement(({ element }) => this.branches.setCollapsed(element, false));
    this.view.onDidChangeVisibility(() => this.followIfVisible());
    this.followIfVisible();
  }

  getChildren(parent?: Node): Promise<Node[]> {
    return this.branches.childrenOf(parent);
  }

  getTreeItem(node: Node): TreeItem {
    const { Collapsed, Expanded, None } = TreeItemCollapsibleState;
    const { Checked, Unchecked } = TreeItemCheckboxState;
    const label = plain(shorten(node.label, 200));
    const description = node.description && plain(shorten(node.description, 200));
    const item = new TreeItem(label, node.children ? (node.expanded ? Expanded : Collapsed) : None);
    item.id = node.id;
    item.description = description;
    item.tooltip = node.tooltip ?? node.label;
    item.accessibilityInformation = { label: description ? `${label}, ${description}` : label };
    item.contextValue = node.traits?.filter(Boolean).join(' ');
    if (node.icon) item.iconPath = new ThemeIcon(node.icon, node.color ? new ThemeColor(node.color) : undefined);
    if (node.command) item.command = { title: label, command: `patchbay.${node.command}`, arguments: [node] };
    if (node.checkbox) {
      const name = plain(node.checkbox.label);
      const state = node.checkbox.checked ? Checked : Unchecked;
      item.checkboxState = { state, tooltip: name, accessibilityInformation: { label: name } };
    }
    return item;
  }

  dispose(): void {
    this.following?.dispose();
    this.view.dispose();
    this.changed.dispose();
  }

  private followIfVisible(): void {
    this.following?.dispose();
    if (!this.view.visible) return;
    const refresh = (): void => void this.branches.update();
    this.following = Disposable.from(...this.source.follow(refresh));
    refresh();
  }

  private async load(parent: Node | undefined): Promise<Node[]> {
    if (!parent) return this.source.roots();
    try {
      return (await parent.children?.()) ?? [];
    } catch (error) {
      const message = messageOf(error);
      return [{ id: `${parent.id}/error`, label: message, icon: 'error', color: 'list.errorForeground' }];
    }
  }
}

export const WARNING = { icon: 'warning', color: 'list.warningForeground' };

/** A heading over some nodes, or nothing if there are none. */
export function group(heading: Omit<Node, 'children'>, nodes: Node[]): Node[] {
  return nodes.length > 0 ? [{ ...heading, children: () => nodes }] : [];
}
