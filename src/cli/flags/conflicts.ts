import { Failure } from '../../util/failure.ts';
import type { Arguments } from './argv.ts';
import { dryRunOf, hasDeclared, skipsSecrets } from './options.ts';
import { FLAGS } from './table.ts';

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
