import assert from 'node:assert/strict';
import { Cancellation } from '../../../src/platform/cancellation';

describe('a cancellation that is released', () => {
  it('hands its signal on, and can no longer fire it', () => {
    const first = new Cancellation();
    first.release();
    const second = new Cancellation();
    first.abort('late');
    assert.deepEqual([second.signal === first.signal, second.signal.aborted], [true, false]);
  });

  it('keeps a signal that has fired, or that someone still listens to', () => {
    const [fired, heard] = [new Cancellation(), new Cancellation()];
    fired.abort('now');
    heard.signal.addEventListener('abort', () => {});
    for (const each of [fired, heard]) each.release();
    assert.ok(![fired.signal, heard.signal].includes(new Cancellation().signal));
    heard.abort('late');
    assert.equal(heard.signal.reason, 'late');
  });
});
