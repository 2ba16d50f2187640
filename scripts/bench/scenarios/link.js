// The usual cluster, a network away.
import assert from 'node:assert/strict';
import { USUAL_GARBAGE } from '../clusters.js';
import { curl, pagesOf, plugin, THREE_LISTS } from '../contenders.js';
import { garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { received, report, timeOver } from '../report.js';
import { startSlowLink } from '../slow-link.js';

export async function link(driver) {
  const slow = await startSlowLink(driver, { roundTripMs: 50, megabits: 100, hasGzip: true });
  // The link sets the pace, so one round is enough.
  const { floor, json } = await compare(1, {
    async floor() {
      const pages = await Promise.all(THREE_LISTS.map((list) => pagesOf(driver.api, list)));
      return slow.counting(curl(driver, pages.flat(), `--compressed --proxy ${slow.proxyUrl}`));
    },
    json: () => slow.counting(plugin(driver, '-A --dry-run -o json', slow.pluginOptions)),
  }).finally(slow.stop);
  assert.equal(garbageIn(json).length, USUAL_GARBAGE);
  report(
    'That dry run over a link of 100 Mbit/s with 50 ms per round trip',
    timeOver(json, floor, 'curl with gzip, in pages of 500', 1),
    received(json),
  );
}
