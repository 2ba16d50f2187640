import { decryptionWith, type Decrypt } from '../../backup/encryption.ts';
import { contentsOf, isReady, type DeletedObject, type Run } from '../../backup/reader.ts';
import { deletedAndNamedBy, restoreObjects, savedContents, type Restored } from '../../backup/restore.ts';
import { manifestOf } from '../../cluster/api/recreate.ts';
import type { Client } from '../../cluster/http/client.ts';
import { idOf, kindAndName, namesOf, namespacesOf } from '../../model/names.ts';
import { scanCluster } from '../../scan/cluster-scan.ts';
import { POD_SPEC_SOURCES } from '../../scan/sources.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { count, someOf } from '../../util/text.ts';
import { commandIn } from '../flags/command-line.ts';
import { ask, searchBackups, type Invocation, type Report } from '../invocation.ts';
import { chooseRuns, type Choice } from './choose-runs.ts';
import { couldBeInSecrets, inNamespace, listCommand, listRuns } from './list.ts';
import { manifestText, restoreDocument, restoreQuestion, restoreTable, showRestored } from './render.ts';

/** Find the runs, show their objects, ask, create, report. */
export async function restore(invocation: Invocation): Promise<Report> {
  const { flags, given, operands, dryRun, backup, client, terminal, signal } = invocation;
  const { namespace, since } = flags;
  if (since !== undefined && operands.run !== undefined)
    throw new Failure('--since chooses among the runs; leave out --since, or the run');
  if (flags.print && operands.objects.some(({ kind }) => kind === 'Secret'))
    throw new Failure('--print never prints a Secret; restore it, and read it with kubectl');

  const backups = await searchBackups({ namespaces: namespace ? [namespace] : 'all', since }, invocation);
  if (!client) backups.unsearched.set(undefined, 'no usable kubeconfig was found');
  if (flags.list && operands.run === undefined) return listRuns(backups, invocation);

  const onlyLooks = flags.list || flags.print;
  const choosing = { given, namespace, names: operands.objects, onlyLooks, backups, dir: backup.dir, client, signal };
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
  if (!client || onlyLooks) {
    terminal.results(restoreTable(objects, undefined, terminal));
    return restoreDocument(runs, objects, undefined, false);
  }
  const cautions = choices.flatMap(({ caution }) => caution ?? []);
  const outcomes = await createObjects(objects, cautions, decrypt, { ...invocation, client }).catch(terminal.fail);
  const named = outcomes && operands.objects.length > 0 ? await deletedAndNamedBy(objects, backups.runs, decrypt) : [];
  for (const [place, some] of groupBy(named, (object) => object.namespace)) {
    const command = commandIn(place, given, 'restore', some.map(kindAndName));
    terminal.warn(
      `the saved copy names ${namesOf(some, 3)}, which was deleted too. If that is missing, run: ${command}`,
    );
  }
  return restoreDocument(runs, objects, outcomes, dryRun === 'none');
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
    const damage = `backup ${run.name}${inNamespace(run.namespace)}: ${someOf(problems, 3)}`;
    if (problems.length > 0) terminal.fail(new Failure(`${damage}. Its undamaged objects can still be restored`));
  }
  // A run that wrote to both stores has most objects twice.
  return [...groupBy(all.flat(), idOf).values()].flatMap(
    (copies) => copies.find(isReady) ?? copies.find(({ availability }) => availability !== 'not-saved') ?? copies,
  );
}

function checkNoneIsLacking(objects: DeletedObject[], [run]: Run[], { given, flags, operands }: Invocation): void {
  const place = inNamespace(flags.namespace);
  const absent = operands.objects.map(kindAndName).find((name) => !objects.some((each) => kindAndName(each) === name));
  if (absent)
    throw new Failure(`run ${run?.name} did not delete ${absent}${place}; leave out the run to search all of them`);
  const wayOut = `leave out -n, or choose another run from: ${listCommand(given)}`;
  if (objects.length === 0 && run?.objects.length)
    throw new Failure(`run ${run.name} deleted nothing${place}; ${wayOut}`);
}

async function createObjects(
  objects: readonly DeletedObject[],
  cautions: readonly string[],
  decrypt: Decrypt | undefined,
  invocation: Invocation & { client: Client },
): Promise<Restored | undefined> {
  const { flags, given, operands, dryRun, client, terminal, signal } = invocation;
  const ready = objects.filter(isReady);
  if (flags.yes || dryRun !== 'none' || ready.length === 0) {
    for (const caution of cautions) terminal.warn(`${caution}.`);
  } else {
    const table = restoreTable(objects, undefined, terminal);
    terminal.results(table);
    const question = [...cautions.map((caution) => `Warning: ${caution}.`), restoreQuestion(ready)];
    if (!(await ask(terminal, client, question, () => table))) {
      terminal.summary('Nothing was restored.');
      return undefined;
    }
  }

  // Whoever asks for an object by name needs it, and unless a pod spec shows that, a later run would delete it again.
  const wereNamed = operands.objects.length > 0;
  const pinsByDefault = !given.has('pin') && wereNamed && dryRun === 'none';
  const inUse = pinsByDefault ? await namedByPodSpecs(namespacesOf(ready), client, invocation) : new Set();
  const pins = (object: DeletedObject): boolean => flags.pin || (pinsByDefault && !inUse.has(idOf(object)));
  const onProgress = (done: number): void => terminal.progress(`Restored ${done} of ${ready.length}`);
  const options = { decrypt, pins, dryRun: dryRun === 'server', signal, onProgress };
  const outcomes = await restoreObjects(dryRun === 'client' ? [] : ready, client, options);
  terminal.results(restoreTable(objects, outcomes, terminal, dryRun !== 'none'));
  showRestored({ objects, outcomes, wereNamed, pins, dryRun }, client.target, terminal);
  return outcomes;
}

/** The ids of what the pod specs of these namespaces name, or none if they cannot be read. */
async function namedByPodSpecs(namespaces: string[], client: Client, invocation: Invocation): Promise<Set<string>> {
  // To a scan that lists no ConfigMaps or Secrets, all that a pod spec names is missing.
  const scope = { ...invocation.scope, namespaces, findsMissing: true };
  const request = { sources: POD_SPEC_SOURCES, namespaces, signal: invocation.signal };
  const scan = await scanCluster(client, scope, request).catch(() => undefined);
  return new Set(scan?.snapshot.references.keys());
}

async function printObjects(runs: Run[], objects: DeletedObject[], { given, terminal }: Invocation): Promise<Report> {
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
  const cause = `the backup has no usable copy; for other runs, see: ${listCommand(given)}`;
  if (unprinted.size > 0) terminal.fail(new Failure(`cannot print ${namesOf([...unprinted], 1)}: ${cause}`));
  const printed = configMaps.map((object) => ({ ...object, manifest: manifests.get(idOf(object)) }));
  return restoreDocument(runs, printed, undefined, false);
}
