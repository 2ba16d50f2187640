// A cluster, a backup and a clock in memory, for the sweep. It reads through the real snapshot builder.
import { config, deployment, family, nameOf } from '../../harness/objects.ts';
import { markOf } from '../../src/cluster/api/marks.ts';
import { configKindOf, groupKindOf, idOf } from '../../src/model/names.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { buildSnapshot, configReader, generatedIn, searcherFor } from '../../src/scan/snapshot-builder.ts';
import type { Backup, Cluster, Refusal } from '../../src/sweep/ports.ts';
import { runSweep } from '../../src/sweep/sweep.ts';
import { FakeClock } from './fake-clock.ts';
import { NOW, optionsOf } from './in-memory.ts';

const keyOf = (object) => idOf({ ...groupKindOf(object), namespace: '', ...object.metadata });
const WORKLOAD_KINDS = ['Deployment', 'ReplicaSet', 'Pod'];

export class MemoryCluster {
  readonly clock = new FakeClock();
  readonly stop = new AbortController();
  readonly objects = new Map();
  readonly saved = new Map();
  /** Each call, with its time. */
  readonly calls: { call: string; name?: string; at: number }[] = [];
  /** Runs before each call. `round` is 1 for the first call of that kind. It may take time, or change the cluster. */
  before = (_call: string, _round: number, _name?: string): unknown => undefined;
  isDown = () => false;
  /** Kinds whose list fails. */
  broken: string[] = [];
  forbidden: string[] = [];
  refuses = (_object): Refusal | undefined => undefined;
  /** How many Secrets a namespace may have. */
  quota = Infinity;
  /** The size that each object is said to have, so that a test need not really hold it. */
  claimedBytes?: number;
  private version = 0;
  private readonly rounds = new Map<string, number>();

  constructor(objects: object[] = []) {
    this.apply(...objects);
  }

  apply(...objects) {
    for (const object of objects) {
      const version = String(++this.version);
      const born = { uid: version, creationTimestamp: new Date(NOW - 864e7 + this.version * 1000).toISOString() };
      const { uid, creationTimestamp } = this.objects.get(keyOf(object))?.metadata ?? born;
      this.objects.set(keyOf(object), {
        ...object,
        metadata: { creationTimestamp, ...object.metadata, uid, resourceVersion: version },
      });
    }
  }

  has = (object) => this.objects.has(keyOf(object));
  get = (object) => this.objects.get(keyOf(object));
  remove = (object) => this.objects.delete(keyOf(object));
  count = (call: string) => this.calls.filter((each) => each.call === call).length;
  timeOf = (call: string, object) =>
    this.calls.findLast((each) => each.call === call && each.name === nameOf(object))?.at ?? NaN;

  /** A whole real run. `names` gives the objects with an outcome. */
  async run(...argv: string[]) {
    const { flags, scope, selection, policy } = optionsOf(argv);
    const first = this.read(scope, [...this.objects.values()], []);
    for (const object of first.generated.values()) object.totalBytes = this.claimedBytes ?? object.totalBytes;
    const plan = makePlan(first, selection, policy);
    const backup = flags['no-backup'] ? undefined : this.backup(flags['backup-recipient'].length > 0);
    const cluster = this.port(scope, [...first.generated.values()]);
    const sweep = {
      cluster,
      backup,
      clock: this.clock,
      policy,
      settle: flags.settle,
      signal: this.stop.signal,
      onProgress() {},
    };
    const result = await this.clock.run(runSweep(plan, sweep));
    const names = (code: string) =>
      [...result.outcomes]
        .filter(([, outcome]) => outcome.code === code)
        .map(([id]) => id.split('/')[2])
        .sort();
    return {
      ...result,
      plan,
      names,
      errors: result.errors.map(String),
      outcomeOf: (object) => result.outcomes.get(keyOf(object)),
    };
  }

  private read(scope, objects, alsoSearched) {
    const readConfig = configReader(scope);
    const configs = objects
      .filter((each) => configKindOf(groupKindOf(each)))
      .map((each) => readConfig(each.kind, each));
    const [generated, present] = [generatedIn(configs), new Set<string>(configs.map(({ id }) => id))];
    const { search } = searcherFor(
      [...generated, ...alsoSearched.filter(({ id }) => !present.has(id))],
      present,
      new Map(),
      scope,
    );
    const searched = objects.flatMap((each) => search(groupKindOf(each), each) ?? []);
    return buildSnapshot({ now: NOW + this.clock.now(), generated, present, searched, unchecked: [] });
  }

  /** False while the server is down. A request that fails has taken the time of its retries. */
  private async enter(call: string, name?: string, signal?: AbortSignal) {
    this.rounds.set(call, (this.rounds.get(call) ?? 0) + 1);
    await this.before(call, this.rounds.get(call) ?? 0, name);
    if (signal?.aborted) return false;
    if (this.isDown()) return this.clock.sleep(1500, signal).then(() => false);
    return this.calls.push({ call, name, at: this.clock.now() }) > 0;
  }

  private secretsIn(namespace: string) {
    return [...this.objects.keys()].filter((id) => id.startsWith(`${namespace}/Secret/`)).length;
  }

  private port(scope, known): Cluster {
    const reading = async (call: string, signal: AbortSignal, wanted) => {
      const isUp = await this.enter(call, undefined, signal);
      const readable = isUp
        ? [...this.objects.values()].filter((each) => wanted(each) && !this.broken.includes(each.kind))
        : [];
      const failed = isUp
        ? this.broken.filter((kind) => call === 'readAll' || WORKLOAD_KINDS.includes(kind))
        : ['anything'];
      return {
        snapshot: this.read(scope, readable, known),
        failures: failed.map((kind) => new Error(`cannot list ${kind}`)),
        isOutage: !isUp,
      };
    };
    const current = ({ id, uid, resourceVersion }) => {
      const { metadata } = this.objects.get(id) ?? {};
      if (!metadata) return { code: 'gone' } as const;
      return metadata.uid === uid && metadata.resourceVersion === resourceVersion
        ? undefined
        : ({ code: 'skipped', why: 'changed' } as const);
    };
    return {
      readAll: async (signal) => (signal.throwIfAborted(), reading('readAll', signal, () => true)),
      readWorkloads: (namespaces, signal) =>
        reading(
          'readWorkloads',
          signal,
          ({ kind, metadata }) => WORKLOAD_KINDS.includes(kind) && namespaces.includes(metadata.namespace),
        ),
      fetch: async (objects, take) => {
        if (objects.length > 0) await this.enter('fetch', String(objects.length));
        for (const object of objects) if (this.objects.has(object.id)) await take(object, this.objects.get(object.id));
      },
      findForbidden: async (verb, _kind, [namespace]) => (
        await this.enter('access'),
        this.forbidden.includes(verb) ? namespace : undefined
      ),
      quotaShortage: async () => 0,
      changeMark: async ({ object, change }, metadata) => {
        await this.enter('mark', object.name);
        const annotations =
          change === 'mark' ? { 'cfg-gc/unused-since': new Date(NOW + this.clock.now()).toISOString() } : {};
        const conflict = current(object);
        if (!conflict) this.apply({ ...this.objects.get(object.id), metadata: { ...metadata, annotations } });
        return conflict ?? { code: markOf({ annotations }) ? 'marked' : 'unmarked' };
      },
      delete: async (object, signal) => {
        signal.throwIfAborted();
        if (!(await this.enter('delete', object.name))) return { code: 'unknown', error: '503' };
        return current(object) ?? (this.objects.delete(object.id), { code: 'deleted' });
      },
      recreate: async ({ kind, namespace, name }, whole, { dryRun, signal }) => {
        if (!(await this.enter(dryRun ? 'try' : 'create', name, signal))) return { by: 'outage', error: '503' };
        const shortage = kind === 'Secret' && this.quota < Infinity ? this.secretsIn(namespace) + 1 - this.quota : 0;
        const refusal =
          this.refuses(whole) ?? (shortage > 0 ? ({ by: 'quota', shortage, error: '403' } as const) : undefined);
        if (refusal || this.has(whole)) return refusal ?? { created: false };
        if (!dryRun) this.apply(whole);
        return { created: true };
      },
    };
  }

  private backup(encrypts: boolean): Backup {
    return {
      run: 'run',
      folder: 'folder',
      saves: (kind) => kind === 'ConfigMap' || encrypts,
      readsBack: (kind) => kind === 'ConfigMap',
      add: async (object, whole) => void this.saved.set(idOf(object), whole),
      read: (object) => (object.kind === 'ConfigMap' ? this.saved.get(idOf(object)) : undefined),
      commit: async () => void (await this.enter('commit')),
      finish() {},
      discard: () => this.saved.clear(),
    };
  }
}

/** A family whose newest member a Deployment with limit 0 uses. All the others are unused. */
export function clusterWithGarbage(kind = 'Secret', size = 4, namespace = 'shop') {
  const members = family(kind, namespace, 'app', size);
  const cluster = new MemoryCluster([...members, deployment(namespace, 'web', members.slice(-1))]);
  const revertTo = (...uses) => cluster.apply(deployment(namespace, 'web', uses));
  const mention = (from, to) => cluster.apply(config(kind, namespace, nameOf(from), { value: nameOf(to) }));
  return { cluster, garbage: members.slice(0, -1), oldest: members[0], newest: members.at(-1), revertTo, mention };
}
