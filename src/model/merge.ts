import { groupBy } from '../util/collections.ts';
import type { Generated, Snapshot } from './snapshot.ts';

/**
 * All that either snapshot saw, and the later one's version of an object that both have. A read that was partial,
 * or that came after a delete, then takes nothing from what was known before.
 */
export function merge(earlier: Snapshot, later: Snapshot): Snapshot {
  const references = new Map(earlier.references);
  for (const [target, found] of later.references) references.set(target, found.concat(references.get(target) ?? []));
  return {
    ...later,
    generated: joined(earlier.generated, later.generated),
    references,
    labelConsumers: [...later.labelConsumers, ...earlier.labelConsumers],
    historyLimits: joined(earlier.historyLimits, later.historyLimits),
    latestRevisions: joined(earlier.latestRevisions, later.latestRevisions),
    historyOwners: joined(earlier.historyOwners, later.historyOwners),
    namespaceKeepSettings: joined(earlier.namespaceKeepSettings, later.namespaceKeepSettings),
    workloadLabels: joined(earlier.workloadLabels, later.workloadLabels, union),
    // A tool stops listing an object once that is deleted, which does not make it wanted again.
    deployers: joined(earlier.deployers, later.deployers, ({ surplus }, deployer) => ({
      ...deployer,
      surplus: surplus && union(surplus, deployer.surplus ?? []),
    })),
    kindsRead: joined(later.kindsRead, earlier.kindsRead),
    unchecked: [...new Map([...earlier.unchecked, ...later.unchecked].map((each) => [each.source, each])).values()],
    refusedNamespaces: union(earlier.refusedNamespaces, later.refusedNamespaces),
  };
}

function joined<T>(
  earlier: ReadonlyMap<string, T>,
  later: ReadonlyMap<string, T>,
  join: (earlier: T, later: T) => T = (_, value) => value,
): ReadonlyMap<string, T> {
  if (later.size === 0) return earlier;
  const all = new Map(earlier);
  for (const [key, value] of later) {
    const known = earlier.get(key);
    all.set(key, known === undefined ? value : join(known, value));
  }
  return all;
}

function union(some: Iterable<string>, others: Iterable<string>): ReadonlySet<string> {
  return new Set([...some, ...others]);
}

/** Only these objects and what they name, for judging them after they have left the cluster. */
export function remnantOf(snapshot: Snapshot, objects: readonly Generated[]): Snapshot {
  const generated = new Map(objects.map((object) => [object.id, object]));
  const mentions = [...snapshot.references.values()].flat().filter(({ referrer }) => generated.has(referrer.id));
  return { ...snapshot, generated, references: groupBy(mentions, ({ target }) => target), labelConsumers: [] };
}
