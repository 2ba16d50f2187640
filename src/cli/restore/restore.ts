import { decryptionWith, type Decrypt } from '../../backup/encryption.ts';
import type { Backups } from '../../backup/find.ts';
import { contentsOf, type DeletedObject, type Run } from '../../backup/reader.ts';
import { restoreObjects, savedContents, type RestoreOutcome } from '../../backup/restore.ts';
import { manifestOf } from '../../cluster/api/recreate.ts';
import type { Client } from '../../cluster/http/client.ts';
import { idOf, kindAndName, namespacesOf } from '../../model/names.ts';
import { scanCluster } from '../../scan/cluster-scan.ts';
import { POD_SPEC_SOURCES } from '../../scan/sources.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { count, someOf } from '../../util/text.ts';
import { backupDirOf, dryRunOf, scopeOf } from '../flags/settings.ts';
import { mayGoAhead, searchBackups, type Invocation, type Report } from '../invocation.ts';
import { couldBeInSecrets, inNamespace, listCommand, runItems, showRuns } from '../output/backups.ts';
import { run } from '../run.ts';
import { chooseRuns, type Choice } from './choose-runs.ts';
import { manifestText, restoreDocument, restoreQuestion, restoreTable, showRestored } from './render.ts';

/** Find the runs, show their objects, ask, create, report. */
export async function restore(invocation: Invocation): Promise<Report> {
  const { args, flags, operands, client, host, terminal, signal } = invocation;
  const { namespace, since } = flags;
  if (since !== undefined && operands.run !== undefined)
    throw new Failure('--since chooses among the runs; leave out --since, or the run');
  if (flags.print && operands.objects.some(({ kind }) => kind === 'Secret'))
    throw new Failure('--print never prints a Secret; restore it, and read it with kubectl');

  const dir = backupDirOf(flags, host.platform);
  const backups = await searchBackups(
    { dir, client, namespaces: namespace ? [namespace] : 'all', since, signal },
    terminal,
  );
  if (!client) backups.unsearched.set(undefined, 'no usable kubeconfig was found');
  if (flags.list && operands.run === undefined) return listRuns(backups, dir, invocation);

  const onlyLooks = flags.list || flags.print;
  const choosing = { args, namespace, names: operands.objects, onlyLooks, backups, dir, client, signal };
  const choices = await chooseRuns(operands.run, choosing);
  const runs = choices.flatMap((choice) => choice.runs);
  const decrypt = flags.identity === undefined ? undefined : await decryptionWith(flags.identity);
  const objects: DeletedObject[] = [];
  for (const choice of choices) objects.push(...(await objectsOf(choice, decrypt, invocation)));
  checkNoneIsLacking(objects, runs, invocation);

  // A folder that has all that was asked for needs no word on the cluster.
  const asksForAllOrLast = operands.run === undefined && operands.objects.length === 0;
  const isSettledByFolder =
    !asksForAllOrLast && objects.every(({ run, availability }) => run.folder && availability !== 'not-saved');
  const doubt = isSettledByFolder ? undefined : couldBeInSecrets(backups.unsearched);
  if (doubt) terminal.warn(`${doubt}.`);
  for (const { remark } of choices) if (remark) terminal.warn(remark);

  if (flags.print) return printObjects(runs, objects, invocation);
  let outcomes: ReadonlyMap<string, RestoreOutcome> = new Map();
  try {
    if (client && !onlyLooks) outcomes = await createObjects(objects, choices, decrypt, client, invocation);
    else showTable(objects, undefined, invocation);
  } catch (error) {
    terminal.fail(error);
  }
  return restoreDocument(runs, objects, outcomes, !onlyLooks && dryRunOf(flags) === 'none');
}

function listRuns(backups: Backups, dir: string, { flags, terminal }: Invocation): Report {
  const { namespace } = flags;
  const inScope = (object: { namespace: string }): boolean => namespace === undefined || object.namespace === namespace;
  const runs = backups.runs
    .map((run) => ({ ...run, objects: run.objects.filter(inScope) }))
    // What a damaged run deleted is not known.
    .filter(({ objects, problem }) => namespace === undefined || objects.length > 0 || problem !== undefined);
  const doubt = couldBeInSecrets(backups.unsearched);
  if (!terminal.wantsDocument) showRuns({ ...backups, runs }, dir, flags, terminal);
  if (doubt) terminal.warn(`${doubt}.`);
  return { items: runItems(runs) };
}

function isReady({ availability }: DeletedObject): boolean {
  return availability === 'ready';
}

async function objectsOf(
  { runs, takes }: Choice,
  decrypt: Decrypt | undefined,
  { terminal, signal }: Invocation,
): Promise<DeletedObject[]> {
  const all: DeletedObject[][] = [];
  for (const run of runs) {
    const { objects, problems } = await contentsOf(run, decrypt);
    signal.throwIfAborted();
    all.push(objects.filter(takes));
    if (problems.length > 0)
      terminal.fail(
        new Failure(
          `backup ${run.name}${inNamespace(run.namespace)}: ${someOf(problems, 3)}. Its undamaged objects can still be restored`,
        ),
      );
  }
  // A run that wrote to both stores has most objects twice.
  return [...groupBy(all.flat(), idOf).values()].flatMap(
    (copies) => copies.find(isReady) ?? copies.find(({ availability }) => availability !== 'not-saved') ?? copies,
  );
}

function checkNoneIsLacking(
  objects: readonly DeletedObject[],
  [run]: readonly Run[],
  { args, flags, operands }: Invocation,
): void {
  const place = inNamespace(flags.namespace);
  const absent = operands.objects.map(kindAndName).find((name) => !objects.some((each) => kindAndName(each) === name));
  if (absent)
    throw new Failure(`run ${run?.name} did not delete ${absent}${place}; leave out the run to search all of them`);
  if (objects.length === 0 && run && run.objects.length > 0)
    throw new Failure(
      `run ${run.name} deleted nothing${place}; leave out -n, or choose another run from: ${listCommand(args)}`,
    );
}

function showTable(
  objects: readonly DeletedObject[],
  outcomes: ReadonlyMap<string, RestoreOutcome> | undefined,
  { flags, terminal }: Invocation,
): void {
  if (!terminal.wantsDocument)
    terminal.results(restoreTable(objects, outcomes, !flags['no-headers'], terminal.screenWidth));
}

async function createObjects(
  objects: readonly DeletedObject[],
  choices: readonly Choice[],
  decrypt: Decrypt | undefined,
  client: Client,
  invocation: Invocation,
): Promise<ReadonlyMap<string, RestoreOutcome>> {
  const { args, flags, operands, terminal, signal } = invocation;
  const dryRun = dryRunOf(flags);
  const ready = objects.filter(isReady);
  const cautions = choices.flatMap(({ caution }) => caution ?? []);
  if (flags.yes || dryRun !== 'none' || ready.length === 0) {
    for (const caution of cautions) terminal.warn(`${caution}.`);
  } else {
    showTable(objects, undefined, invocation);
    const notes = cautions.map((caution) => `Warning: ${caution}.`);
    const plan = (): string[] => restoreTable(objects, undefined, true);
    if (!(await mayGoAhead(invocation, client, { question: restoreQuestion(ready), notes, plan }))) {
      terminal.summary('Nothing was restored.');
      return new Map();
    }
  }

  // Whoever asks for an object by name needs it, and unless a pod spec shows that, a later run would delete it again.
  const pinsByDefault = !args.given.has('pin') && operands.objects.length > 0 && dryRun === 'none';
  const inUse = pinsByDefault ? await namedByPodSpecs(namespacesOf(ready), client, invocation) : new Set();
  const pins = (object: DeletedObject): boolean => flags.pin || (pinsByDefault && !inUse.has(idOf(object)));
  const outcomes = await restoreObjects(dryRun === 'client' ? [] : ready, client, {
    decrypt,
    pins,
    dryRun: dryRun === 'server',
    signal,
    onProgress: (done) => terminal.progress(`Restored ${done} of ${ready.length}`),
  });
  showTable(objects, dryRun === 'none' ? outcomes : undefined, invocation);
  const wereNamed = operands.objects.length > 0;
  showRestored({ objects, outcomes, wereNamed, pins, dryRun }, client.target, terminal);
  return outcomes;
}

/** The ids of what the pod specs of these namespaces name, or none if they cannot be read. */
async function namedByPodSpecs(
  namespaces: string[],
  client: Client,
  { args, signal }: Invocation,
): Promise<Set<string>> {
  // To a scan that lists no ConfigMaps or Secrets, all that a pod spec names is missing.
  const scope = { ...scopeOf(args, namespaces), findsMissing: true };
  const scan = await scanCluster(client, scope, { sources: POD_SPEC_SOURCES, namespaces, signal }).catch(
    () => undefined,
  );
  return new Set(scan?.snapshot.references.keys());
}

async function printObjects(
  runs: readonly Run[],
  objects: readonly DeletedObject[],
  { args, terminal }: Invocation,
): Promise<Report> {
  const configMaps = objects.filter(({ kind }) => kind === 'ConfigMap');
  const manifests = new Map<string, JsonObject>();
  const unprinted = new Set(configMaps);
  for await (const [object, content] of savedContents(configMaps)) {
    unprinted.delete(object);
    if (terminal.wantsDocument) manifests.set(idOf(object), manifestOf(object, content));
    else terminal.results(['---', manifestText(manifestOf(object, content))]);
  }
  const secrets = objects.length - configMaps.length;
  if (secrets > 0) terminal.warn(`left out ${count(secrets, 'Secret')}, since --print never prints one.`);
  if (unprinted.size > 0)
    terminal.fail(
      new Failure(
        `cannot print ${someOf([...unprinted].map(kindAndName), 1)}: the backup has no usable copy; for other runs, see: ${listCommand(args)}`,
      ),
    );
  const { items, backup } = restoreDocument(runs, configMaps, new Map(), false);
  return { items: items.map((item) => ({ ...item, manifest: manifests.get(idOf(item)) })), backup };
}
