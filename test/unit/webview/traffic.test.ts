import assert from 'node:assert/strict';
import { listedEntry } from '../../../webview/inspector/call/entries';
import { exchangeJson, replayOf, stateOf, summarize } from '../../../webview/inspector/traffic/summary';
import { MOST_CHARACTERS, MOST_EXCHANGES, TrafficLog } from '../../../webview/inspector/traffic/traffic-log';

const entry = (sequence, fields = {}): any => ({
  sequence,
  time: 1000 + sequence,
  side: 'agent',
  direction: 'received',
  kind: 'request',
  text: '{}',
  size: 2,
  elsewhere: false,
  ...fields,
});
const reply = (sequence, exchange, fields = {}) => entry(sequence, { kind: 'response', exchange, ...fields });

function logOf(...batches) {
  const log = new TrafficLog();
  for (const batch of batches) log.add(batch);
  return log;
}

describe("the inspector's traffic", () => {
  it('pairs replies with their requests, in whatever order they come', () => {
    const requests = [1, 2, 3].map((exchange) => entry(exchange, { exchange }));
    const log = logOf(requests, [reply(4, 2, { failed: true, blockedBy: 'A rule.' }), reply(5, 1)]);
    const rows = log.exchanges.map(summarize).map(({ state, durationMs, remark }) => [state, durationMs, remark]);
    assert.deepEqual(rows, [
      ['ok', 4, undefined],
      ['blocked', 2, 'A rule.'],
      ['pending', undefined, undefined],
    ]);
  });

  it('shows nothing twice when the backlog comes again, even after Clear', () => {
    const backlog = [entry(1), entry(2)];
    const log = logOf(backlog, [...backlog, entry(3)]);
    assert.equal(log.exchanges.length, 3);
    log.clear();
    log.add([...backlog, entry(3), entry(4)]);
    assert.equal(log.exchanges.length, 1);
  });

  it("never pairs a new hub's reply with the last hub's request", () => {
    const log = logOf([entry(7, { exchange: 1 })], [reply(1, 1, { time: 9000 })]);
    assert.deepEqual(log.exchanges.map(stateOf), ['unanswered', 'ok']);
    assert.equal(log.missed, 0);
  });

  it('counts the messages in a gap, and still takes a late reply', () => {
    const log = logOf([entry(1, { exchange: 1 })], [entry(12, { kind: 'notification' })]);
    assert.equal(log.missed, 10);
    assert.equal(stateOf(log.exchanges[0]!), 'unanswered');
    log.add([reply(13, 1)]);
    assert.equal(stateOf(log.exchanges[0]!), 'ok');
  });

  it('keeps the newest, within a count and a size', () => {
    const many = logOf(Array.from({ length: MOST_EXCHANGES + 10 }, (_, index) => entry(index + 1)));
    assert.equal(many.exchanges.length, MOST_EXCHANGES);
    assert.equal(many.exchanges[0]!.opening.sequence, 11);
    const text = 'x'.repeat(MOST_CHARACTERS / 4);
    assert.equal(logOf([1, 2, 3, 4, 5, 6].map((sequence) => entry(sequence, { text }))).exchanges.length, 4);
  });

  it("never takes a service's own name for another service's tool", () => {
    const replayed = (side, service) => {
      const opening = entry(1, { side, service, method: 'tools/call', text: '{"params":{"name":"db__drop"}}' });
      return replayOf({ id: 1, opening })!;
    };
    const entries: any = ['db__drop', 'db__db__drop', 'proxy__db__drop'].map((name) => ({ kind: 'tool', name }));
    const requests = [replayed('agent', 'db'), replayed('service', 'db'), replayed('agent', 'proxy')];
    assert.deepEqual(
      requests.map((request) => listedEntry(request, entries)),
      entries,
    );
  });

  it('replays a whole call as its agent in its folder, and never one that was cut', () => {
    const text = '{"method":"tools/call","params":{"name":"db__query","arguments":{"sql":"select 1"}}}';
    const opening = entry(1, { method: 'tools/call', agent: 'codex', root: '/shop', service: 'db', text });
    assert.deepEqual(replayOf({ id: 1, opening }), {
      kind: 'tool',
      name: 'db__query',
      arguments: { sql: 'select 1' },
      agent: 'codex',
      root: '/shop',
    });
    const cut = { id: 1, opening: { ...opening, text: text.slice(0, -9) }, reply: reply(2, 1) };
    assert.equal(replayOf(cut), undefined);
    assert.deepEqual(JSON.parse(exchangeJson(cut)), { request: text.slice(0, -9), response: {} });
  });
});
