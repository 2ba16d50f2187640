// From checked flags to the settings of each step.
import { resolve } from 'node:path';
import { defaultBackupDir } from '../../backup/folder.ts';
import type { BackupSettings } from '../../backup/save.ts';
import type { ConnectionFlags } from '../../cluster/config/target.ts';
import { MANAGED_LABEL } from '../../model/metadata-keys.ts';
import type { Namespaces } from '../../model/names.ts';
import type { Policy, Selection } from '../../model/plan.ts';
import { parseSelector } from '../../model/selector.ts';
import { schemesWith } from '../../plan/schemes.ts';
import type { Scope } from '../../scan/scope.ts';
import type { Arguments } from './argv.ts';
import type { FlagName, Flags } from './table.ts';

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
