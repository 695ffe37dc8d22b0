import type { VNode } from 'preact';
import { Icon } from './icon';

export type Options<Value extends string> = readonly (readonly [value: Value, label: string])[];

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  options: Options<Value>;
  onChange: (value: Value) => void;
}

/** A native list, as in the editor's own toolbars: the toolkit's is cut off at the edge of a small view. */
export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>): VNode {
  // A value whose option has gone, such as a removed agent, is still in force and so must be seen.
  const shown = options.some(([option]) => option === value) ? options : [...options, [value, value] as const];
  const choose = (list: HTMLSelectElement): void => {
    const option = shown[list.selectedIndex];
    // The choice shows once it is taken, and it may not be, as when a folder picker is dismissed.
    list.value = value;
    if (option) onChange(option[0]);
  };
  return (
    <span class="select">
      <select aria-label={label} title={label} value={value} onChange={(event) => choose(event.currentTarget)}>
        {shown.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      <Icon name="chevron-down" />
    </span>
  );
}
