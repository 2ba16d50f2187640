import { afterEach, expect, test, vi } from 'vitest';
import { config, nameOf, range } from '../../harness/objects.ts';
import { Deadline } from '../../src/cluster/deadline.ts';
import { list } from '../../src/cluster/list.ts';
import { coreResource } from '../../src/cluster/resources.ts';

afterEach(() => void vi.useRealTimers());

test("a deadline counts the server's time, and not ours", async () => {
  vi.useFakeTimers();
  const expire = vi.fn();
  const parts = new Deadline(20_000, expire).watch([Buffer.from('a'), Buffer.from('b')]);
  vi.advanceTimersByTime(19_000);
  await parts.next();
  vi.advanceTimersByTime(600_000);
  expect(expire).not.toHaveBeenCalled();
  void parts.next();
  await Promise.resolve();
  vi.advanceTimersByTime(1000);
  expect(expire).toHaveBeenCalled();
});

test.for([
  [100, 5000],
  [10_000, 1239],
  [500_000, 25],
])('after objects of %i bytes, a page has %i', async ([bytes, expected]) => {
  const limits: number[] = [];
  const items = range(1, 4).map((number) => config('ConfigMap', 'shop', `c${number}`, { value: 'x'.repeat(bytes) }));
  const send = ({ path }, read) => {
    limits.push(Number(/limit=(\d+)/.exec(path)[1]));
    return read([
      Buffer.from(
        JSON.stringify({ kind: 'ConfigMapList', items, metadata: { continue: limits.length === 1 ? 'next' : '' } }),
      ),
    ]);
  };
  await list({ send }, coreResource('ConfigMap'), {}, () => undefined);
  expect(limits).toEqual([500, expected]);
});

test.for([
  [{}, 50],
  [{ chunkSize: 200 }, 200],
])('with %o, the first page of Secrets has %i', async ([options, limit]) => {
  const send = vi.fn((_, read) => read([Buffer.from('{"kind":"SecretList","items":[]}')]));
  await list({ send }, coreResource('Secret'), options, () => undefined);
  expect(send.mock.calls[0][0].path).toBe(`/api/v1/secrets?limit=${limit}`);
});

test("a namespace's list may have items without a namespace, as on OpenShift, but none of another", async () => {
  const listing = (namespace) => {
    const page = { kind: 'ConfigMapList', items: [config('ConfigMap', namespace, 'a')] };
    const send = (_, read) => read([Buffer.from(JSON.stringify(page))]);
    return list({ send }, coreResource('ConfigMap'), { namespace: 'shop' }, nameOf);
  };
  expect(await listing(undefined)).toEqual(['a']);
  await expect(listing('other')).rejects.toThrow(/a whole list of configmaps/);
});
