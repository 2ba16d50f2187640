import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import type { Environment, Host } from '../../util/host.ts';
import { unique } from '../../util/collections.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import { arrayAt, isObject, objectAt, stringAt, type JsonObject } from '../../util/json.ts';
import { decodeKubeconfig } from './kubeconfig-fields.ts';
import { parseKubeconfigYaml } from './kubeconfig-yaml.ts';

export type Section = 'cluster' | 'user' | 'context';

export interface Kubeconfig extends Record<Section, Map<string, JsonObject>> {
  currentContext?: string;
}

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Merges as kubectl does: the first file that has a name, or a current context, wins. */
export function loadKubeconfig(explicitFile: string | undefined, host: Pick<Host, 'env' | 'platform'>): Kubeconfig {
  const merged: Kubeconfig = { cluster: new Map(), user: new Map(), context: new Map() };
  for (const file of explicitFile ? [explicitFile] : defaultFiles(host.env, host.platform)) {
    const document = readKubeconfig(file, explicitFile !== undefined);
    merged.currentContext ??= stringAt(document, 'current-context');
    for (const section of ['cluster', 'user', 'context'] as const) {
      const seen = new Set<string>();
      for (const entry of arrayAt(document, `${section}s`)) {
        const name = stringAt(entry, 'name') ?? '';
        if (seen.has(name))
          throw new Failure(`kubeconfig ${file} has two ${section}s named "${name}"; rename or remove one of them`);
        seen.add(name);
        if (!merged[section].has(name))
          merged[section].set(name, withAbsolutePaths(objectAt(entry, section), dirname(file)));
      }
    }
  }
  return merged;
}

function defaultFiles(env: Environment, platform: string): string[] {
  if (env.KUBECONFIG) return unique(env.KUBECONFIG.split(delimiter).filter(Boolean));
  const homes =
    platform === 'win32'
      ? [env.HOME, env.HOMEDRIVE && `${env.HOMEDRIVE}${env.HOMEPATH ?? ''}`, env.USERPROFILE]
      : [env.HOME];
  return homes
    .flatMap((home) => (home ? [join(home, '.kube', 'config')] : []))
    .filter((file) => existsSync(file))
    .slice(0, 1);
}

function readKubeconfig(file: string, mustExist: boolean): JsonObject {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (!mustExist && codeOf(error) === 'ENOENT') return {};
    throw new Failure(
      `cannot read kubeconfig ${file} (${codeOf(error) ?? messageOf(error)}); check the path in --kubeconfig or KUBECONFIG`,
    );
  }
  const document = parseKubeconfigYaml(bytes, file) ?? {};
  const config = isObject(document) ? decodeKubeconfig(document, file) : undefined;
  if (config && (config.kind || 'Config') === 'Config' && (config.apiVersion || 'v1') === 'v1') return config;
  throw new Failure(
    `${file} is not a kubeconfig (apiVersion: v1, kind: Config); check the path in --kubeconfig or KUBECONFIG`,
  );
}

function withAbsolutePaths(entry: JsonObject, folder: string): JsonObject {
  const result = { ...entry };
  for (const field of PATH_FIELDS) {
    const path = stringAt(entry, field);
    if (path) result[field] = resolve(folder, path);
  }
  // A bare command is looked up on PATH.
  const command = stringAt(entry, 'exec', 'command');
  if (command?.includes(sep)) result.exec = { ...objectAt(entry, 'exec'), command: resolve(folder, command) };
  return result;
}
