import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import type { Offer } from '../../model/control/tools';
import type { Viewpoint } from '../../model/control/viewpoint';
import { isJsonObject, type JsonObject } from '../../model/mcp';
import { addViewpointOptions, viewpoint, type ViewpointOptions } from '../arguments';
import { parseJsonObject } from '../json-argument';
import type { Session } from '../session';
import { count, oneLine, warning } from '../terminal/format';
import { remark, showProgress } from '../terminal/output';
import { readInput } from '../terminal/prompt';
import { table } from '../terminal/table';
import { bold, dim, jsonLines, linesOf, type Line } from '../terminal/text';
import { offerToApprove } from './approvals';

const ARGUMENTS_HELP = 'the arguments as a JSON object; - reads them from standard input';

export function addCallCommands(program: Command, cli: Session): void {
  const command = (parent: Command, name: string, description: string): Command =>
    addViewpointOptions(parent.command(name).description(description));

  command(program, 'call', 'call a tool, through policy and audit')
    .argument('<tool>', 'SERVICE.TOOL')
    .argument('[json]', ARGUMENTS_HELP)
    .action(async (name: string, json: string | undefined, options: ViewpointOptions) => {
      const input = { name, arguments: await readArguments(cli, json) };
      await offerToApprove(cli, options.agent);
      const result = await withProgress(cli, options, (view) => cli.call('tool.call', { ...view, ...input }));
      cli.report(result, () => resultLines(result));
      if (result.isError === true) {
        remark([warning(`${name} reported an error.`)]);
        cli.markFailed();
      }
    });

  const prompt = program.command('prompt').description("list and get services' prompts");
  command(prompt, 'list', 'show the prompts that are offered here').action(async (options: ViewpointOptions) => {
    const { prompts } = await offer(cli, options);
    const lines = table(prompts, {
      prompt: ({ name }) => name,
      arguments: (prompt) => prompt.arguments?.map(({ name, required }) => (required ? name : `[${name}]`)).join(' '),
      description: ({ description }) => oneLine(description),
    });
    cli.report(prompts, prompts.length > 0 ? lines : ['No prompts are offered here.']);
  });
  command(prompt, 'get', 'fill in a prompt')
    .argument('<prompt>', 'SERVICE.PROMPT')
    .argument('[json]', ARGUMENTS_HELP)
    .action(async (name: string, json: string | undefined, options: ViewpointOptions) => {
      const input = { name, arguments: await readArguments(cli, json) };
      const result = await withProgress(cli, options, (view) => cli.call('prompt.get', { ...view, ...input }));
      cli.report(result, () =>
        objectsIn(result.messages).flatMap(({ role, content }) => [bold(`${String(role)}:`), ...contentLines(content)]),
      );
    });

  const resource = program.command('resource').description("list and read services' resources");
  command(resource, 'list', 'show the resources that are offered here').action(async (options: ViewpointOptions) => {
    const { resources, resourceTemplates } = await offer(cli, options);
    const all = [...resources, ...resourceTemplates.map((template) => ({ ...template, uri: template.uriTemplate }))];
    const lines = table(all, {
      uri: ({ uri }) => uri,
      description: ({ name, description }) => oneLine(description ?? name),
    });
    cli.report({ resources, resourceTemplates }, all.length > 0 ? lines : ['No resources are offered here.']);
  });
  command(resource, 'read', 'print a resource')
    .argument('<uri>', 'as `resource list` shows it')
    .action(async (uri: string, options: ViewpointOptions) => {
      const result = await withProgress(cli, options, (view) => cli.call('resource.read', { ...view, uri }));
      cli.report(result, () => contentLines(result.contents));
    });
}

async function readArguments(cli: Session, json = '{}'): Promise<JsonObject> {
  return parseJsonObject(json === '-' ? await readInput(cli.signal) : json);
}

async function offer(cli: Session, options: ViewpointOptions): Promise<Offer> {
  const offered = await cli.call('tool.offer', viewpoint(options));
  remark(offered.failures.map(({ server, message }) => warning(`${server} is left out: ${oneLine(message)}`)));
  return offered;
}

async function withProgress(
  cli: Session,
  options: ViewpointOptions,
  invoke: (view: Viewpoint & { progressId: string }) => Promise<JsonObject>,
): Promise<JsonObject> {
  (await cli.connect()).on('progress', ({ progress, total, message = '' }) => {
    showProgress(`${total ? `${Math.round((100 * progress) / total)}%` : progress} ${message}`);
  });
  try {
    return await invoke({ ...viewpoint(options), progressId: randomUUID() });
  } finally {
    showProgress('');
  }
}

function resultLines({ content, structuredContent }: JsonObject): Line[] {
  const lines = contentLines(content);
  return lines.length === 0 && structuredContent !== undefined ? jsonLines(structuredContent) : lines;
}

function contentLines(blocks: unknown): Line[] {
  return objectsIn(blocks).flatMap((block) => {
    const { text, resource, uri, mimeType = 'binary data' } = block;
    const base64 = block.data ?? block.blob;
    if (typeof text === 'string') return linesOf(text);
    if (isJsonObject(resource)) return contentLines(resource);
    if (typeof base64 === 'string') {
      return dim(`[${String(mimeType)}, ${count(Buffer.byteLength(base64, 'base64'), 'byte')}; --json gives it]`);
    }
    return typeof uri === 'string' ? uri : jsonLines(block);
  });
}

function objectsIn(value: unknown): JsonObject[] {
  return [value].flat().filter(isJsonObject);
}
