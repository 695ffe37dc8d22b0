import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { FileProblems } from '../../../src/gateway/file-problems';
import { Quotas } from '../../../src/gateway/quotas';
import { ToolHistory } from '../../../src/gateway/tool-history';
import { agentSchema } from '../../../src/model/agent';
import { scratchFolder } from '../../support/scratch-home';

describe("the gateway's state files", () => {
  const agent = agentSchema.parse({ id: 'a', name: 'a' });
  const service: any = { id: 'id', holdChangedTools: true };
  let home: string;
  let problems: FileProblems;
  const troubled = () => problems.values().map(({ file }) => file);
  const aMinutePasses = () => mock.timers.tick(60_000);

  beforeEach(() => {
    [home, problems] = [scratchFolder(), new FileProblems()];
    mock.timers.enable({ apis: ['setTimeout'] });
  });
  afterEach(() => mock.timers.reset());

  it('get their counts, and lose their warning, once they can be written again, with no further call', () => {
    const [quotas, file] = [new Quotas(home, problems), join(home, 'usage.json')];
    mkdirSync(file);
    quotas.spend(agent);
    quotas.flush();
    assert.deepEqual(troubled(), [file]);

    rmSync(file, { recursive: true });
    aMinutePasses();
    assert.deepEqual([troubled(), new Quotas(home, problems).callsToday('a')], [[], 1]);
  });

  it('are left alone while damaged, and written again once moved away', () => {
    const file = join(home, 'usage.json');
    writeFileSync(file, '{');
    const quotas = new Quotas(home, problems);
    quotas.spend(agent);
    quotas.flush();
    assert.deepEqual([troubled(), readFileSync(file, 'utf8')], [[file], '{']);

    rmSync(file);
    aMinutePasses();
    assert.deepEqual([troubled(), new Quotas(home, problems).callsToday('a')], [[], 1]);
  });

  it('hold every tool only for as long as the history is unusable', () => {
    const catalog: any = { tools: [{ name: 'read', inputSchema: {} }] };
    const file = join(home, 'tool-history', 'id.json');
    mkdirSync(file, { recursive: true });
    const history = new ToolHistory(home, problems);
    assert.deepEqual([[...history.held(service, catalog)], troubled()], [['read'], [file]]);

    rmSync(file, { recursive: true });
    aMinutePasses();
    assert.deepEqual([[...history.held(service, catalog)], troubled()], [[], []]);
  });

  it('take a tool whose fields have changed places for the same tool', () => {
    const held = (tool: object) => [...new ToolHistory(home, problems).held(service, { tools: [tool] } as any)];
    assert.deepEqual([held({ name: 'a', inputSchema: {} }), held({ inputSchema: {}, name: 'a' })], [[], []]);
    assert.deepEqual(held({ name: 'a', inputSchema: { type: 'object' } }), ['a']);
  });
});
