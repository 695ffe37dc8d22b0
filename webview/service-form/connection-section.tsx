import type { VNode } from 'preact';
import type { Options } from '../ui/select';
import { ChoiceSetting, Folded, PairsSetting, RowsSetting, Section, TextSetting, ValueField } from './controls';
import type { SectionProps, ServiceForm } from './form';

const TRANSPORTS: Options<ServiceForm['transport']> = [
  ['stdio', 'Local command (stdio)'],
  ['http', 'Streamable HTTP'],
  ['sse', 'Legacy SSE'],
];

const AUTH_TYPES: Options<ServiceForm['authType']> = [
  ['automatic', 'Sign in if the server asks'],
  ['bearer', 'Bearer token'],
  ['oauth', 'OAuth, with a registered client'],
  ['client-credentials', 'OAuth client credentials'],
  ['none', 'None'],
];

const INHERITANCE: Options<ServiceForm['inheritEnv']> = [
  ['all', 'All of them'],
  ['no-secrets', 'All but those that look like secrets'],
  ['minimal', 'Only what a program needs to run'],
];

const SECRETS = 'Secrets move to the vault when you save. ${env:NAME} and ${vault:NAME} also work.';

export function ConnectionSection(props: SectionProps): VNode {
  const { form, change } = props;
  return (
    <Section title="Connection">
      <ChoiceSetting
        label="Transport"
        value={form.transport}
        options={TRANSPORTS}
        onChange={(transport) => change({ transport })}
      />
      {form.transport === 'stdio' ? <LocalFields {...props} /> : <RemoteFields {...props} />}
    </Section>
  );
}

function LocalFields({ form, errors, change }: SectionProps): VNode {
  return (
    <>
      <TextSetting
        label="Command"
        description="The program alone, without its arguments."
        placeholder="npx"
        value={form.command}
        error={errors.command}
        onInput={(command) => change({ command })}
      />
      <RowsSetting
        label="Arguments"
        noun="Argument"
        rows={form.args}
        blank={undefined}
        onChange={(args) => change({ args })}
      >
        {(value, title, replace) => (
          <ValueField
            label={title}
            value={value ?? ''}
            placeholder={value === '' ? 'An empty argument' : ''}
            onInput={replace}
          />
        )}
      </RowsSetting>
      <PairsSetting
        label="Environment"
        noun="Variable"
        description={SECRETS}
        rows={form.env}
        error={errors.env}
        onChange={(env) => change({ env })}
      />
      <Folded title="Working directory and inherited variables">
        <TextSetting
          label="Working directory"
          placeholder="The caller's project"
          value={form.cwd}
          onInput={(cwd) => change({ cwd })}
        />
        <TextSetting
          label="Environment file"
          placeholder="None"
          value={form.envFile}
          onInput={(envFile) => change({ envFile })}
        />
        <ChoiceSetting
          label="Inherited variables"
          description="Which of the caller's variables the process gets."
          value={form.inheritEnv}
          options={INHERITANCE}
          onChange={(inheritEnv) => change({ inheritEnv })}
        />
      </Folded>
    </>
  );
}

function RemoteFields({ form, errors, change }: SectionProps): VNode {
  const text = (
    field: 'url' | 'token' | 'clientId' | 'clientSecret' | 'oauthScopes' | 'callbackPort',
  ): {
    value: string;
    error?: string;
    onInput: (value: string) => void;
  } => ({ value: form[field], error: errors[field], onInput: (value) => change({ [field]: value }) });
  const { authType } = form;
  return (
    <>
      <TextSetting label="URL" placeholder="https://example.com/mcp" {...text('url')} />
      <ChoiceSetting
        label="Authentication"
        value={authType}
        options={AUTH_TYPES}
        onChange={(next) => change({ authType: next })}
      />
      {authType === 'bearer' && <TextSetting secret label="Token" description={SECRETS} {...text('token')} />}
      {(authType === 'oauth' || authType === 'client-credentials') && (
        <>
          <TextSetting label="Client ID" {...text('clientId')} />
          <TextSetting secret label="Client secret" description={SECRETS} {...text('clientSecret')} />
          <TextSetting label="OAuth scopes" description="With spaces between them." {...text('oauthScopes')} />
        </>
      )}
      {authType === 'oauth' && (
        <TextSetting
          label="Callback port"
          description="If the client was registered with a fixed one."
          {...text('callbackPort')}
        />
      )}
      <PairsSetting
        label="Headers"
        noun="Header"
        rows={form.headers}
        error={errors.headers}
        onChange={(headers) => change({ headers })}
      />
    </>
  );
}
