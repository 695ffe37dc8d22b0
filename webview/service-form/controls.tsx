import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Field } from '../ui/field';
import { type Options, Select } from '../ui/select';
import { Button, TextArea, TextField, type TextProps } from '../ui/toolkit';
import type { Pair } from './form';

interface Help {
  description?: string;
  error?: string;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="form" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** A section that most services leave alone. It opens by itself to show an error. */
export function Folded({
  title,
  open,
  children,
}: {
  title: string;
  open?: boolean;
  children: ComponentChildren;
}): VNode {
  const details = useRef<HTMLDetailsElement>(null);
  return (
    <details ref={details} class="folded" open={open || details.current?.open}>
      <summary>{title}</summary>
      <div class="form">{children}</div>
    </details>
  );
}

export function TextSetting({ description, error, secret, ...text }: TextProps & Help & { secret?: boolean }): VNode {
  return (
    <Field label={text.label} description={description} error={error}>
      <TextField {...text} invalid={error !== undefined} secret={secret && !text.value.startsWith('${')} />
    </Field>
  );
}

export function ChoiceSetting<Value extends string>({
  description,
  ...select
}: Help & { label: string; value: Value; options: Options<Value>; onChange: (value: Value) => void }): VNode {
  return (
    <Field label={select.label} description={description}>
      <Select {...select} />
    </Field>
  );
}

interface RowsProps<Row> extends Help {
  label: string;
  /** What one row is called. */
  noun: string;
  rows: readonly Row[];
  onChange: (rows: Row[]) => void;
}

export function RowsSetting<Row>(
  props: RowsProps<Row> & {
    blank: Row;
    children: (row: Row, name: string, replace: (row: Row) => void) => ComponentChildren;
  },
): VNode {
  const { label, noun, description, error, rows, blank, onChange, children } = props;
  const list = useRef<HTMLDivElement>(null);
  const changeAndFocus = (next: Row[], row: number): void => {
    onChange(next);
    requestAnimationFrame(() => list.current?.children[row]?.querySelector<HTMLElement>(':scope > *')?.focus());
  };
  return (
    <Field label={label} description={description} error={error}>
      <div ref={list} class="setting-rows">
        {rows.map((row, index) => (
          <div class="setting-row">
            {children(row, `${noun} ${index + 1}`, (next) => onChange(rows.with(index, next)))}
            <Button
              look="icon"
              icon="close"
              label={`Remove ${noun} ${index + 1}`}
              onClick={() => changeAndFocus(rows.toSpliced(index, 1), index)}
            />
          </div>
        ))}
        <div>
          <Button label={`Add ${noun}`} onClick={() => changeAndFocus([...rows, blank], rows.length)} />
        </div>
      </div>
    </Field>
  );
}

/** A one-line field would drop the line breaks of a script or a key as soon as it was typed in. */
export function ValueField(props: TextProps): VNode {
  return props.value.includes('\n') ? <TextArea {...props} /> : <TextField {...props} />;
}

export function PairsSetting(props: RowsProps<Pair>): VNode {
  return (
    <RowsSetting<Pair> {...props} blank={['', '']}>
      {([name, value], title, replace) => (
        <>
          <TextField
            label={`${title} name`}
            placeholder="Name"
            value={name}
            onInput={(next) => replace([next, value])}
          />
          <ValueField
            label={`${title} value`}
            placeholder="Value"
            value={value}
            onInput={(next) => replace([name, next])}
          />
        </>
      )}
    </RowsSetting>
  );
}
