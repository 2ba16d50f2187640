import type { KeepSettings } from './metadata.ts';
import { idOf, resourceOf } from './names.ts';
import type { ConfigKind, ConfigName, GroupKind, Namespaces, ObjectName } from './names.ts';
import type { Labels, Selector } from './selector.ts';

/** What one scan saw. It holds names, times, keys and field paths, and no value of any object's data. */
export interface Snapshot {
  /** By the server's clock, when the scan started. */
  now: number;
  /** By id, opted in or not. */
  generated: ReadonlyMap<string, Generated>;
  /** The ids of all ConfigMaps and Secrets, generated or not. */
  present: ReadonlySet<string>;
  /** These have the label that opts in, but a name that fits no scheme. */
  labeledButNotGenerated: readonly ConfigName[];
  /** By the id of the object that is named, with the most telling reference first. */
  references: ReadonlyMap<string, readonly Reference[]>;
  labelConsumers: readonly LabelConsumer[];
  /** `spec.revisionHistoryLimit`, by the id of the object that sets it. */
  historyLimits: ReadonlyMap<string, number>;
  /** The highest revision number of each object that owns history, by its id. */
  latestRevisions: ReadonlyMap<string, number>;
  /** The owner of each ReplicaSet and ControllerRevision, by the id of that history. */
  historyOwners: ReadonlyMap<string, ObjectName>;
  /** The label keys that the workloads of each namespace have. */
  workloadLabels: ReadonlyMap<string, ReadonlySet<string>>;
  /** By name, for the Namespaces that have any. */
  namespaceKeepSettings: ReadonlyMap<string, KeepSettings>;
  /** By id. */
  deployers: ReadonlyMap<string, Deployer>;
  /** Where each kind was read, by its qualified name. */
  kindsRead: ReadonlyMap<string, Namespaces>;
  unchecked: readonly Unchecked[];
  /** The Namespaces that the server refused, and that `--skip-source` did not leave out. Any may have a pin. */
  refusedNamespaces: ReadonlySet<string>;
}

/** A ConfigMap or Secret whose name fits a naming scheme. */
export interface Generated extends ConfigName {
  id: string;
  uid: string;
  resourceVersion: string;
  /** Its resourceVersion before `--grace` marked it. */
  firstVersion: string;
  scheme: string;
  baseName: string;
  labels: Labels;
  /** The keys of its data, and never their values. */
  keys: readonly string[];
  /** The app that it says it belongs to, by the tool or the label that says so. */
  apps: Readonly<Record<string, string>>;
  /** Of its data. */
  bytes: number;
  /** About how large the whole object is as JSON. */
  totalBytes: number;
  createdAt?: number;
  /** Orders the versions. It is earlier than `createdAt` for an object that was restored, by cfg-gc or by Velero. */
  firstCreatedAt?: number;
  /** A label or its content shows that it really was generated. */
  verified: boolean;
  /** The build has it, and its content in the cluster does not match its hash, as after `envsubst`. */
  changedAfterBuild: boolean;
  keepSettings?: KeepSettings;
  pushesCopies: boolean;
  /** Its annotations ask or allow a tool to copy it into other namespaces. */
  mayHaveCopies: boolean;
  tracking?: Tracking;
  /** Of `--grace`. A mark that a later write has voided has no time. */
  mark?: { since?: number };
  ownership?: Ownership;
  protectedType?: ProtectedType;
}

export type Ownership =
  { by: 'deletion' } | { by: 'owner'; kind: string; name: string } | { by: 'finalizer'; finalizer: string };

/** What the object is, as in `a Helm release`. */
export type ProtectedType = string;

/** An object that names a ConfigMap or Secret. */
export interface Referrer extends ObjectName {
  id: string;
  role: 'workload' | 'history' | 'pod' | 'other' | 'declared';
  /** The controller of a pod or of history. */
  owner?: ObjectName;
  revision?: number;
  /** A Pod or Job that will not run again. */
  finished?: boolean;
  /** History that pods run on, or are meant to. */
  live?: boolean;
  managedBy?: 'helm' | 'kapp';
  /** Of a custom kind, as `--skip-source` takes it. */
  source?: string;
}

export interface Reference {
  referrer: Referrer;
  /** The id of the ConfigMap or Secret that is named. */
  target: string;
  field: string;
  /** A pod spec's field, another field that is known to hold a name, any other text, or a declared manifest's own name. */
  via: 'pod-spec' | 'field' | 'mention' | 'declared';
  optional?: boolean;
  /** Nothing near the referrer has the name, so it is taken to mean this object. */
  isGuess?: boolean;
  /** From a copy to its source, which it keeps only while something uses the copy. */
  whileUsed?: boolean;
  /** It keeps its target, but is too weak a sign of use to let the rest of the family go. */
  onlyKeeps?: boolean;
  /** From a deploying tool's list of what it deployed, which does not show how the object is used. */
  inventory?: { wording?: string };
  /** Only until the snapshot is built: it stands for a reference to each of these. */
  allTargets?: readonly string[];
}

/** An object that picks ConfigMaps or Secrets by their labels, and not by name. */
export interface LabelConsumer {
  referrer: Referrer;
  selector: Selector;
  /** Its real selector could not be found out. */
  isGuess?: boolean;
  kinds: readonly ConfigKind[];
  namespaces: Namespaces;
}

/** A source that was not read, or not read whole. */
export interface Unchecked {
  source: string;
  message: string;
  /** Left out on purpose, which satisfies `--strict`. */
  skipped?: true;
  /** The server answered 403, and no flag excuses that. */
  forbidden?: true;
  clusterScoped?: true;
  /** Read in the run's own namespace, but not in the others. */
  partly?: true;
}

/** The source that stands for all the namespaces outside a run. */
export const OTHER_NAMESPACES = 'other-namespaces';

export function isDeclared({ referrer }: Reference): boolean {
  return referrer.role === 'declared';
}

export function referencesTo(snapshot: Snapshot, { id }: { id: string }): readonly Reference[] {
  return snapshot.references.get(id) ?? [];
}

export function isSameVersion(object: Generated, other: { uid?: unknown; resourceVersion?: unknown }): boolean {
  return object.uid === other.uid && object.resourceVersion === other.resourceVersion;
}

/** The workload that a referrer is, or whose history it is. Any owner of history is a workload. */
export function workloadOf(snapshot: Snapshot, referrer: Referrer): ObjectName | undefined {
  if (referrer.role === 'workload' || snapshot.latestRevisions.has(referrer.id)) return referrer;
  return referrer.role === 'history' ? referrer.owner : undefined;
}

/** What people know a referrer by: the workload or other controller behind a pod or a revision, or itself. */
export function rootOf(snapshot: Snapshot, referrer: Referrer): ObjectName {
  const { owner } = referrer;
  return owner ? (snapshot.historyOwners.get(idOf(owner)) ?? owner) : referrer;
}

export function isLatestRevision(snapshot: Snapshot, { owner, revision }: Referrer): boolean {
  return owner !== undefined && revision !== undefined && snapshot.latestRevisions.get(idOf(owner)) === revision;
}

/** History that nothing runs on, and that only a rollback would bring to life. */
export function isIdleHistory({ role, live }: Referrer): boolean {
  return role === 'history' && !live;
}

// What deploying tools say of themselves and of their objects, in a form that is the same for all of them.

/** An object that stands for one deployment, such as an Argo CD Application or a Flux Kustomization. */
export interface Deployer {
  id: string;
  type: GroupKind;
  /** As in `Argo CD app shop`. */
  title: string;
  /** What a claim may call it. */
  keys: readonly string[];
  /** Why its word cannot be taken now. It follows the title: `is syncing`. */
  withheld?: string;
  /** It may be applying objects that it does not list yet. */
  isReconciling?: boolean;
  /** Where it has deployed something. An object elsewhere is from another deployer of that name, as on a hub. */
  namespaces: ReadonlySet<string>;
  /** False if its owner has told it never to prune. */
  prunes: boolean;
  /** The ids of what it lists as no longer wanted. Absent where that is all which its inventory lacks. */
  surplus?: ReadonlySet<string>;
  /** The ids of what it lists while it has not settled. */
  undecided?: ReadonlySet<string>;
}

/** An object's own word that a deployer deployed it. */
export interface Claim {
  tool: 'Argo CD' | 'Flux';
  key: string;
  title: string;
  /** Copiers carry labels and annotations over, so this is read from `managedFields`. */
  author: 'the tool' | 'another' | 'unknown';
  /** The tool has written the object at some time. Otherwise its labels may be a copier's, or mean something else. */
  isCertain: boolean;
}

/** What an object's labels and annotations say to deploying tools. */
export interface Tracking {
  claims: readonly Claim[];
  isTracked: boolean;
  hasKeepMarker: boolean;
}

/** The manifests of `-k` or `--declared`, by id. */
export interface DeclaredBuild {
  /** Its generated objects, which need not exist, and the `baseIdOf` of each. */
  generated: readonly string[];
  families: readonly string[];
  /** Its other objects, and those of them that name a generated one. */
  others: readonly string[];
  users: readonly string[];
}

/** Why it is not known which objects of this kind exist, if it is not. */
export function unreadKind({ unchecked }: Snapshot, kind: ConfigKind): Unchecked | undefined {
  return unchecked.find(({ source }) => source === resourceOf(kind));
}

/** Also if that worked only in some namespaces. */
export function readsSecrets(snapshot: Snapshot): boolean {
  return !unreadKind(snapshot, 'Secret') || [...snapshot.generated.values()].some(({ kind }) => kind === 'Secret');
}
