// What deploying tools say of themselves and of their objects, in a form that is the same for all of them.
import type { GroupKind } from './names.ts';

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
