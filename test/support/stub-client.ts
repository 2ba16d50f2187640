// As much of `Client` as a scan uses, answering from a list of objects that the test may change.
import { Readable } from 'node:stream';
import { RequestError } from '../../src/cluster/http/request-error.ts';
import { scanCluster } from '../../src/scan/cluster-scan.ts';
import { reachOf } from '../../src/scan/scope.ts';
import { REQUIRED_SOURCES } from '../../src/scan/sources.ts';
import { pluralOf } from '../../harness/api.js';
import { NOW } from './in-memory.ts';

const ALWAYS_THERE = [
  ...REQUIRED_SOURCES.map(({ group, kind }) => ({ apiVersion: group ? `${group}/v1` : 'v1', kind })),
  { apiVersion: 'v1', kind: 'Secret' },
]
  .map((type) => ({ ...type, metadata: { namespace: 'any' } }))
  .concat({ apiVersion: 'v1', kind: 'Namespace', metadata: {} });

export class StubClient {
  /** The paths that were listed, without their queries. */
  lists: string[] = [];
  /** Gives the status with which a list fails, if it does. */
  refuses: (path: string) => number | false | undefined = () => undefined;
  /** Groups that discovery marks as stale. */
  staleGroups: string[] = [];

  /** A kind is installed for as long as it has an object. */
  constructor(public objects) {}

  startedAt = () => NOW;

  async json({ path }) {
    if (path.startsWith('/api/v1/namespaces/'))
      return { kind: 'Namespace', metadata: { name: path.split('/').at(-1) } };
    const byVersion = new Map();
    for (const { apiVersion, kind, metadata } of [...ALWAYS_THERE, ...this.objects]) {
      if ((apiVersion === 'v1') !== (path === '/api')) continue;
      const scope = metadata.namespace ? 'Namespaced' : 'Cluster';
      if (!byVersion.has(apiVersion)) byVersion.set(apiVersion, {});
      byVersion.get(apiVersion)[kind] ??= { resource: pluralOf(kind), responseKind: { kind }, scope, verbs: ['list'] };
    }
    const items = [...byVersion].map(([apiVersion, kinds]) => {
      const [version, name = ''] = apiVersion.split('/').reverse();
      const content = this.staleGroups.includes(name) ? { freshness: 'Stale' } : { resources: Object.values(kinds) };
      return { metadata: { name }, versions: [{ version, ...content }] };
    });
    return { kind: 'APIGroupDiscoveryList', items };
  }

  async send(request, read) {
    const [path] = request.path.split('?');
    this.lists.push(path);
    const status = this.refuses(path);
    if (status) throw Object.assign(new RequestError(String(status)), { status });
    const [, apiVersion, namespace, resource] = /^\/apis?\/(.+?)(?:\/namespaces\/([^/]+))?\/([^/]+)$/.exec(path);
    const { kind } = [...ALWAYS_THERE, ...this.objects].find(
      (each) => each.apiVersion === apiVersion && pluralOf(each.kind) === resource,
    );
    const items = this.objects.filter(
      (each) => each.kind === kind && (namespace === undefined || each.metadata.namespace === namespace),
    );
    return read(Readable.from([Buffer.from(JSON.stringify({ apiVersion, kind: `${kind}List`, items }))]));
  }
}

/** The read of every source, with what `optionsOf` gave. With `focus` it is a re-check of `earlier`. */
export function firstScan(client, { scope }, more = {}) {
  return scanCluster(client, scope, { namespaces: reachOf(scope), signal: new AbortController().signal, ...more });
}
