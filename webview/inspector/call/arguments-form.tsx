import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { JsonObject } from '../../../src/model/mcp';
import { Field } from '../../ui/field';
import { tryParseJson } from '../../ui/json-text';
import { Select } from '../../ui/select';
import { Button, Checkbox, TextArea } from '../../ui/toolkit';
import { argumentsOf, type Draft, RAW, switchMode } from './draft';
import { type Parameter, parametersOf, textOf, type Texts } from './parameters';

interface ArgumentsFormProps {
  schema: JsonObject;
  draft: Draft;
  verb: string;
  running: boolean;
  onChange: (draft: Draft) => void;
  onSubmit: (value: JsonObject) => void;
  onCancel: () => void;
}

export function ArgumentsForm({
  schema,
  draft,
  verb,
  running,
  onChange,
  onSubmit,
  onCancel,
}: ArgumentsFormProps): VNode {
  const parameters = useMemo(() => parametersOf(schema), [schema]);
  const [errors, setErrors] = useState<Texts>({});
  const change = (next: Draft): void => {
    setErrors({});
    onChange(next);
  };
  const submit = (): void => {
    const form = argumentsOf(parameters, draft);
    setErrors(form.errors);
    if (!running && Object.keys(form.errors).length === 0) onSubmit(form.value);
  };
  const toggleRaw = (): void => {
    const switched = switchMode(parameters, draft);
    setErrors(switched.errors);
    onChange(switched.draft);
  };
  const submitOnEnter = (wanted: (event: KeyboardEvent) => boolean) => (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.isComposing || !wanted(event)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) submit();
  };

  return (
    <div
      class="form"
      role="group"
      aria-label="Arguments"
      tabIndex={-1}
      onKeyDown={submitOnEnter(({ ctrlKey, metaKey }) => ctrlKey || metaKey)}
    >
      {'json' in draft ? (
        <Field label="Arguments" error={errors[RAW]}>
          <TextArea code rows={5} label="Arguments as JSON" value={draft.json} onInput={(json) => change({ json })} />
        </Field>
      ) : (
        parameters.map((parameter) => (
          <ParameterField
            key={parameter.key}
            parameter={parameter}
            text={draft.texts[parameter.key] ?? ''}
            error={errors[parameter.key]}
            onInput={(text) => change({ texts: { ...draft.texts, [parameter.key]: text } })}
            onLineKeyDown={submitOnEnter(({ shiftKey }) => !shiftKey)}
          />
        ))
      )}
      <div class="actions">
        <Button
          look="primary"
          icon="play"
          label={verb}
          hint={`${verb} (Ctrl+Enter)`}
          disabled={running}
          onClick={submit}
        />
        {running && <Button label="Cancel" onClick={onCancel} />}
        <span class="spacer" />
        <Checkbox label="Raw JSON" checked={'json' in draft} onChange={toggleRaw} />
      </div>
    </div>
  );
}

interface ParameterFieldProps {
  parameter: Parameter;
  text: string;
  error: string | undefined;
  onInput: (text: string) => void;
  /** For the fields that usually hold one line. */
  onLineKeyDown: (event: KeyboardEvent) => void;
}

function ParameterField({ parameter, text, error, onInput, onLineKeyDown }: ParameterFieldProps): VNode {
  const { path, control, type, required, sentWith, description, choices } = parameter;
  const label = path.join('.');
  const preset = textOf(parameter, parameter.default);
  const hint = control === 'lines' ? 'One on each line' : control === 'json' ? 'JSON' : '';
  return (
    <Field
      label={label}
      note={required && sentWith.length === 0 ? `${type}, required` : type}
      description={description}
      error={error}
    >
      {control === 'choice' ? (
        <Select
          label={label}
          value={text}
          options={[
            ['', preset ? `Default (${unquote(preset)})` : 'Not set'],
            ...choices.map((choice) => [choice, unquote(choice)] as const),
          ]}
          onChange={onInput}
        />
      ) : (
        <TextArea
          label={label}
          value={text}
          placeholder={preset || hint}
          code={control === 'json'}
          rows={hint ? 2 : 1}
          invalid={error !== undefined}
          onInput={onInput}
          onKeyDown={hint ? undefined : onLineKeyDown}
        />
      )}
    </Field>
  );
}

function unquote(json: string): string {
  const value = tryParseJson(json);
  return typeof value === 'string' && value !== '' ? value : json;
}
