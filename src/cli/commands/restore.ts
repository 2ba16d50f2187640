import pMap from 'p-map';
import { contentsOf } from '../../backup/contents.ts';
import { decryptionWith, type Decrypt } from '../../backup/encryption.ts';
import type { Run } from '../../backup/reader.ts';
import { restoreObjects, type Restorable, type RestoreOutcome } from '../../backup/restore.ts';
import { Client } from '../../cluster/http/client.ts';
import { idOf, kindAndName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import { dryRunOf } from '../flags/options.ts';
import { inNamespace, placeOfRun } from '../render/backups.ts';
import { restoreDocument, restoreQuestion, restoreTable, showRestored } from '../render/restored.ts';
import { withPlaces, type Places } from './find-backups.ts';
import { mayGoAhead, type Invocation, type Report } from './invocation.ts';
import { isIn, sourcesFor, type Source } from './restore-runs.ts';
import { listRuns, printObjects } from './restore-views.ts';

export function restore(invocation: Invocation): Promise<Report> {
  const { flags, operands } = invocation;
  if (flags.since !== undefined && operands.run !== undefined)
    throw new Failure('--since chooses among the runs; leave out --since, or the run');
  if (flags.print && operands.objects.some(({ kind }) => kind === 'Secret'))
    throw new Failure('--print never prints a Secret; restore it, and read it with kubectl');
  return withPlaces(invocation, (places) =>
    flags.list && operands.run === undefined ? listRuns(places, invocation) : restoreFrom(places, invocation),
  );
}

/** Find the runs, show their objects, ask, create, report. */
async function restoreFrom(places: Places, invocation: Invocation): Promise<Report> {
  const { flags, operands, client, terminal, signal } = invocation;
  const sources = await sourcesFor(places, invocation);
  const runs = sources.flatMap((source) => source.runs);
  const decrypt = flags.identity === undefined ? undefined : await decryptionWith(flags.identity);
  const objects = (await pMap(sources, (source) => objectsOf(source, decrypt, invocation), { concurrency: 1 })).flat();
  if (flags.print) return printObjects(runs, objects, invocation);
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
  return restoreDocument(runs, objects, outcomes, client !== undefined && dryRunOf(flags) === 'none');
}

function isReady({ availability }: Restorable): boolean {
  return availability === 'ready';
}

async function objectsOf(
  { runs, names }: Source,
  decrypt: Decrypt | undefined,
  { flags: { namespace }, terminal, signal }: Invocation,
): Promise<Restorable[]> {
  const read = async (run: Run): Promise<Restorable[]> => {
    const { objects, problems } = await contentsOf(run, decrypt);
    signal.throwIfAborted();
    if (problems.length > 0)
      terminal.fail(
        new Failure(
          `backup ${run.name}${placeOfRun(run)}: ${someOf(problems, 3)}. Its undamaged objects can still be restored`,
        ),
      );
    return objects.map((object) => ({ ...object, run }));
  };
  // A run that wrote to both stores has most objects twice.
  const objects = [...groupBy((await pMap(runs, read, { concurrency: 2 })).flat(), idOf).values()].flatMap(
    (copies) => copies.find(isReady) ?? copies.find(({ availability }) => availability !== 'not-saved') ?? copies,
  );

  const wanted = new Set(names.map(kindAndName));
  const selected = objects.filter(
    (object) => isIn(namespace, object) && (wanted.size === 0 || wanted.has(kindAndName(object))),
  );
  const absent = [...wanted].find((name) => !selected.some((object) => kindAndName(object) === name));
  if (absent)
    throw new Failure(
      `run ${runs[0]?.name} did not delete ${absent}${inNamespace(namespace)}; leave out the run to search all of them`,
    );
  if (selected.length === 0 && objects.length > 0)
    throw new Failure(
      `run ${runs[0]?.name} deleted nothing${inNamespace(namespace)}; leave out -n, or choose another run from --list`,
    );
  return selected;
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
