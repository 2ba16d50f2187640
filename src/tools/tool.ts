import type { Claim, Deployer } from '../model/deployment.ts';
import type { FieldPath } from '../model/field-path.ts';
import type { ConfigKind } from '../model/names.ts';
import type { LabelConsumer, ProtectedType, Referrer } from '../model/snapshot.ts';
import type { JsonObject } from '../util/json.ts';

/** Labels or annotations, each with a test of its value. */
export type Markers = Readonly<Record<string, RegExp>>;
export const ANY_VALUE = /^/;

/** What is known of one outside tool. It says only what applies to it. Any object that it is handed may be of an odd shape. */
export interface Tool {
  /** The label keys that it adds to what it deploys, where `*` is a wildcard. No program loads objects by these. */
  addedLabels?: readonly string[];
  /** By these it knows an object as its own. */
  tracksBy?: Markers;
  /** By these an object's owner tells it not to prune. */
  keepsBy?: Markers;
  /** Which of its deployers a ConfigMap or Secret says it is from. */
  claimOn?: (kind: ConfigKind, metadata: JsonObject) => Claim | undefined;
  /** How to read its own objects, by `Kind.group` or `*.group`. */
  kinds?: Readonly<Record<string, (object: JsonObject, referrer: Referrer) => OwnObject>>;

  /** It loads whatever has one of these labels, in any namespace. */
  loadsLabels?: readonly string[];
  /** What a container picks by label. `settings` has the entries of a ConfigMap or Secret that match `settingKeys`. */
  consumersIn?: (container: unknown, referrer: Referrer, settings: Settings) => LabelConsumer[];
  settingKeys?: RegExp;

  /** Its ConfigMaps and Secrets that are never deleted. */
  protectedTypeOf?: (object: JsonObject) => ProtectedType | undefined;
  /** Its ConfigMaps and Secrets that list what it deployed, packed into one key of their data. */
  packing?: Packing;
  /** What a ConfigMap or Secret says about being copied between namespaces. */
  copying?: (object: JsonObject) => Copying | undefined;
}

export interface OwnObject {
  /** The part that is searched like any other object's. By default, all of it. */
  searched?: JsonObject;
  /** The start of the fields there that only list what was deployed. */
  inventoryAt?: string;
  /** The entries of its inventory that it wants. They are left out of `searched`. */
  wanted?: readonly Entry[];
  deployer?: Omit<Deployer, 'id' | 'type'>;
}

export interface Entry {
  path: FieldPath;
  content: unknown;
  /** The only namespace that it counts in. Without one, it is a mention like any other. */
  namespace?: string;
  /** Why the object stays, as in `wanted by Argo CD app shop`. */
  wording: string;
  /** The tool may still want it, which does not show that its family is in use. */
  onlyKeeps?: boolean;
}

/** By the id of a ConfigMap or Secret. */
export type Settings = ReadonlyMap<string, Readonly<Record<string, string>>>;

/** The unpacked text, or undefined if it cannot be had. */
export interface Unpacked {
  json: Buffer | undefined;
}

export interface Packing {
  appliesTo: (object: JsonObject) => boolean;
  key: string;
  unpack: (kind: ConfigKind, object: JsonObject) => Unpacked;
  /** The same in the thread pool, while the next objects arrive (the benchmark `helm`). */
  unpackAside: (kind: ConfigKind, object: JsonObject) => Promise<Unpacked>;
  /** What to say of one that cannot be unpacked. */
  problem: string;
}

export interface Copying {
  /** Nobody asked for this copy, so that it exists says nothing about whether its source is needed. */
  isAutomatic?: boolean;
  /** It does not say where its source is. The field shows that it is a copy of some namesake that `pushes`. */
  pushedAt?: FieldPath;
  pushes?: boolean;
}
