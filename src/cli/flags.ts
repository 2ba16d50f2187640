export const COMMANDS = ['prune', 'explain', 'graph', 'check', 'restore'] as const;
/** `prune` is what runs when no command is named. */
export type Command = (typeof COMMANDS)[number];

export interface Flag {
  name: string;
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
  commands: readonly Command[];
  help: string;
}

const SCANNING = ['prune', 'explain', 'graph', 'check'] as const;
const JUDGING = ['prune', 'explain', 'graph'] as const;
const LISTING = ['prune', 'graph', 'check'] as const;
const WRITING = ['prune', 'restore'] as const;
const PRUNE = ['prune'] as const;
const RESTORE = ['restore'] as const;

const ofKubectl = (flag: Omit<Flag, 'commands'>): Flag => ({ repeat: 'last wins', commands: COMMANDS, ...flag });
const output = (commands: readonly Command[], ...choices: [string, ...string[]]): Flag => ({
  name: 'output',
  short: 'o',
  value: 'FORMAT',
  choices,
  default: choices[0],
  repeat: 'last wins',
  commands,
  help: `Output format: ${choices.join(', ')}.`,
});

export const CONNECTION = 'Connection, as in kubectl';

/** The one table behind parsing, help, completion and the flag reference. */
// prettier-ignore
export const FLAG_GROUPS: Record<string, readonly Flag[]> = {
  Selection: [
    ofKubectl({ name: 'namespace', short: 'n', value: 'NAME', help: "Work in this namespace, and not in the context's. For restore and -f, only in this one." }),
    { name: 'all-namespaces', short: 'A', repeat: 'last wins', commands: LISTING, help: 'Work in all namespaces.' },
    { name: 'exclude-namespace', value: 'NAME,...', repeat: 'adds', commands: LISTING, help: 'With -A or -f, leave these namespaces alone.' },
    { name: 'selector', short: 'l', value: 'SELECTOR', default: 'cfg-gc/managed=true', commands: JUDGING, help: 'The labels that opt a generated object in.' },
    { name: 'include-unlabeled', commands: JUDGING, help: 'Opt in every generated object. One without the label goes only with proof that it was generated.' },
    { name: 'family', value: 'BASE,...', repeat: 'adds', commands: JUDGING, help: 'Only the families with these base names.' },
    { name: 'kinds', value: 'KIND,...', default: 'configmaps,secrets', commands: SCANNING, help: 'With configmaps alone, no request for Secrets is sent.' },
    { name: 'name-pattern', value: 'REGEX', commands: SCANNING, help: 'One more naming scheme. It must match the whole name; its first group is the base name.' },
  ],
  Retention: [
    { name: 'keep', value: 'N', commands: JUDGING, help: 'Old revisions to keep per family, in place of revisionHistoryLimit. It never frees a referenced object.' },
    { name: 'min-age', value: 'DURATION', default: '1h', commands: JUDGING, help: 'Keep what is younger: 0, 90s, 1h30m, 7d, 2w.' },
    { name: 'delete-orphaned', commands: JUDGING, help: 'Also delete families that nothing names. Implies --strict, unless --strict=false is given.' },
  ],
  Sources: [
    { name: 'strict', commands: SCANNING, help: 'Read every source in all namespaces, and stop if one is unchecked.' },
    { name: 'skip-source', value: 'RESOURCE.GROUP|GROUP,...', repeat: 'adds', commands: SCANNING, help: 'Leave additional sources out on purpose.' },
    { name: 'filename', short: 'f', value: 'FILE', repeat: 'adds', commands: SCANNING, help: 'Preview from saved kubectl get output: a file, a folder or -. Contacts no cluster.' },
    { name: 'chunk-size', value: 'N', commands: SCANNING, help: 'Objects per list request; 0 for all at once. Unless given, 500 at first, and up to 5000 where objects are small.' },
  ],
  Changes: [
    { name: 'dry-run', value: 'client|server|none', bare: 'client', choices: ['client', 'server', 'none'], default: 'none', commands: COMMANDS, help: 'Change nothing. Alone it means client; server also has the API server try each change.' },
    { name: 'yes', short: 'y', commands: WRITING, help: 'Go ahead without asking.' },
    { name: 'max-delete', value: 'N', commands: PRUNE, help: 'If the plan is larger, delete nothing and exit 1.' },
    { name: 'settle', value: 'DURATION|none', default: '5s', commands: PRUNE, help: 'Wait this long after deleting, then put back what something names again.' },
    { name: 'timeout', value: 'DURATION', commands: COMMANDS, help: 'Stop in good order after this long, and exit 1. Putting back is not cut short.' },
  ],
  Backups: [
    { name: 'backup-dir', value: 'DIR', commands: ['prune', 'check', 'restore'], help: "Where backups are kept, if not in the user's state folder." },
    { name: 'no-backup', commands: PRUNE, help: 'Write no backup.' },
    { name: 'backup-recipient', value: 'AGE_PUBLIC_KEY,...', repeat: 'adds', commands: PRUNE, help: 'Also save Secrets, encrypted to these keys. Without one they cannot be restored.' },
    { name: 'backup-retention', value: 'DURATION', default: '30d', commands: PRUNE, help: 'Remove the backups of older runs.' },
    { name: 'list', commands: RESTORE, help: 'List the runs, or the objects in RUN.' },
    { name: 'pin', commands: RESTORE, help: 'Annotate what is restored with cfg-gc/keep, so that the next run keeps it.' },
    { name: 'identity', value: 'FILE', commands: RESTORE, help: 'The age key file that decrypts Secrets.' },
  ],
  Output: [
    output(PRUNE, 'table', 'wide', 'json', 'yaml', 'name'),
    output(['explain'], 'text', 'json', 'yaml'),
    output(['graph'], 'tree', 'dot'),
    output(['check', 'restore'], 'table', 'json', 'yaml'),
    { name: 'no-headers', commands: ['prune', 'check', 'restore'], help: 'Print rows alone; the summary goes to stderr.' },
    { name: 'detailed-exitcode', commands: PRUNE, help: 'With --dry-run or -f, exit 2 if something would be deleted.' },
    { name: 'quiet', commands: PRUNE, help: 'With -o json or yaml, print nothing but that document, which holds all warnings and errors.' },
    { name: 'pushgateway', value: 'URL', secret: true, commands: PRUNE, help: "Send the run's metrics to this Prometheus Pushgateway." },
    { name: 'verbose', short: 'v', value: 'LEVEL', bare: '1', repeat: 'last wins', commands: COMMANDS, help: 'Show each request and its time on stderr. No level shows a body or a header.' },
    { name: 'version', commands: COMMANDS, help: 'Print the version.' },
    { name: 'help', short: 'h', repeat: 'last wins', commands: COMMANDS, help: 'Print this help.' },
  ],
  [CONNECTION]: [
    ofKubectl({ name: 'kubeconfig', value: 'FILE', help: 'The kubeconfig file.' }),
    ofKubectl({ name: 'context', value: 'NAME', help: 'The kubeconfig context.' }),
    ofKubectl({ name: 'cluster', value: 'NAME', help: 'The kubeconfig cluster.' }),
    ofKubectl({ name: 'user', value: 'NAME', help: 'The kubeconfig user.' }),
    ofKubectl({ name: 'server', short: 's', value: 'URL', help: 'The API server.' }),
    ofKubectl({ name: 'token', value: 'TOKEN', secret: true, help: 'A bearer token.' }),
    ofKubectl({ name: 'as', value: 'USER', help: 'The user to impersonate.' }),
    ofKubectl({ name: 'as-group', value: 'GROUP', repeat: 'adds', help: 'A group to impersonate.' }),
    ofKubectl({ name: 'as-uid', value: 'UID', help: 'The uid to impersonate.' }),
    ofKubectl({ name: 'certificate-authority', value: 'FILE', help: "The server's certificate authority." }),
    ofKubectl({ name: 'client-certificate', value: 'FILE', help: 'A client certificate.' }),
    ofKubectl({ name: 'client-key', value: 'FILE', help: "The client certificate's key." }),
    ofKubectl({ name: 'tls-server-name', value: 'NAME', help: "The name that the server's certificate must have." }),
    ofKubectl({ name: 'insecure-skip-tls-verify', help: "Do not verify the server's certificate." }),
    ofKubectl({ name: 'disable-compression', help: 'Do not ask for compressed answers.' }),
    ofKubectl({ name: 'request-timeout', value: 'DURATION', default: '1m', help: 'The deadline of each request. 0 means the default, since every request has one.' }),
  ],
};

export const FLAGS: readonly Flag[] = Object.values(FLAG_GROUPS).flat();

export function flagsOf(command: Command): Flag[] {
  return FLAGS.filter(({ commands }) => commands.includes(command));
}

export function needsValue(flag: Flag): boolean {
  return flag.value !== undefined && flag.bare === undefined;
}

export function invocation(command: Command): string {
  return command === 'prune' ? 'kubectl cfg-gc' : `kubectl cfg-gc ${command}`;
}
