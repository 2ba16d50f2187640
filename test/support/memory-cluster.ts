// A cluster, a backup and a clock in memory, for the sweep. It reads through the real snapshot builder.
import { config, deployment, family, nameOf } from '../../harness/objects.ts';
import type { Connection } from '../../src/cli/commands/ports.ts';
import { markOf } from '../../src/cluster/api/marks.ts';
import { configKindOf, groupKindOf, idOf, qualifiedKind } from '../../src/model/names.ts';
import type { Outcome } from '../../src/model/outcome.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { configReader, generatedIn, searcherFor } from '../../src/scan/snapshot-builder.ts';
import { buildSnapshot } from '../../src/scan/snapshot.ts';
import { BATCH_SIZE, type Backup, type Cluster, type Refusal, type Unsaved } from '../../src/sweep/ports.ts';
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
  /** The outcome of a request that does not go through. */
  answersDelete = (_object, _dryRun?: boolean): Outcome | undefined => undefined;
  answersMark = (_object): Outcome | undefined => undefined;
  answersCommit = (_namespace: string): Unsaved | undefined => undefined;
  /** How many objects each round was to take. */
  readonly taken: number[] = [];
  /** The ids that the last backup counts as deleted, and those that are in doubt. */
  listed = new Set<string>();
  inDoubt: readonly string[] = [];
  /** How many Secrets a namespace may have. */
  quota = Infinity;
  /** The size that each object is said to have, so that a test need not really hold it. */
  claimedBytes?: number;
  batchSize = BATCH_SIZE;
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

  /** A real run of the sweep alone. `names` gives the objects with an outcome. */
  async run(...argv: string[]) {
    const { flags, scope, selection, policy } = optionsOf(argv);
    const first = this.readFirst(scope);
    const plan = makePlan(first, selection, policy);
    const sweep = {
      cluster: this.port(scope, [...first.generated.values()]),
      backup: flags['no-backup'] ? undefined : this.backup(flags['backup-recipient'].length > 0),
      clock: this.clock,
      policy,
      settle: flags.settle,
      batchSize: this.batchSize,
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

  /** For the whole prune command. */
  connect = (flags): Connection => ({
    target: { context: 'memory', namespace: 'shop', server: new URL('https://memory.example') },
    clock: this.clock,
    read: async ({ scope }) => ({ scan: { snapshot: this.readFirst(scope), scope } }),
    clusterFor: ({ scope, snapshot }) => this.port(scope, [...snapshot.generated.values()]),
    newBackup: (encrypt) => (flags['no-backup'] ? undefined : this.backup(encrypt !== undefined)),
    removeOldBackups: async () => void (await this.enter('retention')),
    recordPruned: async ({ subject }) => void (await this.enter('event', subject.name)),
    close() {},
  });

  private readFirst(scope) {
    const first = this.read(scope, [...this.objects.values()], []);
    for (const object of first.generated.values()) object.totalBytes = this.claimedBytes ?? object.totalBytes;
    return first;
  }

  private read(scope, objects, alsoSearched) {
    const readConfig = configReader(scope);
    const configs = objects
      .filter((each) => configKindOf(groupKindOf(each)))
      .map((each) => readConfig(each.kind, each));
    const [generated, present] = [generatedIn(configs), new Set<string>(configs.map(({ id }) => id))];
    const { search, searchConfig, declared } = searcherFor(
      [...generated, ...alsoSearched.filter(({ id }) => !present.has(id))],
      present,
      new Map(),
      scope,
    );
    const searched = [
      ...declared,
      ...configs.flatMap((each) => searchConfig(each) ?? []),
      ...objects.flatMap((each) => (configKindOf(groupKindOf(each)) ? [] : (search(groupKindOf(each), each) ?? []))),
    ];
    const kindsRead = new Map(objects.map((each) => [qualifiedKind(groupKindOf(each)), 'all' as const]));
    return buildSnapshot({ now: NOW + this.clock.now(), generated, present, searched, kindsRead, unchecked: [] });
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
    const handOver = async ({ objects, take }) => {
      for (const object of objects) if (this.objects.has(object.id)) await take(object, this.objects.get(object.id));
    };
    return {
      readAll: async (signal, taking) => {
        signal.throwIfAborted();
        const result = await reading('readAll', signal, () => true);
        if (taking) this.taken.push(taking.objects.length);
        if (taking && !result.isOutage) await handOver(taking);
        return result;
      },
      readWorkloads: (namespaces, signal) =>
        reading(
          'readWorkloads',
          signal,
          ({ kind, metadata }) =>
            (WORKLOAD_KINDS.includes(kind) && namespaces.includes(metadata.namespace)) ||
            (scope.watchesDeployers && ['Application', 'Kustomization'].includes(kind)),
        ),
      fetch: async (taking) => {
        if (taking.objects.length > 0) await this.enter('fetch');
        await handOver(taking);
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
        const conflict = this.answersMark(object) ?? current(object);
        if (!conflict) this.apply({ ...this.objects.get(object.id), metadata: { ...metadata, annotations } });
        return conflict ?? { code: markOf({ annotations }) ? 'marked' : 'unmarked' };
      },
      delete: async (object, { dryRun, signal }) => {
        signal?.throwIfAborted();
        if (!(await this.enter(dryRun ? 'tryDelete' : 'delete', object.name))) return { code: 'unknown', error: '503' };
        const outcome = this.answersDelete(object, dryRun) ?? current(object) ?? { code: 'deleted' };
        if (outcome.code === 'deleted' && !dryRun) this.objects.delete(object.id);
        return outcome;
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
    const added: string[] = [];
    this.listed = new Set();
    return {
      run: 'run',
      folder: 'folder',
      saves: (kind) => kind === 'ConfigMap' || encrypts,
      readsBack: (kind) => kind === 'ConfigMap',
      add: async (object, json) => {
        added.push(idOf(object));
        if (json) this.saved.set(idOf(object), JSON.parse(json.toString()));
      },
      read: (object) => (object.kind === 'ConfigMap' ? this.saved.get(idOf(object)) : undefined),
      commit: async (namespace) => {
        await this.enter('commit');
        for (const id of added) if (id.startsWith(`${namespace}/`)) this.listed.add(id);
        return this.answersCommit(namespace);
      },
      finish: async ({ notDeleted, inDoubt }) => {
        for (const id of notDeleted) this.listed.delete(id);
        this.inDoubt = inDoubt;
      },
      discard: async () => {
        this.saved.clear();
        this.listed.clear();
      },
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
