// As much of an API server as a run uses, on objects in memory: discovery, lists, writes, and quotas on Secrets.
import { pluralOf } from '../../harness/api.js';
import { groupKindOf, idOf } from '../../src/model/names.ts';
import { REQUIRED_SOURCES } from '../../src/scan/sources.ts';

export const keyOf = (object) =>
  idOf({ ...groupKindOf(object), ...object.metadata, namespace: object.metadata.namespace ?? '' });

const ALWAYS_INSTALLED = [
  ...REQUIRED_SOURCES.map(({ group, kind }) => [group ? `${group}/v1` : 'v1', kind, true]),
  ...['Secret', 'ResourceQuota', 'Event'].map((kind) => ['v1', kind, true]),
  ['v1', 'Namespace', false],
  ['example.com/v1', 'Widget', true],
].map(([apiVersion, kind, namespaced]) => ({ apiVersion, kind, namespaced }));

export const refusal = (code: number, message = 'injected', reason = '') => ({
  status: code,
  body: { kind: 'Status', status: 'Failure', code, reason, message },
});

function merged(target, patch) {
  if (typeof patch !== 'object' || patch === null || Array.isArray(patch)) return patch;
  const entries = Object.entries({ ...target, ...patch }).filter(([key]) => patch[key] !== null);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, key in patch ? merged(target?.[key], patch[key]) : value]),
  );
}

export class MemoryApi {
  readonly objects = new Map();
  /** How many Secrets each namespace may have. */
  readonly quotas = new Map<string, number>();
  /** How long a quota's usage still counts a Secret that was deleted. */
  quotaLag = 0;
  /** Groups that discovery marks as stale. */
  staleGroups: string[] = [];
  /** Changes each object that a run creates, as a mutating webhook does. */
  mutate = (_object): unknown => undefined;
  private version = 0;
  private readonly deletedSecrets: { namespace: string; at: number }[] = [];

  constructor(readonly now: () => number) {}

  /** An object without a creation time is long ago, and later than the one before it. */
  apply(...objects) {
    for (const object of objects) {
      const version = String(++this.version);
      const born = {
        uid: version,
        creationTimestamp: new Date(this.now() - 864e7 + this.version * 1000).toISOString(),
      };
      const { uid, creationTimestamp } = this.objects.get(keyOf(object))?.metadata ?? born;
      const metadata = { creationTimestamp, ...object.metadata, uid, resourceVersion: version };
      this.objects.set(keyOf(object), { ...object, metadata });
    }
  }

  has = (object) => this.objects.has(keyOf(object));
  get = (object) => this.objects.get(keyOf(object));
  remove = (object) => this.objects.delete(keyOf(object));
  all = (kind: string, namespace?: string) =>
    [...this.objects.values()].filter(
      (each) => each.kind === kind && (!namespace || each.metadata.namespace === namespace),
    );
  backups = (namespace?: string) => this.all('Secret', namespace).filter(({ type }) => type === 'cfg-gc/backup');

  /** What a request is about. */
  parse({ method = 'GET', path, body }) {
    const { pathname, searchParams } = new URL(path, 'https://memory.example');
    const [, apiVersion, namespace, resource, name] =
      /^\/(?:api|apis)\/(v1|[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/(.+))?$/.exec(pathname) ?? [];
    const type =
      resource && this.kinds().find((each) => each.apiVersion === apiVersion && pluralOf(each.kind) === resource);
    return {
      method,
      pathname,
      query: searchParams,
      apiVersion,
      kind: type?.kind ?? body?.kind,
      namespace,
      name: name ?? body?.metadata?.name ?? /^metadata.name=(.*)/.exec(searchParams.get('fieldSelector') ?? '')?.[1],
      isOne: name !== undefined,
      dryRun: searchParams.has('dryRun'),
      body: body && JSON.parse(JSON.stringify(body)),
    };
  }

  answer(request) {
    const { method, pathname, apiVersion, kind, namespace, name, body } = request;
    if (pathname === '/api' || pathname === '/apis') return { status: 200, body: this.discovery(pathname) };
    if (!kind) return refusal(404);
    if (method === 'GET') return this.read(request);

    const found = this.get({ apiVersion, kind, metadata: { namespace, name } });
    if (method === 'POST') return this.create(request, found);
    if (!found) return refusal(404);
    const expected = body.preconditions ?? body.metadata;
    if (['uid', 'resourceVersion'].some((field) => expected[field] && expected[field] !== found.metadata[field]))
      return refusal(409, 'conflict', 'Conflict');
    if (request.dryRun) return { status: 200, body: method === 'DELETE' ? { kind: 'Status' } : merged(found, body) };
    if (method === 'PATCH') {
      this.apply(merged(found, body));
      return { status: 200, body: this.get(found) };
    }
    this.remove(found);
    if (kind === 'Secret') this.deletedSecrets.push({ namespace, at: this.now() });
    return { status: 200, body: { kind: 'Status' } };
  }

  private create({ kind, namespace, dryRun, body }, found) {
    const [used, hard = Infinity] = [this.usedIn(namespace), this.quotas.get(namespace)];
    if (kind === 'Secret' && used >= hard)
      return refusal(
        403,
        `secrets "x" is forbidden: exceeded quota: q, requested: secrets=1, used: secrets=${used}, limited: secrets=${hard}`,
      );
    if (found) return refusal(409, 'exists', 'AlreadyExists');
    body.metadata.creationTimestamp = new Date(this.now()).toISOString();
    this.mutate(body);
    if (!dryRun) this.apply(body);
    return { status: 201, body: this.get(body) ?? body };
  }

  private read({ apiVersion, kind, namespace, name, isOne, query }) {
    const label = query.get('labelSelector');
    const [key, value] = label?.split('=') ?? [];
    const items = this.listed(kind).filter(
      ({ metadata }) =>
        (!namespace || metadata.namespace === namespace) &&
        (!name || metadata.name === name) &&
        (!label || (key in (metadata.labels ?? {}) && (value ?? metadata.labels[key]) === metadata.labels[key])),
    );
    if (isOne) return items[0] ? { status: 200, body: items[0] } : refusal(404);
    return { status: 200, body: { apiVersion, kind: `${kind}List`, metadata: {}, items } };
  }

  private listed(kind: string) {
    if (kind === 'ResourceQuota')
      return [...this.quotas].map(([namespace, hard]) => ({
        metadata: { namespace, name: 'q' },
        status: { hard: { secrets: String(hard) }, used: { secrets: String(this.usedIn(namespace)) } },
      }));
    if (kind !== 'Namespace') return this.all(kind);
    const names = new Set(['shop', ...[...this.objects.values()].flatMap(({ metadata }) => metadata.namespace ?? [])]);
    const declared = new Map(this.all(kind).map((each) => [each.metadata.name, each]));
    return [...names].map(
      (name) => declared.get(name) ?? { apiVersion: 'v1', kind, metadata: { name, uid: `uid-${name}` } },
    );
  }

  private usedIn(namespace: string) {
    if (!this.quotas.has(namespace)) return 0;
    const lagging = this.deletedSecrets.filter(
      (each) => each.namespace === namespace && this.now() < each.at + this.quotaLag,
    );
    return this.all('Secret', namespace).length + lagging.length;
  }

  /** A kind is installed for as long as it has an object. */
  private kinds() {
    const kinds = new Map(ALWAYS_INSTALLED.map((type) => [type.kind, type]));
    for (const { apiVersion, kind, metadata } of this.objects.values())
      if (!kinds.has(kind)) kinds.set(kind, { apiVersion, kind, namespaced: Boolean(metadata.namespace) });
    return [...kinds.values()];
  }

  private discovery(path: string) {
    const kinds = this.kinds().filter(({ apiVersion }) => (apiVersion === 'v1') === (path === '/api'));
    const items = [...new Set(kinds.map(({ apiVersion }) => apiVersion))].map((apiVersion) => {
      const [version, name = ''] = apiVersion.split('/').reverse();
      const resources = kinds
        .filter((type) => type.apiVersion === apiVersion)
        .map(({ kind, namespaced }) => ({
          resource: pluralOf(kind),
          responseKind: { kind },
          scope: namespaced ? 'Namespaced' : 'Cluster',
          verbs: ['list'],
        }));
      return {
        metadata: { name },
        versions: [{ version, ...(this.staleGroups.includes(name) ? { freshness: 'Stale' } : { resources }) }],
      };
    });
    return { kind: 'APIGroupDiscoveryList', items };
  }
}
