import * as v from 'valibot';
import { CONFIG_KINDS, idOf } from '../model/names.ts';
import type { Reviewed } from '../model/plan.ts';
import type { DeclaredBuild, Snapshot } from '../model/snapshot.ts';
import { declaredNamesIn, type DeclaredNames } from '../scan/declared.ts';
import { readInputFile } from '../scan/files/saved-output.ts';
import { parseDocuments } from '../util/documents.ts';
import { Failure } from '../util/failure.ts';
import type { Host } from '../util/host.ts';
import { formatPath } from '../util/json.ts';
import { readFlags, type Arguments } from './flags/parse.ts';
import { hasDeclared } from './flags/settings.ts';
import { FLAGS, type FlagName } from './flags/table.ts';
import type { Document } from './output/document.ts';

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
  build?: DeclaredBuild;
  /** As they were read, so that a preview of the plan is again a plan. */
  settings: Document['settings'];
  server?: string;
}

export function settingsOf(
  { given, flags }: Arguments,
  snapshot: Snapshot,
  build: DeclaredBuild | undefined,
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

/** An editor may drop the quotes around a namespace such as `2024`, or around a flag's value. */
const TEXT = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String), v.nonEmpty());
const FLAG_VALUES = v.union([
  v.pipe(v.array(TEXT), v.nonEmpty()),
  v.pipe(
    TEXT,
    v.transform((text) => [text]),
  ),
]);
/** These names protect objects, so a list that was mangled must not read as an empty one. */
const CONFIG_IDS = v.array(v.pipe(v.string(), v.regex(/^[^/\s]+\/(ConfigMap|Secret)\/[^/\s]+$/)));
const NAMES = v.array(v.string());
const CONFIG_NAME = { kind: v.picklist(CONFIG_KINDS), namespace: TEXT, name: TEXT };

const DOCUMENT = v.object({
  version: v.pipe(TEXT, v.value('1')),
  dryRun: v.optional(TEXT),
  errors: v.array(v.unknown()),
});

const PLAN = v.object({
  server: v.fallback(v.optional(v.string()), undefined),
  items: v.nullable(
    v.array(
      v.variant('action', [
        v.object({ ...CONFIG_NAME, action: v.literal('keep') }),
        v.object({ ...CONFIG_NAME, action: v.literal('delete'), uid: TEXT }),
      ]),
    ),
    [],
  ),
  settings: v.object({
    flags: v.record(v.picklist(VERDICT_FLAGS), FLAG_VALUES),
    declared: v.optional(v.object({ objects: CONFIG_IDS, named: CONFIG_IDS })),
    build: v.optional(v.object({ generated: NAMES, families: NAMES, others: NAMES, users: NAMES })),
  }),
});

export async function readSavedPlan(path: string, args: Arguments, host: Host): Promise<SavedPlan> {
  const { name, text } = await readInputFile(path, '--plan', host);
  const refusal = (cause: string): Failure =>
    new Failure(`the plan in ${name} ${cause}. Nothing was changed. To save a new plan, use --dry-run -o json`);
  const [document, ...others] = parseDocuments(text, name);
  if (others.length > 0 || !v.is(DOCUMENT, document)) throw refusal('is incomplete, or is not the output of a dry run');
  if (document.errors.length > 0) throw refusal('is from a run that failed');
  if (String(document.dryRun) !== 'true') throw refusal('is from a real run, not from a dry run');
  const parsed = v.safeParse(PLAN, document, { abortEarly: true });
  // The library's own message would quote the value.
  if (!parsed.success) throw refusal(`has a missing or invalid ${fieldOf(parsed.issues[0])}`);

  const { server, items, settings } = parsed.output;
  const saved = VERDICT_FLAGS.flatMap((flag) => (settings.flags[flag] ? [[flag, settings.flags[flag]] as const] : []));
  // A switch reads any other word as "off".
  const [unclear] =
    saved.find(([flag, values]) => isSwitch(flag) && values.some((each) => !/^(true|false)$/.test(each))) ?? [];
  if (unclear) throw refusal(`has a missing or invalid settings.flags.${unclear}`);
  const given = new Map([...saved, ...args.given]);
  if (given.has('all') && !settings.build) throw refusal('has a missing or invalid settings.build');

  // An object that is listed twice is kept if either item says so.
  const kept = new Set(items.filter(({ action }) => action === 'keep').map(idOf));
  const going = items.filter((item) => item.action === 'delete').filter((item) => !kept.has(idOf(item)));
  try {
    return {
      objects: going.map((item) => ({ ...item, id: idOf(item) })),
      args: { ...args, given, flags: readFlags(args.command, given) },
      declared: settings.declared,
      build: settings.build,
      settings: { ...settings, flags: Object.fromEntries([...given].filter(([flag]) => VERDICT_FLAGS.includes(flag))) },
      server,
    };
  } catch (error) {
    throw error instanceof Failure ? refusal(`has an invalid setting (${error.message})`) : error;
  }
}

function fieldOf({ path = [] }: { path?: readonly { key: unknown }[] }): string {
  return formatPath(path.map(({ key }) => (typeof key === 'number' ? key : String(key))));
}

function isSwitch(flag: FlagName): boolean {
  return FLAGS.some(({ name, value }) => name === flag && value === undefined);
}
