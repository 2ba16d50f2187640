import type { ConfigKind, ConfigName, Namespaces, ObjectName } from './names.ts';
import type { Selector } from './selector.ts';
import type { DeclaredBuild, Generated, Ownership, ProtectedType, Reference, Referrer } from './snapshot.ts';

/** Which generated objects are candidates. Each field only narrows. */
export interface Selection {
  namespaces: Namespaces;
  /** With wildcards. */
  excludedNamespaces: readonly string[];
  kinds: readonly ConfigKind[];
  /** Base names, with wildcards; none means all. */
  families: readonly string[];
  selector: Selector;
  /** Under `-k` or `--declared`, the build's generated objects, by `baseIdOf`. Only their families are candidates. */
  declared?: ReadonlyMap<string, readonly Generated[]>;
  /** Under `--plan`, the only objects, by id. */
  reviewed?: ReadonlyMap<string, Reviewed>;
}

/** An object that a saved plan deletes. */
export interface Reviewed extends ConfigName {
  id: string;
  uid: string;
}

/** The keep rules that `--trim` can lift. */
export const TRIMMABLE = ['orphaned', 'selected'] as const;

/** The settings of the keep rules. */
export interface Policy {
  keep?: number;
  minAge: number;
  trim: readonly (typeof TRIMMABLE)[number][];
  deleteOrphaned: boolean;
  deleteRetired: boolean;
  build?: DeclaredBuild;
  /** The values of `--family`. With an exact base name, the user vouches that it is one generator's, and up to date. */
  namedFamilies: readonly string[];
  /** By id, the evidence on objects that are deleted and checked. A later sync does not take it back. */
  finalEvidence?: ReadonlyMap<string, Evidence>;
  /** `--all`: the build is all there is. It takes a family that is loaded by label only if `--family` names it. */
  all?: { skipsSecrets?: boolean };
  /** How long an object must have been marked as unused. By default, only where a deploy cannot be followed. */
  grace?: number | 'none';
  /** The most that one run deletes in a namespace. */
  namespaceLimit?: number;
}

/** How many old members a family keeps. */
export interface Limit {
  /** `Infinity` for no limit. */
  revisions: number;
  from: ObjectName | '--keep' | '--all' | 'default';
  /** `from` has `cfg-gc/keep-versions`, and not a `revisionHistoryLimit`. */
  isKeepVersions?: boolean;
}

export interface Pin {
  on: ObjectName;
  /** The value of `cfg-gc/keep-versions` that is no whole number. */
  mistyped?: string;
}

/** The versions of one generator. */
export interface Family {
  /** Newest first, opted in or not. */
  members: readonly Generated[];
  /** All objects with its namespace, kind, scheme and base name, whichever generator made them. Its families share this list. */
  namesakes: readonly Generated[];
  /** One of the namesakes is referenced. */
  isBaseNameInUse: boolean;
  /** The members that the build has. */
  declared: readonly Generated[];
  limit: Limit;
  /** The unreferenced members that got one of the places which the limit leaves. */
  withinLimit: ReadonlySet<Generated>;
  /** No member is referenced. */
  orphaned: boolean;
  /** Its Namespace is pinned, or its limit is mistyped there or on a member. */
  pin?: Pin;
  /** A label of one of its members that a program may load it by, where nothing else shows how it is used. */
  loadedBy?: string;
  /** A source that was not read, and that may need any member. */
  unread?: Unread;
}

export type KeepReason =
  | { code: 'in-use'; reference: Reference }
  | { code: 'rollback'; reference: Reference }
  | { code: 'mentioned'; reference: Reference }
  | { code: 'declared'; reference: Reference }
  | { code: 'selected'; by: { label: string; isGuess?: boolean } | { consumer: Referrer } }
  /** Without `pin`, the object itself is pinned. */
  | { code: 'pinned'; pin?: Pin }
  | { code: 'owned'; ownership: Ownership }
  | { code: 'protected-type'; type: ProtectedType }
  | { code: 'orphaned' }
  | { code: 'newest' }
  | { code: 'history-limit'; limit: Limit }
  | { code: 'unverified' }
  | { code: 'too-young'; minAge: number; ageIsKnown: boolean }
  | { code: 'unchecked'; unread: Unread }
  /** `remaining` is absent until it is marked, and 0 if it waits only for an object that mentions it. */
  | ({ code: 'grace'; dueAt?: number; remaining?: number } & GracePeriod)
  | { code: 'deferred'; namespaceLimit: number };

/** A source that was not read, and the sign that it concerns an object. */
export type Unread =
  | { what: 'its-namespace' | 'its-copies' }
  | { what: 'helm-releases'; workload: Referrer }
  | { what: 'one-object'; source: string };

export interface GracePeriod {
  grace: number;
  /** Why there is one without `--grace`, as in `Flux Kustomization apps is reconciling`. */
  cause?: string;
}

/** Who no longer wants an object. `deployer` reads as in `Argo CD app shop`. */
export type Evidence = { by: 'build' | 'all' } | { by: 'tool'; deployer: string };

export type DeleteReason =
  { code: 'superseded'; limit: Limit } | { code: 'orphaned' } | { code: 'retired'; evidence: Evidence };
export const DELETE_CODES: readonly DeleteReason['code'][] = ['superseded', 'orphaned', 'retired'];

export type KeepCode = KeepReason['code'];

export type Verdict = { object: Generated; family: Family } & (
  | { action: 'keep'; reasons: readonly [KeepReason, ...KeepReason[]] }
  | { action: 'delete'; reasons: readonly [DeleteReason] }
);

export interface MarkChange {
  object: Generated;
  change: 'mark' | 'unmark';
  /** Another member was created in the same second, so only their resourceVersions order them. */
  keepsOrder: boolean;
}

/** The version of a family that a sidecar is to serve. */
export type Touch = Omit<MarkChange, 'change'>;

export type Dropped =
  { code: 'gone' } | { code: 'skipped'; why: 'changed' } | { code: 'skipped'; why: 'needed'; reason: KeepReason };

/** The references that generated objects make, by the id of the object at each end. */
export interface MentionGraph {
  from: ReadonlyMap<string, readonly Reference[]>;
  to: ReadonlyMap<string, readonly Reference[]>;
}

export interface Plan {
  /** By the server's clock. */
  now: number;
  /** One for each candidate: by family, newest first. */
  verdicts: readonly Verdict[];
  mentions: MentionGraph;
  markChanges: readonly MarkChange[];
  /** By id, what a saved plan deletes and this one does not, and why. */
  dropped: ReadonlyMap<string, Dropped>;
}

export function sharesItsSecond(object: Generated, { namesakes }: Family): boolean {
  return namesakes.some((other) => other !== object && other.firstCreatedAt === object.firstCreatedAt);
}

export function toDelete({ verdicts }: Pick<Plan, 'verdicts'>): Generated[] {
  return verdicts.filter(({ action }) => action === 'delete').map(({ object }) => object);
}

/** No rule keeps it, so it goes in this run or a later one. */
export function isUnused({ action, reasons: [{ code }] }: Verdict): boolean {
  return action === 'delete' || code === 'grace' || code === 'deferred';
}

/** Garbage that `--namespace-limit` leaves for a later run. */
export function deferredIn({ verdicts }: Pick<Plan, 'verdicts'>): Generated[] {
  return verdicts.filter(({ reasons }) => reasons[0].code === 'deferred').map(({ object }) => object);
}
