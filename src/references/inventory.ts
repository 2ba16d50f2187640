import { formatPath } from '../model/field-path.ts';
import type { Inventory } from '../tools/deployer.ts';
import type { JsonObject } from '../util/json.ts';
import { possibleMentionsIn, type PossibleMentions } from './mentions.ts';

/** Searches an object of a deploying tool, and tells the entries of its inventory from its other mentions. */
export function mentionsInInventory(object: JsonObject, inventory: Inventory, endings: RegExp): PossibleMentions {
  const { searched = object, listedAt, wanted = [] } = inventory;
  const result = possibleMentionsIn(searched, endings);
  for (const mention of result.mentions)
    if (listedAt !== undefined && mention.field.startsWith(listedAt)) mention.inventory = {};

  const found = possibleMentionsIn({ entries: wanted.map(({ content }) => content) }, endings);
  for (const mention of found.mentions) {
    const [, index, rest = ''] = /^entries\[(\d+)\](.*)/s.exec(mention.field) ?? [];
    const entry = wanted[Number(index)];
    const { namespace, wording, onlyKeeps } = entry ?? {};
    const field = entry ? formatPath(entry.path) + rest : mention.field;
    result.mentions.push({ ...mention, field, inventory: { namespace, wording, onlyKeeps } });
  }
  return {
    mentions: result.mentions,
    namespaces: result.namespaces.concat(found.namespaces),
    problem: result.problem ?? found.problem,
  };
}
