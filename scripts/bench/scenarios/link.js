// The usual cluster, a network away.
import assert from 'node:assert/strict';
import { USUAL_GARBAGE } from '../clusters.js';
import { curl, pagesOf, plugin, THREE_LISTS } from '../contenders.js';
import { garbageIn } from '../garbage.js';
import { compare, report } from '../measure.js';
import { startSlowLink } from '../slow-link.js';

export async function link(driver) {
  const slow = await startSlowLink(driver, { roundTripMs: 50, megabits: 100 });
  const withBytes = async (measure) => ({ ...(await measure()), received: (await slow.takeBytes()) / 1e6 });
  const { floor, json } = await compare(3, {
    async floor() {
      const pages = await Promise.all(THREE_LISTS.map((list) => pagesOf(driver.api, list)));
      return withBytes(curl(driver, pages.flat(), `--compressed --proxy ${slow.proxyUrl}`));
    },
    json: () => withBytes(plugin(driver, '-A --dry-run -o json', slow.pluginOptions)),
  }).finally(slow.stop);
  assert.equal(garbageIn(json).length, USUAL_GARBAGE);
  report('floor: curl with gzip, in pages of 500', floor.seconds, 's');
  report('  received at 50 ms and 100 Mbit/s', floor.received, 'MB');
  report('-A --dry-run -o json, over the floor', json.seconds / floor.seconds, 'x', 1);
  report('  received', json.received, 'MB');
}
