// Which generated object names which. The verdict asks it what stays, and the sweep what to delete first.
import type { MentionGraph } from '../model/plan.ts';
import { referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { append } from '../util/collections.ts';

export function mentionGraphOf({ references, generated }: Snapshot): MentionGraph {
  const from = new Map<string, Reference[]>();
  const to = new Map<string, Reference[]>();
  for (const found of references.values()) {
    for (const reference of found) {
      if (!generated.has(reference.referrer.id)) continue;
      append(from, reference.referrer.id, reference);
      append(to, reference.target, reference);
    }
  }
  return { from, to };
}

/** One object, or several that name each other in a circle and so can only go together. */
export interface Group {
  objects: readonly Generated[];
  /** The other groups that name one of its objects. */
  namers: readonly Group[];
  /** 0 if no group names it, and otherwise more than that of each one that does. */
  depth: number;
}

/** In the order given, except that each group comes after those that name it. */
export function groupsOf(graph: MentionGraph, objects: readonly Generated[]): Group[] {
  const byId = new Map(objects.map((object) => [object.id, object]));
  const namersOf = ({ id }: Generated): Generated[] =>
    mentionsThroughCopies(graph, id).flatMap(({ referrer }) => byId.get(referrer.id) ?? []);
  const groupOf = new Map<Generated, Group>();
  return cyclesAmong(objects, namersOf).map((members) => {
    const namers = members.flatMap(namersOf).flatMap((namer) => groupOf.get(namer) ?? []);
    const group = { objects: members, namers, depth: namers.reduce((most, { depth }) => Math.max(most, depth + 1), 0) };
    for (const member of members) groupOf.set(member, group);
    return group;
  });
}

/** A copy goes with its source, so what names the copy needs the source too. The copy itself does not. */
export function mentionsThroughCopies(graph: MentionGraph, id: string): Reference[] {
  const mentions: Reference[] = [];
  const copies = new Set([id]);
  for (const copy of copies) {
    for (const mention of graph.to.get(copy) ?? []) {
      if (mention.whileUsed) copies.add(mention.referrer.id);
      else mentions.push(mention);
    }
  }
  return mentions;
}

/** Tarjan's strongly connected components, each after those it leads to. It does not recurse, since a chain may be long. */
function cyclesAmong<T>(nodes: readonly T[], next: (node: T) => T[]): T[][] {
  const components: T[][] = [];
  const open: T[] = [];
  /** A node's place in `open`, or `Infinity` once it is in a component. */
  const places = new Map<T, number>();
  const enter = (node: T): { place: number; lowest: number; unvisited: T[] } => {
    const place = open.push(node) - 1;
    places.set(node, place);
    return { place, lowest: place, unvisited: next(node) };
  };
  for (const root of nodes) {
    const path = places.has(root) ? [] : [enter(root)];
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const node = step.unvisited.pop();
      if (node !== undefined) {
        const place = places.get(node);
        if (place === undefined) path.push(enter(node));
        else step.lowest = Math.min(step.lowest, place);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, step.lowest);
      if (step.lowest < step.place) continue;
      const component = open.splice(step.place);
      for (const member of component) places.set(member, Infinity);
      components.push(component);
    }
  }
  return components;
}

/**
 * An object is referenced if it is declared, if something that is not generated names it, or if a referenced object
 * does. Gives, for any object, the references that make it so.
 */
export function findUses(snapshot: Snapshot, graph: MentionGraph): (object: Generated) => Reference[] {
  const counts = ({ onlyKeeps }: Reference): boolean => !onlyKeeps;
  const referencesOf = (id: string): Reference[] => referencesTo(snapshot, { id }).filter(counts);
  // A manifest keeps what it names, but until it is applied it says nothing about what is in use.
  const isDirectUse = ({ referrer, via }: Reference): boolean =>
    referrer.role === 'declared' ? via === 'declared' : !snapshot.generated.has(referrer.id);
  const referenced = new Set([...graph.from.keys()].filter((id) => referencesOf(id).some(isDirectUse)));
  // A set's iterator also visits what is added on the way.
  for (const id of referenced)
    for (const { target } of graph.from.get(id)?.filter(counts) ?? []) referenced.add(target);
  return (object) =>
    referencesTo(snapshot, object).filter(
      (each) => counts(each) && (isDirectUse(each) || referenced.has(each.referrer.id)),
    );
}
