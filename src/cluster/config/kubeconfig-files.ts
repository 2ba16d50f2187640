import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { unique } from '../../util/collections.ts';
import { decodeText, parseDocuments } from '../../util/documents.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { isObject } from '../../util/json.ts';
import { decode, KUBECONFIG, type ClusterEntry, type Context, type User } from './schema.ts';

interface Kubeconfig {
  cluster: Map<string, ClusterEntry>;
  user: Map<string, User>;
  context: Map<string, Context>;
  currentContext: string;
}

/** Merges as kubectl does: the first file that has a name, or a current context, wins. */
export function loadKubeconfig(explicitFile: string | undefined, host: Pick<Host, 'env' | 'platform'>): Kubeconfig {
  const merged: Kubeconfig = { cluster: new Map(), user: new Map(), context: new Map(), currentContext: '' };
  for (const file of explicitFile ? [explicitFile] : defaultFiles(host)) {
    const config = readKubeconfig(file, explicitFile !== undefined);
    merged.currentContext ||= config.currentContext;
    merged.cluster = new Map([...config.cluster, ...merged.cluster]);
    merged.user = new Map([...config.user, ...merged.user]);
    merged.context = new Map([...config.context, ...merged.context]);
  }
  return merged;
}

function defaultFiles(host: Pick<Host, 'env' | 'platform'>): string[] {
  if (host.env.KUBECONFIG) return unique(host.env.KUBECONFIG.split(delimiter).filter(Boolean));
  const file = inKubeFolder('config', host);
  return file ? [file] : [];
}

/** The path of a file in `~/.kube`, if there is such a file. */
export function inKubeFolder(name: string, { env, platform }: Pick<Host, 'env' | 'platform'>): string | undefined {
  const windowsHomes = [env.HOMEDRIVE && `${env.HOMEDRIVE}${env.HOMEPATH ?? ''}`, env.USERPROFILE];
  return [env.HOME, ...(platform === 'win32' ? windowsHomes : [])]
    .flatMap((home) => (home ? [join(home, '.kube', name)] : []))
    .find((file) => existsSync(file));
}

/** The flag and the environment variable that name such a file are both called like its kind. */
export function readDocuments(kind: 'kubeconfig' | 'kuberc', file: string, mustExist = true): unknown[] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (!mustExist && codeOf(error) === 'ENOENT') return [];
    throw new Failure(
      `cannot read ${kind} ${file} (${codeOf(error) ?? messageOf(error)}); check the path in --${kind} or ${kind.toUpperCase()}`,
    );
  }
  return parseDocuments(decodeText(bytes, `${kind} ${file}`), `${kind} ${file}`);
}

function readKubeconfig(file: string, mustExist: boolean): Kubeconfig {
  const [document = {}] = readDocuments('kubeconfig', file, mustExist);
  const config = isObject(document) && decode(KUBECONFIG, document, `kubeconfig ${file}`);
  if (!config || !['', 'Config'].includes(config.kind) || !['', 'v1'].includes(config.apiVersion)) {
    throw new Failure(
      `${file} is not a kubeconfig (apiVersion: v1, kind: Config); check the path in --kubeconfig or KUBECONFIG`,
    );
  }

  const besideFile = (path: string): string => path && resolve(dirname(file), path);
  for (const { cluster } of config.clusters) {
    cluster['certificate-authority'] = besideFile(cluster['certificate-authority']);
  }
  for (const { user } of config.users) {
    for (const field of ['client-certificate', 'client-key', 'tokenFile'] as const)
      user[field] = besideFile(user[field]);
    // A bare command is looked up on PATH.
    if (user.exec?.command.includes(sep)) user.exec.command = besideFile(user.exec.command);
  }
  return {
    cluster: byName(config.clusters, 'cluster', file),
    user: byName(config.users, 'user', file),
    context: byName(config.contexts, 'context', file),
    currentContext: config['current-context'],
  };
}

function byName<Entry extends { name: string }, Section extends keyof Entry & string>(
  entries: readonly Entry[],
  section: Section,
  file: string,
): Map<string, Entry[Section]> {
  const named = new Map<string, Entry[Section]>();
  for (const entry of entries) {
    if (named.has(entry.name))
      throw new Failure(`kubeconfig ${file} has two ${section}s named "${entry.name}"; rename or remove one of them`);
    named.set(entry.name, entry[section]);
  }
  return named;
}
