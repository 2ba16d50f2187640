import { MANAGED_LABEL } from '../../model/metadata.ts';
import { parseSelector } from '../../model/selector.ts';
import {
  always,
  asText,
  configKind,
  duration,
  durationOrNone,
  everyValue,
  isOn,
  listOf,
  namePattern,
  namespaceName,
  namespacePattern,
  optional,
  pushgatewayUrl,
  requestTimeout,
  retentionTime,
  skippableSource,
  trimmableRule,
  userExtra,
  wholeNumber,
} from './values.ts';
import type { FlagReader } from './values.ts';

export const COMMANDS = ['prune', 'explain', 'graph', 'check', 'restore', 'status'] as const;
/** `prune` is what runs when no command is named. */
export type Command = (typeof COMMANDS)[number];

/** The first of each is the default. */
const OUTPUT_FORMATS: Record<Command, readonly string[]> = {
  prune: ['table', 'wide', 'summary', 'json', 'yaml', 'name'],
  explain: ['text', 'json', 'yaml'],
  graph: ['tree', 'dot'],
  check: ['table', 'json', 'yaml'],
  restore: ['table', 'json', 'yaml'],
  status: ['table', 'json', 'yaml'],
};

interface Definition {
  short?: string;
  /** What its value is called in the help. A switch has none. */
  value?: string;
  /** The value of the flag alone. Such a flag takes another only after `=`. */
  bare?: string;
  choices?: readonly string[];
  default?: string;
  /** A repeat is an error unless this says what it means. kubectl's own flags keep kubectl's meaning. */
  repeat?: 'adds' | 'last wins';
  /** Its value is never printed. */
  secret?: true;
  /** The commands whose `--help` has it, since most runs use it. `options` has them all. */
  commonIn?: readonly Command[];
  read: FlagReader<unknown>;
  commands: readonly Command[];
  help: string;
}

type Group = Record<string, Definition>;

const SCANNING = ['prune', 'explain', 'graph', 'check'] as const;
const JUDGING = ['prune', 'explain', 'graph'] as const;
const LISTING = ['prune', 'graph', 'check', 'status'] as const;
const PRUNE = ['prune'] as const;
const RESTORE = ['restore'] as const;
const AS_IN_KUBECTL = { repeat: 'last wins', commands: COMMANDS } as const;
const TEXT = { ...AS_IN_KUBECTL, read: optional(asText) };
// The last value wins, as in kubectl, so that a patch can change a CronJob's limit by appending a flag.
const NUMBER = { value: 'N', repeat: 'last wins', read: optional(wholeNumber) } as const;
const DURATION = { value: 'DURATION', repeat: 'last wins', read: optional(duration) } as const;

// prettier-ignore
const SELECTION = {
  kustomize: { short: 'k', value: 'DIR', repeat: 'adds', read: everyValue, commands: JUDGING, commonIn: JUDGING, help: 'Clean up after this kustomization: consider the old versions of the objects that it generates, and keep what it declares. No label is needed.' },
  declared: { value: 'FILE', repeat: 'adds', read: everyValue, commands: JUDGING, help: 'Like -k, for manifests that are already built: a file, a folder or -. Nothing is applied.' },
  namespace: { ...AS_IN_KUBECTL, short: 'n', value: 'NAME', read: optional(namespaceName), commonIn: COMMANDS, help: "Work in this namespace instead of the context's. With restore and -f, look at this namespace only." },
  'all-namespaces': { short: 'A', repeat: 'last wins', read: isOn, commands: [...LISTING, 'restore'], commonIn: LISTING, help: 'Work in all namespaces. With restore, only beside --list.' },
  'namespace-selector': { value: 'SELECTOR', read: optional(parseSelector), commands: LISTING, help: 'With -A or -f, work only in the namespaces with these labels.' },
  'exclude-namespace': { value: 'NAME,...', repeat: 'adds', read: listOf(namespacePattern), commands: LISTING, help: 'With -A or -f, leave these namespaces alone. * is a wildcard.' },
  selector: { short: 'l', value: 'SELECTOR', default: MANAGED_LABEL, read: always(parseSelector), commands: JUDGING, help: 'Only consider generated objects with these labels. Beside -k or --include-unlabeled it only narrows the run.' },
  'include-unlabeled': { read: isOn, commands: JUDGING, commonIn: JUDGING, help: `Also consider objects without the label ${MANAGED_LABEL}. One is deleted only if its name is verified as generated.` },
  family: { value: 'BASE,...', repeat: 'adds', read: listOf(asText), commands: JUDGING, help: 'Only consider objects with these base names, such as web-config. * is a wildcard.' },
  kinds: { value: 'KIND,...', default: 'configmaps,secrets', read: listOf(configKind), commands: SCANNING, help: 'Only consider these kinds. With configmaps alone, Secrets are never read.' },
  'all-names': { read: isOn, commands: ['check'], commonIn: ['check'], help: 'Also report missing ConfigMaps and Secrets whose names are not generated.' },
  'name-pattern': { value: 'REGEX', read: optional(namePattern), commands: SCANNING, help: 'Also treat names that match this as generated. It must match the whole name, and its first group is the base name.' },
} satisfies Group;

// prettier-ignore
const RETENTION = {
  keep: { ...NUMBER, commands: JUDGING, commonIn: JUDGING, help: 'Keep this many old versions of each object, instead of revisionHistoryLimit. Versions that something refers to always stay.' },
  'min-age': { ...DURATION, default: '1h', read: always(duration), commands: JUDGING, commonIn: PRUNE, help: 'Keep objects younger than this, such as 0, 90s, 1h30m, 7d or 2w.' },
  grace: { ...DURATION, read: optional(durationOrNone), commands: JUDGING, help: 'Delete in two runs: mark unused objects now, and delete those that were marked at least this long ago. Applying an object again removes its mark. The default is none, but --min-age where Argo CD or Flux deploys out of sight.' },
  trim: { value: 'orphaned,selected', repeat: 'adds', read: listOf(trimmableRule), commands: JUDGING, help: 'Also delete old versions where nothing refers to any version (orphaned), or where they are loaded by label (selected). The newest version stays.' },
  'delete-retired': { read: isOn, commands: JUDGING, commonIn: ['prune', 'explain'], help: 'Also delete the versions that the -k build, Flux or Argo CD no longer wants, once no rollback needs them.' },
  all: { read: isOn, commands: JUDGING, help: 'With -k and --delete-retired: the build is all there is in its namespaces, so also delete what renamed and removed generators left there. Implies --strict unless you pass --strict=false.' },
  'delete-orphaned': { read: isOn, commands: JUDGING, help: 'Where nothing refers to any version of an object, delete them all, the newest too. Implies --strict unless you pass --strict=false.' },
} satisfies Group;

// prettier-ignore
const SOURCES = {
  strict: { read: isOn, commands: SCANNING, help: 'Stop if any kind or namespace cannot be read. By default, a run stops if it has something to change and one is forbidden. With false, it goes on regardless.' },
  'skip-source': { value: 'RESOURCE.GROUP|GROUP,...', repeat: 'adds', read: listOf(skippableSource), commands: SCANNING, help: 'Do not look for references in these kinds.' },
  'skip-other-namespaces': { read: isOn, commands: SCANNING, help: 'With -n, do not look for references in the built-in kinds of other namespaces, and do not stop for what is forbidden outside the namespace. Faster, but an object that is used from another namespace may be deleted.' },
  filename: { short: 'f', value: 'FILE', repeat: 'adds', read: everyValue, commands: SCANNING, commonIn: ['explain', 'graph', 'check'], help: 'Preview from saved kubectl output instead of a cluster: a file, a folder or -.' },
  'chunk-size': { ...NUMBER, commands: SCANNING, help: 'Objects per list request, or 0 for all at once. By default it starts at 500, or 50 for Secrets, and adapts to the size of the objects.' },
} satisfies Group;

// prettier-ignore
const CHANGES = {
  'dry-run': { value: 'client|server|none', bare: 'client', choices: ['client', 'server', 'none'], default: 'none', read: always(asText), commands: COMMANDS, commonIn: ['prune', 'restore'], help: 'Show what would happen, and change nothing. With server, the API server also checks each change.' },
  yes: { short: 'y', read: isOn, commands: ['prune', 'restore'], commonIn: ['prune', 'restore'], help: 'Do not ask for confirmation.' },
  plan: { value: 'FILE', read: optional(asText), commands: PRUNE, help: 'Delete at most what this saved output of --dry-run -o json (or yaml) deletes. Each object is checked again first.' },
  'max-delete': { ...NUMBER, commands: PRUNE, help: 'If more than this many objects would be deleted, delete nothing and exit 1.' },
  'namespace-limit': { ...NUMBER, commands: PRUNE, help: 'Delete at most this many objects in each namespace, oldest first, and leave the rest for later runs.' },
  settle: { ...DURATION, value: 'DURATION|none', default: '5s', read: always(durationOrNone), commands: PRUNE, help: 'Wait this long after deleting, then put back any object that is needed again.' },
  timeout: { ...DURATION, commands: COMMANDS, help: 'Stop after this long and exit 1. Objects that are needed again are still put back.' },
} satisfies Group;

// prettier-ignore
const BACKUPS = {
  'backup-dir': { value: 'DIR', read: optional(asText), commands: ['prune', 'explain', 'check', 'restore', 'status'], commonIn: ['check', 'restore'], help: 'The folder for backups, in place of one in your home directory. With this flag, only the Secrets that the folder cannot hold are backed up in the cluster.' },
  'backup-in-cluster': { read: isOn, commands: PRUNE, help: "Keep each namespace's backup only in that namespace, in Secrets, or beside --backup-dir in both places. With false, use only the folder." },
  'no-backup': { read: isOn, commands: PRUNE, help: 'Delete without a backup. What is deleted cannot be restored.' },
  'backup-recipient': { value: 'AGE_PUBLIC_KEY,...', repeat: 'adds', read: listOf(asText), commands: PRUNE, help: 'Encrypt the backups of Secrets to these age keys. A folder holds Secrets only with this flag.' },
  'backup-retention': { ...DURATION, value: 'DURATION|forever', default: '30d', read: always(retentionTime), commands: PRUNE, help: "How long this run's backup is kept. If you give it, it also applies to earlier backups in the folder, and with --backup-in-cluster to those in the cluster." },
  list: { read: isOn, commands: RESTORE, commonIn: RESTORE, help: 'List the runs that have a backup, or the objects in RUN.' },
  since: { ...DURATION, commands: ['restore', 'status'], commonIn: ['restore', 'status'], help: 'Look only at the runs of this last period, such as 24h. For restore it needs --list, and for status the default is 7d.' },
  print: { read: isOn, commands: RESTORE, commonIn: RESTORE, help: 'Print the saved ConfigMaps as manifests, and change nothing. Secrets are never printed.' },
  pin: { read: isOn, commands: RESTORE, commonIn: RESTORE, help: 'Annotate restored objects with cfg-gc/keep, so that later runs keep them. It is the default for an object that you name and no pod spec does.' },
  identity: { value: 'FILE', read: optional(asText), commands: RESTORE, commonIn: RESTORE, help: 'The age key file that decrypts Secrets.' },
} satisfies Group;

// prettier-ignore
const OUTPUT = {
  output: { ...AS_IN_KUBECTL, short: 'o', value: 'FORMAT', read: always(asText), commonIn: COMMANDS, help: 'Output format.' },
  'no-headers': { read: isOn, commands: ['prune', 'check', 'restore', 'status'], help: 'Print only the rows. The summary goes to stderr.' },
  'detailed-exitcode': { read: isOn, commands: PRUNE, help: 'With --dry-run or -f, exit 2 if something would be deleted.' },
  quiet: { read: isOn, commands: PRUNE, help: 'With -o json or yaml, print only that document. It includes all warnings and errors.' },
  events: { read: isOn, commands: PRUNE, help: 'Record Kubernetes Events with the names of what was deleted (ConfigPruned) and marked (ConfigUnused).' },
  pushgateway: { value: 'URL', secret: true, read: optional(pushgatewayUrl), commands: PRUNE, help: "Send the run's metrics to this Prometheus Pushgateway." },
  verbose: { ...AS_IN_KUBECTL, short: 'v', value: 'LEVEL', bare: '1', read: optional(wholeNumber), help: "Log each request and its duration, and kustomize's deprecation warnings, to stderr. Bodies and headers are never logged." },
  version: { read: isOn, commands: COMMANDS, help: 'Print the version.' },
  help: { ...AS_IN_KUBECTL, short: 'h', read: isOn, help: 'Print the examples and the common flags.' },
} satisfies Group;

// prettier-ignore
const CONNECTION = {
  kubeconfig: { ...TEXT, value: 'FILE', help: 'The kubeconfig file.' },
  kuberc: { ...TEXT, value: 'FILE', help: "kubectl's preferences, of which only the policy on credential plugins applies." },
  context: { ...TEXT, value: 'NAME', help: 'The kubeconfig context.' },
  cluster: { ...TEXT, value: 'NAME', help: 'The kubeconfig cluster.' },
  user: { ...TEXT, value: 'NAME', help: 'The kubeconfig user.' },
  server: { ...TEXT, short: 's', value: 'URL', help: 'The API server.' },
  token: { ...TEXT, value: 'TOKEN', secret: true, help: 'A bearer token.' },
  as: { ...TEXT, value: 'USER', help: 'The user to impersonate.' },
  'as-group': { ...AS_IN_KUBECTL, value: 'GROUP', repeat: 'adds', read: everyValue, help: 'A group to impersonate.' },
  'as-uid': { ...TEXT, value: 'UID', help: 'The uid to impersonate.' },
  'as-user-extra': { ...AS_IN_KUBECTL, value: 'KEY=VALUE', repeat: 'adds', read: userExtra, help: 'An extra field of the user to impersonate.' },
  'certificate-authority': { ...TEXT, value: 'FILE', help: "The server's certificate authority." },
  'client-certificate': { ...TEXT, value: 'FILE', help: 'A client certificate.' },
  'client-key': { ...TEXT, value: 'FILE', help: "The client certificate's key." },
  'tls-server-name': { ...TEXT, value: 'NAME', help: "The name that the server's certificate must have." },
  'insecure-skip-tls-verify': { ...AS_IN_KUBECTL, read: isOn, help: "Do not verify the server's certificate." },
  'disable-compression': { ...AS_IN_KUBECTL, read: isOn, help: 'Do not ask for compressed responses.' },
  'request-timeout': { ...AS_IN_KUBECTL, value: 'DURATION', default: '1m', read: always(requestTimeout), help: 'How long to wait for the server in each request. 0 means the default.' },
} satisfies Group;

const DEFINITIONS = { ...SELECTION, ...RETENTION, ...SOURCES, ...CHANGES, ...BACKUPS, ...OUTPUT, ...CONNECTION };

export type FlagName = keyof typeof DEFINITIONS;
/** The checked value of every flag. */
export type Flags = { readonly [Name in FlagName]: ReturnType<(typeof DEFINITIONS)[Name]['read']> };

export const FLAG_NAMES = Object.keys(DEFINITIONS) as FlagName[];

export interface Flag extends Definition {
  name: FlagName;
  group: string;
}

export const CONNECTION_GROUP = 'Connection, as in kubectl';

/** The one table behind parsing, help, completion and the flag reference. */
export const FLAGS: readonly Flag[] = Object.entries<Group>({
  Selection: SELECTION,
  Retention: RETENTION,
  Sources: SOURCES,
  Changes: CHANGES,
  Backups: BACKUPS,
  Output: OUTPUT,
  [CONNECTION_GROUP]: CONNECTION,
}).flatMap(([group, flags]) =>
  Object.entries(flags).map(([name, flag]) => ({ ...flag, name: name as FlagName, group })),
);

export function flagsOf(command: Command): Flag[] {
  const choices = OUTPUT_FORMATS[command];
  const output = { choices, default: choices[0], help: `Output format: ${choices.join(', ')}.` };
  return FLAGS.filter(({ commands }) => commands.includes(command)).map((flag) =>
    flag.name === 'output' ? { ...flag, ...output } : flag,
  );
}

export function needsValue(flag: Flag): boolean {
  return flag.value !== undefined && flag.bare === undefined;
}

export function commandName(command: Command): string {
  return command === 'prune' ? 'kubectl cfg-gc' : `kubectl cfg-gc ${command}`;
}
