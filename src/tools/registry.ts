// The questions that the rest of the program asks of all outside tools at once.
import type { Tracking } from '../model/deployment.ts';
import { qualifiedKind, type ConfigKind } from '../model/names.ts';
import type { Labels } from '../model/selector.ts';
import type { LabelConsumer, ProtectedType, Referrer } from '../model/snapshot.ts';
import { groupBy } from '../util/collections.ts';
import { at, objectAt, stringAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { matchesWildcard } from '../util/wildcard.ts';
import * as all from './all.ts';
import type { Copying, Markers, OwnObject, Packing, Settings, Tool } from './tool.ts';

const TOOLS: readonly Tool[] = Object.values(all);

function every<Part extends keyof Tool>(part: Part): NonNullable<Tool[Part]>[] {
  return TOOLS.map((tool) => tool[part]).filter((value) => value !== undefined);
}

const KINDS = new Map(every('kinds').flatMap((kinds) => Object.entries(kinds)));
KINDS.set('*.constraints.gatekeeper.sh', (constraint) => ({ searched: { ...constraint, status: undefined } }));

export function readOwnObject(object: JsonObject, referrer: Referrer): OwnObject | undefined {
  return (KINDS.get(qualifiedKind(referrer)) ?? KINDS.get(`*.${referrer.group}`))?.(object, referrer);
}

const ADDED_LABELS = every('addedLabels').flat();

export function isAddedByTool(labelKey: string): boolean {
  return ADDED_LABELS.some((pattern) => matchesWildcard(pattern, labelKey));
}

const joined = (markers: readonly Markers[]): Map<string, [string, RegExp][]> =>
  groupBy(
    markers.flatMap((each) => Object.entries(each)),
    ([key]) => key,
  );
const [TRACKERS, KEEPERS, CLAIMS] = [joined(every('tracksBy')), joined(every('keepsBy')), every('claimOn')];

function isMarker(markers: typeof TRACKERS, key: string, value = ''): boolean {
  return markers.get(key)?.some(([, test]) => test.test(value)) ?? false;
}

/** Undefined for an object that says nothing to any tool. */
export function trackingOf(kind: ConfigKind, metadata: JsonObject): Tracking | undefined {
  let [isTracked, hasKeepMarker] = [false, false];
  for (const values of [stringMapAt(metadata.labels), stringMapAt(metadata.annotations)]) {
    for (const key in values) {
      isTracked ||= isMarker(TRACKERS, key, values[key]);
      hasKeepMarker ||= isMarker(KEEPERS, key, values[key]);
    }
  }
  if (!isTracked && !hasKeepMarker) return undefined;
  return { isTracked, hasKeepMarker, claims: CLAIMS.flatMap((claimOn) => claimOn(kind, metadata) ?? []) };
}

/** Each of these names an app. So do the claims of Argo CD and Flux. */
const APP_MARKERS = Object.entries({
  app: 'app',
  name: 'app.kubernetes.io/name',
  instance: 'app.kubernetes.io/instance',
  partOf: 'app.kubernetes.io/part-of',
  helmRelease: 'helm.toolkit.fluxcd.io/name',
  resourceSet: 'resourceset.fluxcd.controlplane.io/name',
  argoInstance: 'argocd.argoproj.io/instance',
  kapp: 'kapp.k14s.io/app',
});

/** The app that an object says it belongs to, by the tool or the label that says so. */
export function appsOf(metadata: JsonObject, tracking: Tracking | undefined): Record<string, string> {
  const apps: Record<string, string> = {};
  const labels = stringMapAt(metadata.labels);
  for (const [name, label] of APP_MARKERS) if (labels[label]) apps[name] = labels[label];
  const release = stringAt(metadata, 'annotations', HELM_RELEASE);
  if (release) apps.helm = `${stringAt(metadata, 'annotations', 'meta.helm.sh/release-namespace')}/${release}`;
  for (const { tool, key, isCertain } of tracking?.claims ?? []) {
    // Many charts set the label by which Argo CD 2 tracks.
    if (isCertain || tool === 'Flux') apps[tool] = key;
  }
  return apps;
}

const HELM_RELEASE = 'meta.helm.sh/release-name';

/** `helm template` sets Helm's label too, so kapp's comes before it. */
export function managerOf({ labels, annotations }: JsonObject): Referrer['managedBy'] {
  if (at(annotations, HELM_RELEASE)) return 'helm';
  if (at(labels, 'kapp.k14s.io/app') || at(annotations, 'kapp.k14s.io/identity')) return 'kapp';
  return at(labels, 'app.kubernetes.io/managed-by') === 'Helm' ? 'helm' : undefined;
}

const LOADED_LABELS = every('loadsLabels').flat();

export function loadedLabelAmong(labels: Labels): string | undefined {
  return LOADED_LABELS.find((key) => Object.hasOwn(labels, key));
}

const [CONSUMERS, SETTING_KEYS] = [every('consumersIn'), every('settingKeys')];
const LONGEST_SETTING = 2000;

export function consumersIn(container: unknown, referrer: Referrer, settings: Settings): LabelConsumer[] {
  return CONSUMERS.flatMap((find) => find(container, referrer, settings));
}

/** The few entries of a ConfigMap or Secret that `consumersIn` may ask for, since all the rest is dropped on arrival. */
export function settingsIn(kind: ConfigKind, object: JsonObject): Record<string, string> | undefined {
  const data = objectAt(object, 'data');
  let settings: Record<string, string> | undefined;
  for (const key in data) {
    const value = data[key];
    if (typeof value !== 'string' || value.length > LONGEST_SETTING || !SETTING_KEYS.some((keys) => keys.test(key)))
      continue;
    (settings ??= {})[key] = kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value;
  }
  return settings;
}

const [PROTECTIONS, PACKINGS, COPIERS] = [every('protectedTypeOf'), every('packing'), every('copying')];

export function protectedTypeByTool(object: JsonObject): ProtectedType | undefined {
  return firstAnswer(PROTECTIONS, object);
}

export function packingOf(object: JsonObject): Packing | undefined {
  return PACKINGS.find(({ appliesTo }) => appliesTo(object));
}

export function copyingOf(object: JsonObject): Copying | undefined {
  return firstAnswer(COPIERS, object);
}

function firstAnswer<T>(
  questions: readonly ((object: JsonObject) => T | undefined)[],
  object: JsonObject,
): T | undefined {
  for (const ask of questions) {
    const answer = ask(object);
    if (answer !== undefined) return answer;
  }
  return undefined;
}
