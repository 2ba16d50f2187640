// From checked flags to the settings of each step.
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
import type { Arguments } from './parse.ts';
import { FLAGS, type FlagName, type Flags } from './table.ts';

export function dryRunOf(flags: Flags): 'client' | 'server' | 'none' {
  const mode = flags['dry-run'];
  return mode === 'server' || (mode === 'none' && flags.filename.length === 0) ? mode : 'client';
}

/** `ofContext` is absent for saved output, which is planned whole unless `-n` is given. */
export function namespacesFrom(flags: Flags, ofContext: string | undefined): Namespaces {
  const namespace = flags.namespace ?? ofContext;
  return flags['all-namespaces'] || namespace === undefined ? 'all' : [namespace];
}

export function hasDeclared(flags: Flags): boolean {
  return flags.kustomize.length + flags.declared.length > 0;
}

/** `-l` then only narrows, and its labels are no substitute for proof. */
function optsAllIn(flags: Flags): boolean {
  return flags['include-unlabeled'] || hasDeclared(flags);
}

export function scopeOf({ flags, given }: Arguments, namespaces: Namespaces): Scope {
  return {
    namespaces,
    schemes: schemesWith(flags['name-pattern']),
    vouchingLabels: optsAllIn(flags) ? parseSelector(MANAGED_LABEL) : flags.selector,
    kinds: flags.kinds,
    reach: flags['skip-other-namespaces'] ? 'skips-others' : 'everywhere',
    strict: strictnessOf(flags, given.has('strict')),
    skipSources: flags['skip-source'],
    needsSecrets: given.has('kinds') && flags.kinds.includes('Secret'),
    chunkSize: flags['chunk-size'],
  };
}

function strictnessOf(flags: Flags, isGiven: boolean): Scope['strict'] {
  if (isGiven) return flags.strict ? 'always' : 'never';
  return flags['delete-orphaned'] || flags.all ? 'always' : 'if-forbidden';
}

export function selectionOf({ flags, given }: Arguments, namespaces: Namespaces): Selection {
  return {
    namespaces,
    excludedNamespaces: flags['exclude-namespace'],
    kinds: flags.kinds,
    families: flags.family,
    selector: optsAllIn(flags) && !given.has('selector') ? [] : flags.selector,
  };
}

export function policyOf(flags: Flags): Policy {
  return {
    keep: flags.keep,
    minAge: flags['min-age'],
    trim: flags.trim,
    deleteOrphaned: flags['delete-orphaned'],
    deleteRetired: flags['delete-retired'],
    namedFamilies: flags.family,
    all: flags.all
      ? {
          skipsSecrets: skipsSecrets(flags),
        }
      : undefined,
    grace: flags.grace,
    namespaceLimit: flags['namespace-limit'],
  };
}

export function backupDirOf(flags: Flags, platform: string): string {
  return resolve(flags['backup-dir'] ?? defaultBackupDir(platform));
}

export function skipsSecrets(flags: Flags): boolean {
  return !flags.kinds.includes('Secret') || flags['skip-source'].includes('secrets');
}

/** A run that does not read Secrets cannot keep its backup in them. */
export function backupSettingsOf({ flags, given }: Arguments, platform: string, readsSecrets: boolean): BackupSettings {
  const stores = (): BackupSettings['stores'] => {
    if (flags['no-backup']) return 'none';
    if (flags['backup-in-cluster']) return given.has('backup-dir') ? 'both' : 'cluster';
    if (given.has('backup-in-cluster') || !readsSecrets) return 'folder';
    return given.has('backup-dir') ? 'folder-first' : 'either';
  };
  return {
    stores: stores(),
    dir: backupDirOf(flags, platform),
    recipients: flags['backup-recipient'],
    retention: flags['backup-retention'],
    overridesRetention: given.has('backup-retention'),
  };
}

export function connectionOf(flags: Flags): ConnectionFlags {
  const those = (...names: FlagName[]): object =>
    Object.fromEntries(names.flatMap((name) => (flags[name] ? [[name, flags[name]]] : [])));
  return {
    kubeconfig: flags.kubeconfig,
    kuberc: flags.kuberc,
    names: { context: flags.context, cluster: flags.cluster, user: flags.user },
    cluster: those(
      'server',
      'certificate-authority',
      'tls-server-name',
      'insecure-skip-tls-verify',
      'disable-compression',
    ),
    user: {
      ...those('token', 'as', 'as-uid', 'as-user-extra', 'client-certificate', 'client-key'),
      ...(flags['as-group'].length > 0 && { 'as-groups': [...flags['as-group']] }),
    },
    requestTimeout: flags['request-timeout'],
  };
}

/** Refuses flags that make no sense together. */
export function checkConflicts(args: Arguments): void {
  const conflict = conflictsIn(args).find(([applies]) => applies);
  if (conflict) throw new Failure(conflict[1]);
}

// prettier-ignore
function conflictsIn({ command, flags, given }: Arguments): [applies: boolean, message: string][] {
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
    [flags['skip-other-namespaces'] && spansNamespaces && !hasDeclared(flags), '--skip-other-namespaces only works in one namespace; use it with -n'],
    [output === 'name' && (everywhere || fromFiles), '-o name cannot be used with -A or -f, because it does not show namespaces; use -o json'],
    [fromFiles && given.has('dry-run') && flags['dry-run'] !== 'client', '-f only previews, without a server; leave out --dry-run'],
    [fromFiles && flags.pushgateway !== undefined, '--pushgateway cannot be used with -f, which only previews; leave it out'],
    [flags['detailed-exitcode'] && dryRunOf(flags) === 'none', '--detailed-exitcode is for previews; add --dry-run'],
    [flags.quiet && output !== 'json' && output !== 'yaml', '--quiet would hide errors; use it with -o json or -o yaml'],
    [flags['no-backup'] && given.has('backup-recipient'), '--no-backup and --backup-recipient contradict each other; use one of them'],
    [flags['no-backup'] && flags['backup-in-cluster'], '--no-backup and --backup-in-cluster contradict each other; use one of them'],
    [flags['backup-in-cluster'] && skipsSecrets(flags), '--backup-in-cluster keeps backups in Secrets, and --kinds configmaps or --skip-source secrets leaves Secrets alone; leave that flag out, or use --backup-dir instead'],
    [command === 'restore' && given.has('since') && !flags.list, '--since only works with --list; add --list, or leave it out'],
    [command === 'restore' && everywhere && !flags.list, '-A only works with restore --list; to restore in all namespaces, give the name of a run and no -n'],
    [flags.print && flags.list, '--print and --list contradict each other; use one of them'],
    [flags.all && !hasDeclared(flags), '--all needs a build; add -k DIR or --declared FILE. For all namespaces, use -A'],
    [flags.all && !flags['delete-retired'], '--all only works with --delete-retired; add that flag, or leave --all out'],
    [given.has('kinds') && flags.kinds.includes('Secret') && flags['skip-source'].includes('secrets'), '--kinds asks for Secrets and --skip-source leaves them out; use one of them'],
  ];
}
