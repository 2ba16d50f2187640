// One overlay in very many namespaces, read with -f. Half of them mention a version that only the others still have.
import assert from 'node:assert/strict';
import { deployment, family, history, nameOf, range } from '../../../harness/objects.ts';
import { plugin } from '../contenders.js';
import { garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { amount, report, timeOver, times } from '../report.js';
import { scaled } from '../scale.js';

const NAMESPACES = scaled(2000);

function overlay(number, base) {
  const namespace = `ns${number}`;
  const versions = family('ConfigMap', namespace, base, 5);
  for (const [day, { metadata }] of versions.entries()) metadata.creationTimestamp = `2020-01-0${day + 1}T00:00:00Z`;
  const web = deployment(namespace, 'web', [versions[4]], { limit: 1 });
  const previous = history(web, 1, [versions[3]]);
  for (const { spec } of [web, previous]) spec.template.spec.containers[0].args = [`--defaults=${nameOf(versions[0])}`];
  versions[4].data.defaults = nameOf(versions[0]);
  return [...versions.slice(number % 2), web, previous];
}

export async function overlays(driver) {
  const run = (baseIn) => {
    const objects = range(1, NAMESPACES).flatMap((number) => overlay(number, baseIn(number)));
    return plugin(driver, `-f ${driver.tempFile(JSON.stringify(objects), 'saved.json')} -o json`);
  };
  const { distinct, same } = await compare(3, { distinct: run((number) => `web${number}x`), same: run(() => 'web') });
  for (const result of [distinct, same]) assert.equal(garbageIn(result).length, 2 * NAMESPACES);
  report(
    `A preview with \`-f\` of ${amount(NAMESPACES)} namespaces whose objects have the same names`,
    timeOver(same, distinct, 'as long as with distinct names', 1.5),
    times(same.mebibytes / distinct.mebibytes, 'the memory', 1.5),
  );
}
