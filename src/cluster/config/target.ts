import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { Failure } from '../../util/failure.ts';
import type { Environment, Host } from '../../util/host.ts';
import type { JsonObject } from '../../util/json.ts';
import { loadKubeconfig } from './kubeconfig-files.ts';
import { CLUSTER, decode, USER, type ClusterEntry, type User } from './schema.ts';

/** kubectl's connection flags. `cluster` and `user` entries override fields of the same name in the kubeconfig. */
export interface ConnectionFlags {
  kubeconfig?: string;
  kuberc?: string;
  names: { context?: string; cluster?: string; user?: string };
  cluster: Partial<ClusterEntry>;
  user: Partial<User>;
  requestTimeout: number;
}

/** The server, user and namespace that kubectl would use. */
export interface Target {
  /** Absent where flags alone name the server. */
  context?: string;
  server: URL;
  namespace: string;
  cluster: ClusterEntry;
  user: User;
  /** The value of `--kuberc`. */
  kuberc?: string;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** A flag also replaces the other ways to say the same; but as in kubectl, `--token` does not replace `tokenFile`. */
const REPLACED_BY_FLAG: Record<string, string[]> = {
  'certificate-authority': ['certificate-authority-data', 'insecure-skip-tls-verify'],
  'insecure-skip-tls-verify': ['certificate-authority', 'certificate-authority-data'],
  server: ['tls-server-name'],
  'client-certificate': ['client-certificate-data'],
  'client-key': ['client-key-data'],
};

/** kubectl refuses these pairs, and picking one side could mean acting as the wrong user. */
const CONFLICTS = [
  ['certificate-authority', 'certificate-authority-data'],
  ['client-certificate', 'client-certificate-data'],
  ['token', 'username'],
  ['exec', 'auth-provider'],
];

export function resolveTarget(flags: ConnectionFlags, host: Pick<Host, 'env' | 'platform'>): Target {
  const config = loadKubeconfig(flags.kubeconfig, host);
  const { names } = flags;
  for (const section of ['cluster', 'user'] as const) checkExists(config[section], section, names[section]);
  const contextName = names.context ?? (config.currentContext || undefined);
  checkExists(config.context, 'context', contextName);
  const context = config.context.get(contextName ?? '');
  const configured = {
    context: contextName,
    cluster: config.cluster.get(names.cluster ?? context?.cluster ?? ''),
    user: config.user.get(names.user ?? context?.user ?? ''),
  };

  const pod = podSettings(host.env);
  // A context that lacks its cluster is a mistake, not a wish for whichever cluster this pod runs in.
  const base = pod && !contextName && !configured.cluster?.server && !flags.cluster.server ? pod : configured;
  const cluster = decode(CLUSTER, overridden(base.cluster, flags.cluster), 'the flags');
  const extra = { ...configured.user?.['as-user-extra'], ...flags.user['as-user-extra'] };
  const user = decode(USER, overridden(base.user, { ...flags.user, 'as-user-extra': extra }), 'the flags');
  refuseConflicts({ ...cluster, ...user });
  if (!cluster.server) {
    throw new Failure(
      contextName
        ? `the cluster of context "${contextName}" is missing from the kubeconfig or has no server; check it with "kubectl config view", or choose another context with --context`
        : 'no cluster is configured; set KUBECONFIG, or pass --kubeconfig, --context or --server',
    );
  }
  const namespace = context?.namespace || pod?.namespace || 'default';
  return { context: base.context, server: parseServer(cluster.server), namespace, cluster, user, kuberc: flags.kuberc };
}

function checkExists(entries: ReadonlyMap<string, unknown>, section: string, name: string | undefined): void {
  if (name === undefined || entries.has(name)) return;
  throw new Failure(
    `${section} "${name}" is not in the kubeconfig; run "kubectl config get-${section}s" to list the available ones`,
  );
}

function overridden(entry: JsonObject | undefined, flags: JsonObject): JsonObject {
  const replaced = Object.keys(flags).flatMap((flag) => REPLACED_BY_FLAG[flag] ?? []);
  return {
    ...Object.fromEntries(Object.entries(entry ?? {}).filter(([field]) => !replaced.includes(field))),
    ...flags,
  };
}

function refuseConflicts(settings: JsonObject): void {
  const conflict = CONFLICTS.find((fields) => fields.every((field) => settings[field]));
  if (conflict)
    throw new Failure(`both ${conflict.join(' and ')} are set in the kubeconfig or by flags; remove one of them`);
}

function podSettings(
  env: Environment,
): { context: string; namespace: string; cluster: Partial<ClusterEntry>; user: Partial<User> } | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  return {
    context: 'in-cluster',
    namespace:
      env.POD_NAMESPACE || (existsSync(namespaceFile) && readFileSync(namespaceFile, 'utf8').trim()) || 'default',
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
  };
}

function parseServer(server: string): URL {
  const text = server.includes('://') ? server : `http://${server}`;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Failure(
    "the server address is not a valid http or https URL; check --server, or the cluster's server in the kubeconfig",
  );
}

/** For people and for backups: without credentials, query or final slash. */
export function serverName({ origin, pathname }: URL): string {
  return `${origin}${pathname.replace(/\/+$/, '')}`;
}
