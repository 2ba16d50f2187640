// Many custom kinds to list, each a round trip away.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { installKind } from '../../../harness/custom-kinds.js';
import { startProxy } from '../../../harness/fault-proxy.js';
import { range } from '../../../harness/objects.ts';
import { plugin } from '../contenders.js';
import { fill, GARBAGE_PER_APP } from '../fill.js';
import { garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { report, times } from '../report.js';
import { scaled } from '../scale.js';

export async function crds(driver) {
  const [delay, kinds] = [50, scaled(300)];
  await fill(driver.api, { namespaces: ['crds'], apps: 3, valueBytes: 4096 });
  await pMap(
    range(1, kinds),
    (number) => installKind(driver.api, `group${number % 30}.example.com/v1`, `Widget${number}`),
    { concurrency: 16 },
  );
  const proxy = await startProxy(driver.plane, () => sleep(delay));
  const { json } = await compare(3, {
    json: plugin(driver, '-n crds --dry-run -o json', driver.via({ url: proxy.url })),
  }).finally(proxy.close);
  assert.equal(garbageIn(json).length, 3 * GARBAGE_PER_APP);
  assert.equal(
    new Set(proxy.requests.map(({ resource }) => resource).filter((name) => name.startsWith('widget'))).size,
    kinds,
  );
  report(
    `A dry run of one namespace, with ${kinds} CRDs and ${delay} ms added to each request`,
    times((json.seconds * 1000) / delay, 'that delay', 40),
  );
}
