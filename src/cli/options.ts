import { resolve } from 'node:path';
import { defaultBackupDir } from '../backup/folder.ts';
import type { ConnectionFlags } from '../cluster/target.ts';
import { resourceName } from '../cluster/resources.ts';
import { MANAGED_LABEL } from '../plan/generated.ts';
import type { Policy } from '../plan/rules.ts';
import { schemesWith } from '../plan/schemes.ts';
import { CONFIG_KINDS, type ConfigKind } from '../references/model.ts';
import { parseSelector } from '../references/selector.ts';
import type { Scope } from '../scan/inventory.ts';
import { covers, REQUIRED_SOURCES } from '../scan/sources.ts';
import { unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { LONGEST_TIMER } from '../util/units.ts';
import type { Arguments } from './argv.ts';
import { parseOperands, type Operands } from './operands.ts';
import { checkNamespace, parseKind, parseNamePattern, parsePushgateway, Values } from './values.ts';

export interface Options extends Operands {
  args: Arguments;
  /** Its namespace is the one that was given; the context's is not known yet. */
  scope: Scope;
  allNamespaces: boolean;
  selector: string;
  policy: Policy;
  connection: ConnectionFlags;
  files: string[];
  dryRun: 'client' | 'server' | 'none';
  yes: boolean;
  maxDelete?: number;
  settle: number | 'none';
  timeout?: number;
  backup: { dir: string; enabled: boolean; recipients: string[]; retention: number };
  restore: { list: boolean; pin: boolean; identity?: string };
  output: string;
  headers: boolean;
  detailedExitCode: boolean;
  quiet: boolean;
  verbose: boolean;
  pushgateway?: URL;
}

export function parseOptions(args: Arguments, platform: string): Options {
  const values = new Values(args);
  const files = values.all('filename');
  const dryRun = values.text('dry-run');
  const pushgateway = values.text('pushgateway');
  const options: Options = {
    ...parseOperands(args),
    args,
    scope: scopeOf(values),
    allNamespaces: values.on('all-namespaces'),
    selector: values.text('selector') ?? MANAGED_LABEL,
    policy: {
      keep: values.count('keep'),
      minAge: values.duration('min-age') ?? 0,
      deleteOrphaned: values.on('delete-orphaned'),
    },
    connection: connectionOf(values),
    files,
    dryRun: dryRun === 'server' || (dryRun === 'none' && files.length === 0) ? dryRun : 'client',
    yes: values.on('yes'),
    maxDelete: values.count('max-delete'),
    settle: values.text('settle') === 'none' ? 'none' : (values.duration('settle') ?? 0),
    timeout: values.duration('timeout') || undefined,
    backup: {
      dir: resolve(values.text('backup-dir') ?? defaultBackupDir(platform)),
      enabled: !values.on('no-backup'),
      recipients: values.list('backup-recipient'),
      retention: values.duration('backup-retention') ?? Infinity,
    },
    restore: { list: values.on('list'), pin: values.on('pin'), identity: values.text('identity') },
    output: values.text('output') ?? '',
    headers: !values.on('no-headers'),
    detailedExitCode: values.on('detailed-exitcode'),
    quiet: values.on('quiet'),
    verbose: (values.count('verbose') ?? 0) > 0,
    pushgateway: pushgateway === undefined ? undefined : parsePushgateway(pushgateway),
  };
  const conflict = conflictsIn(options, values).find(([applies]) => applies);
  if (conflict) throw new Failure(conflict[1]);
  return options;
}

function conflictsIn(options: Options, values: Values): [applies: boolean, message: string][] {
  const { allNamespaces, scope, output, backup } = options;
  const fromFiles = options.files.length > 0;
  return [
    [allNamespaces && scope.namespace !== undefined, '-n and -A contradict each other; give one'],
    [
      values.has('selector') && scope.optIn.includeUnlabeled,
      '-l and --include-unlabeled contradict each other; give one',
    ],
    [
      scope.excludedNamespaces.length > 0 && !allNamespaces && !(fromFiles && scope.namespace === undefined),
      '--exclude-namespace narrows all namespaces; use it with -A',
    ],
    [
      output === 'name' && (allNamespaces || fromFiles),
      '-o name cannot be used with -A or -f, since a name that is dead in one place can be live in another; use -o json',
    ],
    [
      fromFiles && values.has('dry-run') && values.text('dry-run') !== 'client',
      '-f only previews, without a server; leave out --dry-run',
    ],
    [fromFiles && options.pushgateway !== undefined, '-f has no run to report; leave out --pushgateway'],
    [options.detailedExitCode && options.dryRun === 'none', '--detailed-exitcode is for previews; add --dry-run'],
    [
      options.quiet && output !== 'json' && output !== 'yaml',
      '--quiet would hide errors; use it with -o json or -o yaml',
    ],
    [
      !backup.enabled && backup.recipients.length > 0,
      '--no-backup and --backup-recipient contradict each other; give one',
    ],
    [
      scope.needsSecrets && scope.skipSources.includes('secrets'),
      '--kinds asks for Secrets and --skip-source leaves them out; give one',
    ],
    [options.restore.list && options.objects.length > 0, '--list takes a run at most; leave out KIND/NAME'],
  ];
}

function scopeOf(values: Values): Scope {
  const namespace = values.text('namespace');
  const namePattern = values.text('name-pattern');
  const kinds = values.list('kinds').map(kindOf);
  return {
    namespace: namespace === undefined ? undefined : checkNamespace(namespace),
    excludedNamespaces: unique(values.list('exclude-namespace').map(checkNamespace)),
    optIn: {
      schemes: schemesWith(namePattern === undefined ? undefined : parseNamePattern(namePattern)),
      selector: parseSelector(values.text('selector') ?? MANAGED_LABEL),
      includeUnlabeled: values.on('include-unlabeled'),
      kinds: kinds.length > 0 ? kinds : CONFIG_KINDS,
      families: values.list('family'),
    },
    strict: values.on(values.has('strict') ? 'strict' : 'delete-orphaned'),
    skipSources: values.list('skip-source').map(checkSkippable),
    needsSecrets: kinds.includes('Secret'),
    chunkSize: values.count('chunk-size'),
  };
}

function kindOf(text: string): ConfigKind {
  const kind = parseKind(text);
  if (!kind) throw new Failure(`--kinds takes configmaps, secrets or both, not "${text}"`);
  return kind;
}

function checkSkippable(text: string): string {
  const skip = text.toLowerCase();
  const required = REQUIRED_SOURCES.find((source) => covers(skip, source) || skip === source.resource);
  if (required)
    throw new Failure(
      `--skip-source cannot leave out ${resourceName(required)}, a required source; name additional ones only`,
    );
  return skip;
}

function connectionOf(values: Values): ConnectionFlags {
  const texts = (...names: string[]): Record<string, string> =>
    Object.fromEntries(names.flatMap((name) => values.all(name).map((value) => [name, value])));
  const switches = (...names: string[]): JsonObject =>
    Object.fromEntries(names.filter((name) => values.on(name)).map((name) => [name, true]));
  // kubectl reads a bare number here as seconds.
  const timeout = values.duration('request-timeout', values.text('request-timeout')?.replace(/^\d+$/, '$&s'));
  return {
    kubeconfig: values.text('kubeconfig'),
    names: texts('context', 'cluster', 'user'),
    cluster: {
      ...texts('server', 'certificate-authority', 'tls-server-name'),
      ...switches('insecure-skip-tls-verify', 'disable-compression'),
    },
    user: {
      ...texts('token', 'as', 'as-uid', 'client-certificate', 'client-key'),
      ...(values.has('as-group') && { 'as-groups': values.all('as-group') }),
    },
    requestTimeout: Math.min(timeout || 60_000, LONGEST_TIMER),
  };
}
