import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { z } from 'zod';
import { connectAgent } from '../support/agents';
import { eventually } from '../support/eventually';
import { afterTest, cleanUp, startHub } from '../support/hub';
import { scratchFolder } from '../support/scratch-home';

const SERVER = {
  command: process.execPath,
  args: [require.resolve('@modelcontextprotocol/server-everything/dist/index.js')],
};
const URL_ELICITATION = { url: 'https://example.com/', elicitationId: 'visit' };

const CALLS: [string, object][] = [
  ['echo', { message: 'héllo' }],
  ['echo', {}],
  ['get-annotated-message', { messageType: 'error', includeImage: true }],
  ['get-resource-links', { count: 4 }],
  ['get-resource-reference', { resourceType: 'Text', resourceId: 2 }],
  ['get-roots-list', {}],
  ['get-structured-content', { location: 'Chicago' }],
  ['get-sum', { a: 2, b: 3 }],
  ['get-tiny-image', {}],
  ['gzip-file-as-resource', { name: 'a.gz', data: 'data:text/plain,hello' }],
  ['toggle-simulated-logging', {}],
  ['toggle-subscriber-updates', {}],
  ['trigger-elicitation-request', {}],
  ['trigger-elicitation-request-async', {}],
  ['trigger-long-running-operation', { duration: 0.1, steps: 2 }],
  ['trigger-sampling-request', { prompt: 'hi' }],
  ['trigger-sampling-request-async', { prompt: 'hi' }],
  ['trigger-url-elicitation', URL_ELICITATION],
  ['trigger-url-elicitation', { ...URL_ELICITATION, errorPath: true }],
];
/** Called apart from the others, below. */
const SPECIAL = ['get-env', 'simulate-research-query'];

const capabilities = {
  sampling: {},
  elicitation: { form: {}, url: {} },
  roots: { listChanged: true },
  tasks: { requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
};

/** Answers what the server asks, at once or, if it wants a task, through one. */
function answerer(project: string) {
  let latest;
  const task = (status) => ({ taskId: 'task', status, ttl: null, createdAt: '', lastUpdatedAt: '' });
  return ({ method, params }) => {
    if (method === 'roots/list') {
      return { roots: [{ uri: pathToFileURL(project).href, name: project.split('/').at(-1) }] };
    }
    if (method === 'tasks/get') return task('completed');
    if (method === 'tasks/result') return latest;
    latest = method.startsWith('sampling')
      ? { role: 'assistant', model: 'test', content: { type: 'text', text: 'hello' } }
      : { action: 'accept', ...(params.mode !== 'url' && { content: { name: 'Ada' } }) };
    return params.task ? { task: task('working') } : latest;
  };
}

/** Uses every feature once, and gives all that came back. `published` is a tool's or prompt's name on this route. */
async function tour(client, published: (name: string) => string) {
  const seen: [string, unknown][] = [];
  const notified = new Set<string>();
  client.fallbackNotificationHandler = async ({ method }) => void notified.add(method);
  const request = (method, params?, options?) => client.request({ method, params }, z.looseObject({}), options);
  const note = async (method, params?, options?) =>
    seen.push([
      method,
      await request(method, params, options).catch(({ code, message, data }) => ({ code, message, data })),
    ]);

  // The server adds the tools that need a capability after it has answered initialize.
  await eventually(async () => {
    const names = (await request('tools/list')).tools.map(({ name }) => name);
    assert.deepEqual(new Set(names), new Set([...CALLS.map(([name]) => name), ...SPECIAL].map(published)));
  });
  for (const list of ['tools', 'prompts', 'resources', 'resources/templates']) await note(`${list}/list`);
  await note('logging/setLevel', { level: 'debug' });
  await note('resources/subscribe', { uri: 'demo://resource/dynamic/text/1' });
  for (const [name, input] of CALLS) await note('tools/call', { name: published(name), arguments: input });
  for (const uri of ['static/document/features.md', 'dynamic/text/3', 'session/a.gz', 'nothing']) {
    await note('resources/read', { uri: `demo://resource/${uri}` });
  }
  const prompts = {
    'simple-prompt': {},
    'args-prompt': { city: 'Oslo' },
    'completable-prompt': { department: 'Sales', name: 'Eve' },
    'resource-prompt': { resourceType: 'Text', resourceId: '1' },
  };
  for (const [name, input] of Object.entries(prompts)) {
    await note('prompts/get', { name: published(name), arguments: input });
  }
  const completions = [
    [
      { type: 'ref/prompt', name: published('completable-prompt') },
      { name: 'department', value: 'S' },
    ],
    [
      { type: 'ref/resource', uri: 'demo://resource/dynamic/text/{resourceId}' },
      { name: 'resourceId', value: '1' },
    ],
  ];
  for (const [ref, argument] of completions) await note('completion/complete', { ref, argument });

  const progress: number[] = [];
  const longCall = { name: published('trigger-long-running-operation'), arguments: { duration: 0.6, steps: 3 } };
  await request('tools/call', longCall, { onprogress: (each) => progress.push(each.progress) });
  // The 1.x client drops a last notification that arrives together with the result.
  seen.push(['progress', progress.slice(0, 2)]);
  const env = await request('tools/call', { name: published('get-env'), arguments: {} });
  seen.push(['env', JSON.parse(env.content[0].text).GREETING]);

  const research = {
    name: published('simulate-research-query'),
    arguments: { topic: 'owls', ambiguous: true },
    task: {},
  };
  const { taskId } = (await request('tools/call', research)).task;
  for (const method of ['tasks/result', 'tasks/get']) await note(method, { taskId });
  seen.push(['tasks/list', (await request('tasks/list')).tasks]);
  await note('tasks/cancel', { taskId });
  const expected = ['message', 'resources/updated', 'resources/list_changed', 'tasks/status'];
  await eventually(() =>
    assert.deepEqual(
      expected.filter((each) => !notified.has(`notifications/${each}`)),
      [],
    ),
  );
  return seen;
}

/** Takes out clock times, random ids, and the prefixes that the shared endpoint adds on purpose. */
function comparable(answers: unknown) {
  const text = JSON.stringify(answers)
    .replaceAll(/[\dT-]*\d+:\d\d:\d\d(\.\d+Z|\s[AP]M)?/g, 'TIME')
    .replaceAll(/[\da-f-]{32,36}/g, 'ID')
    .replaceAll(/everything__|\[everything\] /g, '');
  return JSON.parse(text);
}

describe('server-everything', function () {
  this.timeout(180_000);
  afterEach(cleanUp);

  it('gives the same answers directly, on the shared endpoint and on its own', async () => {
    const project = scratchFolder();
    const env = { GREETING: 'hello' };
    const direct: any = new Client({ name: 'direct', version: '1' }, { capabilities });
    const answer = answerer(project);
    direct.fallbackRequestHandler = async (request) => answer(request);
    await direct.connect(new StdioClientTransport({ ...SERVER, env, stderr: 'ignore' }));
    afterTest(() => direct.close());
    const expected = comparable(await tour(direct, (name) => name));

    const hub = await startHub();
    await hub.call('service.add', {
      slug: 'everything',
      scopes: [project],
      connection: { transport: 'stdio', ...SERVER, env },
    });
    for (const [path, prefix] of [
      ['/mcp', 'everything__'],
      ['/s/everything/mcp', ''],
    ]) {
      const options = { path, root: project, capabilities, answer: answerer(project) };
      const { client } = await connectAgent(hub, await hub.addAgent(path), options);
      assert.deepEqual(comparable(await tour(client, (name) => prefix + name)), expected);
    }
  });
});
