import { configNameIn } from '../../backup/format.ts';
import type { Build } from '../../model/deployment.ts';
import { idOf } from '../../model/names.ts';
import type { Reviewed } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { declaredNamesIn, type DeclaredNames } from '../../scan/declared.ts';
import { readInputFile } from '../../scan/files/input-files.ts';
import { parseDocuments } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { arrayAt, isObject, numberAt, objectAt, stringAt, type JsonObject } from '../../util/json.ts';
import { readFlags, type Arguments } from '../flags/argv.ts';
import { hasDeclared } from '../flags/options.ts';
import { FLAGS, type FlagName } from '../flags/table.ts';
import type { Document } from '../render/document.ts';

// `--plan` takes back the document of a preview, after people have reviewed it.

/** The flags that decide a verdict. No flag that names a cluster, a user or a path is among them. */
const VERDICT_FLAGS: readonly FlagName[] = [
  'selector',
  'include-unlabeled',
  'kinds',
  'name-pattern',
  'keep',
  'min-age',
  'grace',
  'trim',
  'delete-orphaned',
  'delete-retired',
  'all',
  'family',
  'strict',
  'skip-source',
  'skip-other-namespaces',
];

export interface SavedPlan {
  objects: readonly Reviewed[];
  /** The command line, with the flags that the preview was made with. */
  args: Arguments;
  declared?: DeclaredNames;
  build?: Build;
  /** As they were read, so that a preview of the plan is again a plan. */
  settings: Document['settings'];
  server?: string;
}

export function settingsOf(
  { given, flags }: Arguments,
  snapshot: Snapshot,
  build: Build | undefined,
): Document['settings'] {
  // With -f, `--strict=false` excuses the gaps of a file. It must not excuse those of the cluster later.
  const isForFile = (name: FlagName): boolean => name === 'strict' && !flags.strict && flags.filename.length > 0;
  const saved = Object.fromEntries([...given].filter(([name]) => VERDICT_FLAGS.includes(name) && !isForFile(name)));
  return hasDeclared(flags)
    ? {
        flags: { ...saved, 'include-unlabeled': ['true'] },
        declared: declaredNamesIn(snapshot),
        build: flags['delete-retired'] ? build : undefined,
      }
    : { flags: saved };
}

type Refusal = (cause: string) => Failure;

export async function readSavedPlan(path: string, args: Arguments, host: Host): Promise<SavedPlan> {
  const { name, text } = await readInputFile(path, '--plan', host);
  const refusal: Refusal = (cause) =>
    new Failure(`the plan in ${name} ${cause}. Nothing was changed. To save a new plan, use --dry-run -o json`);
  const documents = parseDocuments(text, name);
  const [plan] = documents;
  if (
    documents.length !== 1 ||
    !isObject(plan) ||
    numberAt(plan, 'version') !== 1 ||
    !Array.isArray(plan.errors) ||
    !('items' in plan)
  )
    throw refusal('is incomplete, or is not the output of a dry run');
  if (plan.errors.length > 0) throw refusal('is from a run that failed');
  if (plan.dryRun !== true && plan.dryRun !== 'true') throw refusal('is from a real run, not from a dry run');
  if (!isObject(plan.settings) || !isObject(plan.settings.flags))
    throw refusal('has no settings: it was saved by version 0.1 or by another command, or they were removed');
  if (plan.items !== null && !Array.isArray(plan.items)) throw refusal('has an items field that is not a list');

  const given = new Map([...flagsIn(plan.settings.flags, refusal), ...args.given]);
  const declared = 'declared' in plan.settings ? declaredIn(plan.settings.declared, refusal) : undefined;
  const build = 'build' in plan.settings ? buildIn(plan.settings.build, refusal) : undefined;
  if (given.has('all') && !build) throw refusal('has the setting "all", but no settings.build');
  return {
    objects: objectsToDelete(arrayAt(plan, 'items'), refusal),
    args: { ...args, given, flags: checkedFlags(args, given, refusal) },
    declared,
    build,
    settings: {
      flags: Object.fromEntries([...given].filter(([flag]) => VERDICT_FLAGS.includes(flag))),
      declared,
      build,
    },
    server: stringAt(plan, 'server'),
  };
}

/** An object that is listed twice is kept if either item says so. */
function objectsToDelete(listed: readonly unknown[], refusal: Refusal): Reviewed[] {
  const items = listed.map(withTextFields).map((item, index) => {
    const object = configNameIn(item);
    const uid = stringAt(item, 'uid');
    const { action } = item;
    if (action !== 'keep' && action !== 'delete')
      throw refusal(`has an action other than "keep" or "delete" in item ${index + 1}`);
    if (!object || (action === 'delete' && !uid))
      throw refusal(`has a missing or invalid kind, namespace, name or uid in item ${index + 1}`);
    return { ...object, id: idOf(object), uid: uid ?? '', action };
  });
  const kept = new Set(items.filter(({ action }) => action === 'keep').map(({ id }) => id));
  return items.filter(({ id }) => !kept.has(id));
}

function flagsIn(saved: JsonObject, refusal: Refusal): [FlagName, string[]][] {
  return Object.entries(saved).map(([flag, given]) => {
    const name = VERDICT_FLAGS.find((each) => each === flag);
    if (!name) throw refusal(`has the setting "${flag}", which is not allowed in a plan`);
    const values = [given]
      .flat()
      .map((value) => (typeof value === 'string' ? value : typeof value === 'object' ? '' : JSON.stringify(value)));
    // A switch reads any other word as "off".
    const isSwitch = FLAGS.some((each) => each.name === name && each.value === undefined);
    if (values.length === 0 || values.some((value) => (isSwitch ? !/^(true|false)$/.test(value) : value === '')))
      throw refusal(`has an invalid value for the setting "${flag}"`);
    return [name, values];
  });
}

function checkedFlags({ command }: Arguments, given: Arguments['given'], refusal: Refusal): Arguments['flags'] {
  try {
    return readFlags(command, given);
  } catch (error) {
    throw error instanceof Failure ? refusal(`has an invalid setting (${error.message})`) : error;
  }
}

/** These names protect objects, so a list that was mangled must not read as an empty one. */
function declaredIn(declared: unknown, refusal: Refusal): DeclaredNames {
  const idsAt = (key: string): string[] => {
    const ids = objectAt(declared)[key];
    if (Array.isArray(ids) && ids.every(isId)) return ids;
    throw refusal(`has a settings.declared.${key} that is not a list of objects`);
  };
  return { objects: idsAt('objects'), named: idsAt('named') };
}

function buildIn(build: unknown, refusal: Refusal): Build {
  const listAt = (key: keyof Build): string[] => {
    const items = objectAt(build)[key];
    if (Array.isArray(items) && items.every((item) => typeof item === 'string')) return items;
    throw refusal(`has a settings.build.${key} that is not a list of names`);
  };
  return {
    generated: listAt('generated'),
    families: listAt('families'),
    others: listAt('others'),
    users: listAt('users'),
  };
}

function isId(id: unknown): id is string {
  return typeof id === 'string' && /^[^/\s]+\/(ConfigMap|Secret)\/[^/\s]+$/.test(id);
}

/** An editor may drop the quotes around a namespace such as `2024`. */
function withTextFields(item: unknown): JsonObject {
  return Object.fromEntries(
    Object.entries(objectAt(item)).map(([key, value]) => [key, typeof value === 'number' ? String(value) : value]),
  );
}
