import { contentsOf } from '../../backup/contents.ts';
import { decryptionWith, type Decrypt } from '../../backup/encryption.ts';
import { readRuns } from '../../backup/reader.ts';
import { restoreObjects, type Restorable, type RestoreOutcome } from '../../backup/restore.ts';
import { Client } from '../../cluster/http/client.ts';
import { kindAndName } from '../../model/names.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import { backupDirOf, dryRunOf } from '../flags/options.ts';
import { inNamespace, runItem, showRuns } from '../render/backups.ts';
import { restoreDocument, restoreQuestion, restoreTable, showRestored } from '../render/restored.ts';
import { mayGoAhead, type Invocation, type Report } from './invocation.ts';
import { isIn, sourcesFor, type Source } from './restore-runs.ts';

/** Find the runs, show their objects, ask, create, report. */
export async function restore(invocation: Invocation): Promise<Report> {
  const { flags, operands, client, host, terminal, signal } = invocation;
  const backupDir = backupDirOf(flags, host.platform);
  if (flags.list && operands.run === undefined) return listRuns(backupDir, invocation);

  const sources = await sourcesFor(backupDir, invocation);
  const decrypt = flags.identity === undefined ? undefined : await decryptionWith(flags.identity);
  const objects = (await Promise.all(sources.map((source) => objectsOf(source, decrypt, invocation)))).flat();
  if (!terminal.wantsDocument) terminal.results(restoreTable(objects, !flags['no-headers'], terminal.screenWidth));

  let outcomes: ReadonlyMap<string, RestoreOutcome> = new Map();
  try {
    if (client && (await confirm(sources, objects, client, invocation))) {
      const ready = dryRunOf(flags) === 'client' ? [] : objects.filter(isReady);
      outcomes = await restoreObjects(ready, client, {
        decrypt,
        pin: flags.pin,
        dryRun: dryRunOf(flags) === 'server',
        signal,
        onProgress: (done) => terminal.progress(`Restored ${done} of ${ready.length}`),
      });
      showRestored({ objects, outcomes, wereNamed: operands.objects.length > 0 }, client.target, flags, terminal);
    } else if (client) terminal.summary('Nothing was restored.');
  } catch (error) {
    terminal.fail(error);
  }
  return restoreDocument(
    sources.map(({ run }) => run),
    objects,
    outcomes,
    client !== undefined && dryRunOf(flags) === 'none',
  );
}

function isReady({ availability }: Restorable): boolean {
  return availability === 'ready';
}

function listRuns(backupDir: string, { flags, terminal }: Invocation): Report {
  const { namespace } = flags;
  const runs = readRuns(backupDir)
    .map((run) => ({ ...run, objects: run.objects.filter((object) => isIn(namespace, object)) }))
    // What a damaged run deleted is not known.
    .filter(({ objects, problem }) => namespace === undefined || objects.length > 0 || problem !== undefined);
  if (!terminal.wantsDocument) showRuns(runs, backupDir, flags, terminal);
  return { items: runs.map(runItem) };
}

async function objectsOf(
  { run, names }: Source,
  decrypt: Decrypt | undefined,
  { flags: { namespace }, terminal }: Invocation,
): Promise<Restorable[]> {
  const { objects, problems } = await contentsOf(run, decrypt);
  if (problems.length > 0)
    terminal.fail(
      new Failure(`backup ${run.name}: ${someOf(problems, 3)}. Its undamaged objects can still be restored`),
    );

  const wanted = new Set(names.map(kindAndName));
  const selected = objects.filter(
    (object) => isIn(namespace, object) && (wanted.size === 0 || wanted.has(kindAndName(object))),
  );
  const absent = [...wanted].find((name) => !selected.some((object) => kindAndName(object) === name));
  if (absent)
    throw new Failure(
      `run ${run.name} did not delete ${absent}${inNamespace(namespace)}; leave out the run to search all of them`,
    );
  if (selected.length === 0 && objects.length > 0)
    throw new Failure(
      `run ${run.name} deleted nothing${inNamespace(namespace)}; leave out -n, or choose another run from --list`,
    );
  return selected.map((object) => ({ ...object, run }));
}

async function confirm(
  sources: readonly Source[],
  objects: readonly Restorable[],
  client: Client,
  invocation: Invocation,
): Promise<boolean> {
  const { flags, terminal } = invocation;
  const cautions = sources.flatMap(({ caution }) => caution ?? []);
  const ready = objects.filter(isReady);
  const asksNobody = flags.yes || dryRunOf(flags) !== 'none' || ready.length === 0;
  if (asksNobody) {
    for (const caution of cautions) terminal.warn(`${caution}.`);
    return true;
  }
  return mayGoAhead(invocation, client, {
    question: restoreQuestion(ready),
    notes: cautions.map((caution) => `Warning: ${caution}.`),
    plan: () => restoreTable(objects, true),
  });
}
