import { afterEach, expect, test, vi } from 'vitest';
import { config, nameOf, range } from '../../harness/objects.ts';
import { coreResource, list } from '../../src/cluster/api/list.ts';
import { Deadline } from '../../src/cluster/http/transport.ts';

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
  ['ConfigMap', 100, [500, 5000, 5000]],
  ['ConfigMap', 10_000, [500, 1239, 1239]],
  ['ConfigMap', 500_000, [500, 25, 25]],
  ['Secret', 100, [50, 500, 5000]],
])('%ss of %i bytes come in pages of %j', async ([kind, bytes, expected]) => {
  const limits: number[] = [];
  const items = range(1, 4).map((number) => config(kind, 'shop', `c${number}`, { value: 'x'.repeat(bytes) }));
  const send = ({ path }, read) => {
    limits.push(Number(/limit=(\d+)/.exec(path)[1]));
    const metadata = { continue: limits.length < 3 ? `page${limits.length}` : '' };
    return read([Buffer.from(JSON.stringify({ kind: `${kind}List`, items, metadata }))]);
  };
  await list({ send }, coreResource(kind), {}, () => undefined);
  expect(limits).toEqual(expected);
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
