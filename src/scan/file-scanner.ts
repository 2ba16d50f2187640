import { resourceName } from '../cluster/resources.ts';
import { configKindOf, groupKindOf, idOf, qualifiedKind, type GroupKind } from '../references/model.ts';
import { Failure } from '../util/failure.ts';
import { objectAt, stringAt, type JsonObject } from '../util/json.ts';
import {
  assemble,
  configReader,
  generatedIn,
  heldFacts,
  searcherFor,
  skippedSecrets,
  type Inventory,
  type Scope,
} from './inventory.ts';
import { isIgnored, REQUIRED_SOURCES } from './sources.ts';

const NAMESPACED_KINDS = new Set([...REQUIRED_SOURCES.map(qualifiedKind), 'Secret']);

/** The same inventory as a cluster would give, from objects that were saved. */
export function scanObjects(objects: readonly JsonObject[], scope: Scope, now: number): Inventory {
  const skipped = skippedSecrets(scope);
  const all = objects.map((object) => placed(object, scope.namespace ?? 'default'));
  if (all.length === 0) throw new Failure('the input holds no objects; save them with kubectl get -o yaml');
  if (scope.namespace !== undefined && !all.some(({ namespace }) => namespace === scope.namespace)) {
    throw new Failure(`the input has nothing in namespace "${scope.namespace}"; check -n`);
  }
  const read = all.filter(
    ({ type }) =>
      !isIgnored(type.group) && !isIgnored(qualifiedKind(type)) && !(skipped && configKindOf(type) === 'Secret'),
  );

  const readConfig = configReader(scope);
  // An object that was saved twice is one member of its family. Every copy of a source counts.
  const configs = new Map(read.map((each) => [each.id, each]));
  const records = [...configs.values()].flatMap(({ type, object }) => {
    const kind = configKindOf(type);
    return kind ? [readConfig(kind, object)] : [];
  });
  const searcher = searcherFor(generatedIn(records), scope);
  const facts = read.flatMap(({ type, object }) => (configKindOf(type) ? [] : (searcher.search(type, object) ?? [])));

  const kindsSeen = new Set(all.map(({ type }) => qualifiedKind(type)));
  const unchecked = REQUIRED_SOURCES.filter((source) => !kindsSeen.has(qualifiedKind(source))).map((source) => ({
    source: resourceName(source),
    message: 'the input has none',
  }));
  return assemble(
    records,
    [...heldFacts(records, searcher), ...facts],
    [...unchecked, ...(skipped ? [skipped] : [])],
    now,
  );
}

function placed(
  object: JsonObject,
  defaultNamespace: string,
): { id: string; type: GroupKind; namespace: string; object: JsonObject } {
  const type = groupKindOf(object);
  const namespace =
    stringAt(object, 'metadata', 'namespace') ?? (NAMESPACED_KINDS.has(qualifiedKind(type)) ? defaultNamespace : '');
  const id = idOf({ ...type, namespace, name: stringAt(object, 'metadata', 'name') ?? '' });
  return { id, type, namespace, object: { ...object, metadata: { ...objectAt(object, 'metadata'), namespace } } };
}
