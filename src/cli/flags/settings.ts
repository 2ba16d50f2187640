// From checked flags to the settings of each step, once.
import { resolve } from 'node:path';
import { defaultBackupDir } from '../../backup/folder.ts';
import type { BackupSettings } from '../../backup/save.ts';
import type { ConnectionFlags } from '../../cluster/config/target.ts';
import { MANAGED_LABEL } from '../../model/metadata.ts';
import type { Namespaces } from '../../model/names.ts';
import type { Policy, Selection } from '../../model/plan.ts';
import { parseSelector } from '../../model/selector.ts';
import { schemesWith } from '../../plan/schemes.ts';
import type { Scope } from '../../scan/scope.ts';
import { Failure } from '../../util/failure.ts';
import type { Arguments, Given } from './parse.ts';
import { FLAGS, type FlagName, type Flags } from './table.ts';

export interface Settings {
  dryRun: 'client' | 'server' | 'none';
  /** `-k` or `--declared` is given. */
  hasBuild: boolean;
  skipsSecrets: boolean;
  /** These two get their namespaces once the context, the build or the saved plan is known. */
  scope: Omit<Scope, 'namespaces'>;
  selection: Omit<Selection, 'namespaces'>;
  policy: Policy;
  backup: BackupSettings;
}

export function settingsFrom({ flags, given }: Pick<Arguments, 'flags' | 'given'>, platform: string): Settings {
  const { kinds } = flags;
  const mode = flags['dry-run'];
  const hasBuild = flags.kustomize.length + flags.declared.length > 0;
  const skipsSecrets = !kinds.includes('Secret') || flags['skip-source'].includes('secrets');
  // `-l` then only narrows, and its labels are no substitute for proof.
  const needsNoLabel = flags['include-unlabeled'] || hasBuild;
  return {
    dryRun: mode === 'server' || (mode === 'none' && flags.filename.length === 0) ? mode : 'client',
    hasBuild,
    skipsSecrets,
    scope: {
      schemes: schemesWith(flags['name-pattern']),
      vouchingLabels: needsNoLabel ? parseSelector(MANAGED_LABEL) : flags.selector,
      kinds,
      reach: flags['skip-other-namespaces'] ? 'skips-others' : 'everywhere',
      strict: strictnessOf(flags, given),
      skipSources: flags['skip-source'],
      needsSecrets: given.has('kinds') && kinds.includes('Secret'),
      chunkSize: flags['chunk-size'],
    },
    selection: {
      excludedNamespaces: flags['exclude-namespace'],
      kinds,
      families: flags.family,
      selector: needsNoLabel && !given.has('selector') ? [] : flags.selector,
    },
    policy: {
      keep: flags.keep,
      minAge: flags['min-age'],
      trim: flags.trim,
      deleteOrphaned: flags['delete-orphaned'],
      deleteRetired: flags['delete-retired'],
      namedFamilies: flags.family,
      all: flags.all ? { skipsSecrets } : undefined,
      grace: flags.grace,
      namespaceLimit: flags['namespace-limit'],
    },
    backup: {
      stores: storesOf(flags, given),
      dir: resolve(flags['backup-dir'] ?? defaultBackupDir(platform)),
      retention: flags['backup-retention'],
      overridesRetention: given.has('backup-retention'),
    },
  };
}

function strictnessOf(flags: Flags, given: Given): Scope['strict'] {
  if (given.has('strict')) return flags.strict ? 'always' : 'never';
  return flags['delete-orphaned'] || flags.all ? 'always' : 'if-forbidden';
}

function storesOf(flags: Flags, given: Given): BackupSettings['stores'] {
  if (flags['no-backup']) return 'none';
  if (flags['backup-in-cluster']) return given.has('backup-dir') ? 'both' : 'cluster';
  if (given.has('backup-in-cluster')) return 'folder';
  return given.has('backup-dir') ? 'folder-first' : 'either';
}

/** `ofContext` is absent for saved output, which is planned whole unless `-n` is given. */
export function namespacesFrom(flags: Flags, ofContext: string | undefined): Namespaces {
  const namespace = flags.namespace ?? ofContext;
  return flags['all-namespaces'] || namespace === undefined ? 'all' : [namespace];
}

const CLUSTER_FLAGS = ['server', 'certificate-authority', 'tls-server-name', 'insecure-skip-tls-verify'] as const;
const USER_FLAGS = ['token', 'as', 'as-uid', 'as-user-extra', 'client-certificate', 'client-key'] as const;

export function connectionOf(flags: Flags): ConnectionFlags {
  const valuesOf = (names: readonly FlagName[]): object =>
    Object.fromEntries(names.flatMap((name) => (flags[name] ? [[name, flags[name]]] : [])));
  return {
    kubeconfig: flags.kubeconfig,
    kuberc: flags.kuberc,
    names: { context: flags.context, cluster: flags.cluster, user: flags.user },
    cluster: valuesOf([...CLUSTER_FLAGS, 'disable-compression']),
    user: { ...valuesOf(USER_FLAGS), ...(flags['as-group'].length > 0 && { 'as-groups': [...flags['as-group']] }) },
    requestTimeout: flags['request-timeout'],
  };
}

/** Refuses flags that make no sense together. */
export function checkConflicts(args: Arguments, settings: Settings): void {
  const conflict = conflictsIn(args, settings).find(([applies]) => applies);
  if (conflict) throw new Failure(conflict[1]);
}

// prettier-ignore
function conflictsIn({ command, flags, given }: Arguments, { dryRun, hasBuild, skipsSecrets }: Settings): [applies: boolean, message: string][] {
  const { output, namespace } = flags;
  const everywhere = flags['all-namespaces'];
  const fromFiles = flags.filename.length > 0;
  const spansNamespaces = everywhere || (fromFiles && namespace === undefined);
  const besidePlan = FLAGS.find(({ name, group }) => given.has(name) && (group === 'Selection' || group === 'Retention' || name === 'filename'));
  return [
    [everywhere && namespace !== undefined, '-n and -A contradict each other; use one of them'],
    [flags.plan !== undefined && besidePlan !== undefined, `--plan already says what to delete, and cannot be used with --${besidePlan?.name}; leave that out, or remove items from the file`],
    [[...flags.filename, ...flags.declared].filter((path) => path === '-').length > 1, 'standard input can be read only once; give - once, and files for the rest'],
    [given.has('namespace-selector') && !spansNamespaces, '--namespace-selector only works with -A; add -A, or leave it out'],
    [given.has('exclude-namespace') && !spansNamespaces, '--exclude-namespace only works with -A; add -A, or leave it out'],
    [flags['skip-other-namespaces'] && spansNamespaces && !hasBuild, '--skip-other-namespaces only works in one namespace; use it with -n'],
    [output === 'name' && (everywhere || fromFiles), '-o name cannot be used with -A or -f, because it does not show namespaces; use -o json'],
    [fromFiles && given.has('dry-run') && flags['dry-run'] !== 'client', '-f only previews, without a server; leave out --dry-run'],
    [fromFiles && flags.pushgateway !== undefined, '--pushgateway cannot be used with -f, which only previews; leave it out'],
    [flags['detailed-exitcode'] && dryRun === 'none', '--detailed-exitcode is for previews; add --dry-run'],
    [flags.quiet && output !== 'json' && output !== 'yaml', '--quiet would hide errors; use it with -o json or -o yaml'],
    [flags['no-backup'] && given.has('backup-recipient'), '--no-backup and --backup-recipient contradict each other; use one of them'],
    [flags['no-backup'] && flags['backup-in-cluster'], '--no-backup and --backup-in-cluster contradict each other; use one of them'],
    [flags['backup-in-cluster'] && skipsSecrets, '--backup-in-cluster keeps backups in Secrets, and --kinds configmaps or --skip-source secrets leaves Secrets alone; leave that flag out, or use --backup-dir instead'],
    [command === 'restore' && given.has('since') && !flags.list, '--since only works with --list; add --list, or leave it out'],
    [command === 'restore' && everywhere && !flags.list, '-A only works with restore --list; to restore in all namespaces, give the name of a run and no -n'],
    [flags.print && flags.list, '--print and --list contradict each other; use one of them'],
    [flags.all && !hasBuild, '--all needs a build; add -k DIR or --declared FILE. For all namespaces, use -A'],
    [flags.all && !flags['delete-retired'], '--all only works with --delete-retired; add that flag, or leave --all out'],
    [given.has('kinds') && flags.kinds.includes('Secret') && flags['skip-source'].includes('secrets'), '--kinds asks for Secrets and --skip-source leaves them out; use one of them'],
  ];
}
