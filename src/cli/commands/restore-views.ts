// The two ways in which `restore` only looks: `--list` and `--print`.
import { objectIn } from '../../backup/contents.ts';
import { readRuns } from '../../backup/folder.ts';
import { newestFirst, readEntries, type Run } from '../../backup/reader.ts';
import type { Restorable } from '../../backup/restore.ts';
import { timeOfRun } from '../../backup/run-name.ts';
import { manifestOf } from '../../cluster/api/recreate.ts';
import { idOf, kindAndName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import { runItems, showRuns } from '../render/backups.ts';
import { manifestText, restoreDocument } from '../render/restored.ts';
import type { Places } from './find-backups.ts';
import type { Invocation, Report } from './invocation.ts';
import { isIn } from './restore-runs.ts';

export async function listRuns(places: Places, { flags, terminal }: Invocation): Promise<Report> {
  const { namespace, since = Infinity } = flags;
  const inFolder = readRuns(places.dir);
  const { runs: inCluster, unsearched } = await places.inCluster();
  const runs = newestFirst([...inFolder, ...inCluster])
    .filter(({ name }) => Date.now() - (timeOfRun(name) ?? 0) <= since)
    .map((run) => ({ ...run, objects: run.objects.filter((object) => isIn(namespace, object)) }))
    // What a damaged run deleted is not known.
    .filter(({ objects, problem }) => namespace === undefined || objects.length > 0 || problem !== undefined);
  if (!terminal.wantsDocument) showRuns(runs, places.dir, unsearched === undefined, flags, terminal);
  if (unsearched) terminal.warn(`${unsearched}.`);
  return { items: runItems(runs) };
}

export async function printObjects(
  runs: readonly Run[],
  objects: readonly Restorable[],
  { terminal }: Invocation,
): Promise<Report> {
  const configMaps = objects.filter(({ kind }) => kind === 'ConfigMap');
  const manifests = new Map<string, JsonObject>();
  const unprinted = new Map(configMaps.map((object) => [idOf(object), object]));
  for (const [run, group] of groupBy(configMaps, (object) => object.run)) {
    const ids = new Set(group.map(idOf));
    for await (const entry of readEntries(run)) {
      const saved = ids.has(idOf(entry)) && (await objectIn(run, entry, undefined));
      if (typeof saved !== 'object' || !unprinted.delete(idOf(entry))) continue;
      if (terminal.wantsDocument) manifests.set(idOf(entry), manifestOf(entry, saved));
      else terminal.results(['---', manifestText(manifestOf(entry, saved))]);
    }
  }

  const secrets = objects.length - configMaps.length;
  if (secrets > 0) terminal.warn(`left out ${count(secrets, 'Secret')}, since --print never prints one.`);
  if (unprinted.size > 0)
    terminal.fail(
      new Failure(
        `cannot print ${someOf([...unprinted.values()].map(kindAndName), 1)}: the backup has no usable copy; see kubectl cfg-gc restore --list for other runs`,
      ),
    );
  const { items, backup } = restoreDocument(runs, configMaps, new Map(), false);
  return { items: items.map((item) => ({ ...item, manifest: manifests.get(idOf(item)) })), backup };
}
