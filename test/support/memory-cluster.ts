// The whole plugin against a cluster and a clock in memory, with faults at named moments.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { onTestFinished } from 'vitest';
import { config, deployment, family, nameOf } from '../../harness/objects.ts';
import { refusal as errorFrom } from '../../src/cluster/http/request-error.ts';
import { REAL_PACE } from '../../src/sweep/cluster.ts';
import { Failure } from '../../src/util/failure.ts';
import { unlessAborted } from '../../src/util/waiting.ts';
import { FakeClock } from './fake-clock.ts';
import { NOW } from './in-memory.ts';
import { MemoryApi, refusal } from './memory-api.ts';
import { cfgGc } from './plugin.ts';

export { refusal };
export const KEY = await generateIdentity();
export const RECIPIENT = `--backup-recipient=${await identityToRecipient(KEY)}`;
export const deadWebhook = () => refusal(500, 'Internal error occurred: failed calling webhook "w": EOF');
export const DAY = 864e5;

/** What a request is for. */
function callOf({ method, pathname, kind, name, dryRun, body }) {
  if (kind === 'SelfSubjectAccessReview') return 'access';
  if (method === 'GET') return pathname === '/api' ? 'discover' : 'read';
  if (name?.startsWith('cfg-gc.backup.')) return 'backup';
  if (kind === 'Event') return 'event';
  if (method === 'DELETE') return dryRun ? 'tryDelete' : 'delete';
  if (method === 'POST') return dryRun ? 'tryCreate' : 'create';
  return body.metadata.annotations?.['cfg-gc/touched'] ? 'touch' : 'mark';
}

/** The call at whose first request each moment is, before the server acts on it. */
const MOMENTS = {
  'after the plan': 'access',
  'during the backup': 'backup',
  'at the first delete': 'delete',
  'at the first put-back': 'create',
  'at the first mark': 'mark',
};
type Moment = keyof typeof MOMENTS | 'after the first delete';

export class MemoryCluster extends MemoryApi {
  readonly clock: FakeClock;
  /** The requests that reached the server, with their times. */
  readonly calls: { call: string; kind?: string; namespace?: string; name?: string; at: number; bytes: number }[] = [];
  /** Runs before each request. It may take time, or change the cluster. */
  before = (_request): unknown => undefined;
  /** The answer to a request that the server does not carry out. */
  refuses = (_request): ReturnType<typeof refusal> | false | undefined => undefined;
  /** The server carries these requests out, and no answer arrives. */
  losesAnswer = (_request): boolean => false;
  isDown = () => false;
  /** Kinds whose list fails. */
  broken: string[] = [];
  /** Verbs that the user lacks. */
  forbidden: string[] = [];
  pace = { batchSize: REAL_PACE.batchSize, partBytes: REAL_PACE.partBytes };
  home = '';
  contextNamespace = 'shop';
  /** Of the run that is under way. */
  signal = () => {};
  kill = () => {};
  private readonly waiting = new Map<Moment, { act: () => unknown; done?: Promise<unknown> }[]>();

  constructor(objects: object[] = []) {
    const clock = new FakeClock();
    super(() => NOW + clock.now());
    this.clock = clock;
    this.apply(...objects);
    this.moveToNewHome();
  }

  /** As on a CI runner, which is thrown away after its job. */
  moveToNewHome() {
    const home = (this.home = mkdtempSync(join(tmpdir(), 'cfg-gc-home-')));
    onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  }

  /** Acts once, and holds the run's requests of that moment back until it is done. */
  at(moment: Moment, act: () => unknown) {
    this.waiting.set(moment, [...(this.waiting.get(moment) ?? []), { act }]);
  }

  after = (milliseconds: number, act: () => unknown) => void this.clock.sleep(milliseconds).then(act);
  count = (call: string) => this.calls.filter((each) => each.call === call).length;
  timeOf = (call: string, object) =>
    this.calls.findLast((each) => each.call === call && each.name === nameOf(object))?.at ?? NaN;
  /** What changed the cluster. */
  writes = () =>
    this.calls.filter(({ call }) => !['read', 'discover', 'access', 'tryDelete', 'tryCreate'].includes(call));

  /** A real run in all namespaces, unless the flags say otherwise. */
  run(...flags: string[]) {
    const isPlaced = flags.some((flag) => /^(-n|--declared|--plan)/.test(flag));
    return this.report(...(isPlaced ? [] : ['-A']), '--yes', ...flags);
  }

  /** Any command's document. `names` gives the objects with an outcome. */
  async report(...args: string[]) {
    const { code, stdout, stderr } = await cfgGc([...args, '-o', 'json'], { cluster: this });
    const document = code === 137 ? { items: [], errors: [] } : JSON.parse(stdout);
    const itemOf = ({ kind, metadata }) =>
      document.items.find(
        (item) => item.kind === kind && item.namespace === metadata.namespace && item.name === metadata.name,
      );
    return {
      ...document,
      code,
      stderr,
      errors: document.errors.map(({ message }) => message),
      itemOf,
      names: (outcome: string) =>
        document.items.flatMap((item) => (item.outcome === outcome ? [item.name] : [])).sort(),
    };
  }

  /** Runs a command that the plugin printed, as it is. */
  runPrinted(text: string, ...more: string[]) {
    const [, command] = /kubectl cfg-gc (.*)/.exec(text);
    return this.report(...command.split(' '), ...more);
  }

  /** For `cfgGc`. After a kill, nothing that the run waits for ever comes. */
  host(stop: AbortController, args: string[], start) {
    process.env.XDG_STATE_HOME = this.home;
    let isKilled = false;
    const unlessKilled = (value) => (isKilled ? new Promise(() => {}) : value);
    const killed = new Promise((resolve) => (this.kill = () => ((isKilled = true), resolve(137))));
    this.signal = () => stop.abort(new Failure('stopped'));

    const send = async (request, read) => {
      const { status, body } = await unlessKilled(await this.handle(request, () => isKilled));
      const text = JSON.stringify(body);
      if (status >= 300) throw errorFrom(request.path, status, {}, text);
      return read([Buffer.from(text)]);
    };
    const startedAt = this.now();
    const client = {
      target: { context: 'memory', namespace: this.contextNamespace, server: new URL('https://memory.example') },
      send,
      json: (request) => send(request, ([bytes]) => JSON.parse(bytes.toString())),
      now: this.now,
      startedAt: () => startedAt,
      identity: async () => ({ server: 'https://memory.example', caSha256: '' }),
      close() {},
    };
    const clock = { now: this.clock.now, sleep: (time, signal) => this.clock.sleep(time, signal).then(unlessKilled) };
    const running = start({ connect: () => client, pace: { clock, ...this.pace } });
    return this.clock.run(Promise.race([running, killed]), { waitsForCrypto: args.includes(RECIPIENT) });
  }

  private async handle(sent, isKilled: () => boolean) {
    const { signal } = sent;
    signal?.throwIfAborted();
    this.clock.hold();
    const parsed = this.parse(sent);
    const request = { ...parsed, call: callOf(parsed) };
    const { call, method, kind, namespace, name, body } = request;
    const hooks = (async () => {
      if (isKilled()) return;
      await this.reach(Object.keys(MOMENTS).find((moment) => MOMENTS[moment] === call));
      await this.before(request);
    })();
    // A read ends with its signal, and a write that was sent is waited for.
    await (method === 'GET' && signal ? unlessAborted(hooks, signal) : hooks);
    if (isKilled()) return refusal(503);
    // A request that fails has taken the time of its retries.
    if (this.isDown()) return this.clock.sleep(1500, signal).then(() => refusal(503));

    const verb = body?.spec?.resourceAttributes?.verb;
    const answer =
      this.refuses(request) ||
      (call === 'read' && this.broken.includes(kind) && refusal(500)) ||
      (call === 'access' && { status: 201, body: { kind, status: { allowed: !this.forbidden.includes(verb) } } }) ||
      this.answer(request);
    this.calls.push({ call, kind, namespace, name, at: this.clock.now(), bytes: JSON.stringify(answer.body).length });
    if (call === 'delete') await this.reach('after the first delete');
    return this.losesAnswer(request) ? refusal(503) : answer;
  }

  private async reach(moment?: Moment) {
    for (const each of this.waiting.get(moment) ?? []) await (each.done ??= Promise.resolve(each.act()));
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
