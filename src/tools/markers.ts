// What the labels and annotations of outside tools say about an object. Any object may be of an odd shape.
import type { ConfigKind } from '../model/names.ts';
import type { Labels } from '../model/selector.ts';
import type { ProtectedType, Referrer, Tracking } from '../model/snapshot.ts';
import { at, stringAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { matchesWildcard } from '../util/text.ts';
import { argoClaimOn, INSTANCE_LABELS, NO_PRUNING, TRACKING_ID } from './argo-cd.ts';
import { fluxClaimOn } from './flux.ts';

interface Markers {
  /** The labels that the tool adds to what it deploys, where `*` is a wildcard. No program loads objects by these. */
  adds?: string[];
  /** The labels or annotations by which the tool knows an object as its own. */
  tracksBy?: string[];
  /** The labels or annotations, each with a test of its value, by which an object's owner tells the tool not to prune. */
  keepsBy?: Record<string, RegExp>;
  /** The tool loads whatever has one of these labels, in any namespace. */
  loads?: string[];
}

const HELM_RELEASE = 'meta.helm.sh/release-name';
const MANAGED_BY = 'app.kubernetes.io/managed-by';

const TOOLS = Object.values<Markers>({
  'Argo CD': {
    adds: INSTANCE_LABELS,
    tracksBy: [TRACKING_ID, ...INSTANCE_LABELS],
    keepsBy: { 'argocd.argoproj.io/sync-options': NO_PRUNING },
    loads: ['argocd.argoproj.io/secret-type'],
  },
  Flux: {
    adds: ['*.toolkit.fluxcd.io/*'],
    tracksBy: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'],
    keepsBy: {
      'kustomize.toolkit.fluxcd.io/prune': /^disabled$/i,
      'kustomize.toolkit.fluxcd.io/reconcile': /^disabled$/i,
      'kustomize.toolkit.fluxcd.io/ssa': /^ignore$/i,
    },
  },
  'Flux Operator': {
    adds: ['*fluxcd.controlplane.io/*'],
    tracksBy: ['resourceset.fluxcd.controlplane.io/name', 'resourceset.fluxcd.controlplane.io/namespace'],
    keepsBy: { 'fluxcd.controlplane.io/prune': /^disabled$/i },
  },
  Helm: {
    adds: ['helm.sh/*'],
    tracksBy: [HELM_RELEASE, 'helm.sh/hook'],
    keepsBy: { 'helm.sh/resource-policy': /^keep$/ },
  },
  Fleet: { adds: ['objectset.rio.cattle.io/*', 'fleet.cattle.io/*'], tracksBy: ['objectset.rio.cattle.io/hash'] },
  Gardener: {
    adds: ['resources.gardener.cloud/*'],
    tracksBy: ['garbage-collectable-reference', 'managed-by', 'origin'].map((key) => `resources.gardener.cloud/${key}`),
    keepsBy: { 'resources.gardener.cloud/keep-object': /^(1|t|true)$/i },
  },
  kapp: {
    adds: ['kapp.k14s.io/*'],
    tracksBy: ['kapp.k14s.io/app', 'kapp.k14s.io/identity', 'kapp.k14s.io/versioned'],
    keepsBy: { 'kapp.k14s.io/delete-strategy': /^orphan$/ },
  },
  'kpt and Config Sync': {
    adds: ['configsync.gke.io/*', 'configmanagement.gke.io/*'],
    tracksBy: ['config.k8s.io/owning-inventory'],
    keepsBy: { 'cli-utils.sigs.k8s.io/on-remove': /^keep$/, 'client.lifecycle.config.k8s.io/deletion': /^detach$/ },
  },
  'kubectl apply --applyset': { adds: ['applyset.kubernetes.io/*'], tracksBy: ['applyset.kubernetes.io/part-of'] },
  Pulumi: { tracksBy: ['pulumi.com/autonamed'] },
  'kube-mgmt': { loads: ['openpolicyagent.org/policy', 'openpolicyagent.org/data', 'openpolicyagent.io/policy'] },
  'k8s-sidecar': { loads: ['grafana_dashboard', 'grafana_datasource', 'grafana_alert', 'loki_rule'] },
});

const ADDED_LABELS = TOOLS.flatMap(({ adds = [] }) => adds);
const TRACKING_KEYS = new Set(TOOLS.flatMap(({ tracksBy = [] }) => tracksBy));
const KEEP_MARKERS = new Map(TOOLS.flatMap(({ keepsBy = {} }) => Object.entries(keepsBy)));
const LOADED_LABELS = TOOLS.flatMap(({ loads = [] }) => loads);

const APP_LABELS = [
  'app',
  'app.kubernetes.io/name',
  'app.kubernetes.io/part-of',
  ...INSTANCE_LABELS,
  'helm.toolkit.fluxcd.io/name',
  'resourceset.fluxcd.controlplane.io/name',
  'kapp.k14s.io/app',
];

export function isAddedByTool(labelKey: string): boolean {
  return ADDED_LABELS.some((pattern) => matchesWildcard(pattern, labelKey));
}

export function loadedLabelAmong(labels: Labels): string | undefined {
  return LOADED_LABELS.find((key) => Object.hasOwn(labels, key));
}

/** Undefined for an object that says nothing to any tool. */
export function trackingOf(kind: ConfigKind, metadata: JsonObject): Tracking | undefined {
  let [isTracked, hasKeepMarker] = [false, false];
  for (const values of [stringMapAt(metadata.labels), stringMapAt(metadata.annotations)]) {
    for (const key in values) {
      const value = values[key] ?? '';
      isTracked ||= TRACKING_KEYS.has(key) || (key === MANAGED_BY && /^(helm|pulumi)$/i.test(value));
      hasKeepMarker ||= KEEP_MARKERS.get(key)?.test(value) ?? false;
    }
  }
  if (!isTracked && !hasKeepMarker) return undefined;
  const claims = [argoClaimOn(kind, metadata), fluxClaimOn(metadata)].filter((claim) => claim !== undefined);
  return { isTracked, hasKeepMarker, claims };
}

/** The app that an object says it belongs to, by the tool or the label that says so. */
export function appsOf(metadata: JsonObject, tracking: Tracking | undefined): Record<string, string> {
  const apps: Record<string, string> = {};
  const labels = stringMapAt(metadata.labels);
  for (const label of APP_LABELS) if (labels[label]) apps[label] = labels[label];
  const release = stringAt(metadata, 'annotations', HELM_RELEASE);
  if (release) apps.Helm = `${stringAt(metadata, 'annotations', 'meta.helm.sh/release-namespace')}/${release}`;
  // Many charts set the label by which Argo CD 2 tracks, so that alone names no app of Argo CD's.
  for (const { tool, key, isCertain } of tracking?.claims ?? []) if (isCertain || tool === 'Flux') apps[tool] = key;
  return apps;
}

/** `helm template` sets Helm's label too, so kapp's comes before it. */
export function managerOf({ labels, annotations }: JsonObject): Referrer['managedBy'] {
  if (at(annotations, HELM_RELEASE)) return 'helm';
  if (at(labels, 'kapp.k14s.io/app') || at(annotations, 'kapp.k14s.io/identity')) return 'kapp';
  return at(labels, MANAGED_BY) === 'Helm' ? 'helm' : undefined;
}

/** What a ConfigMap or Secret is, if it is of a type that is never deleted. */
export function protectedTypeOf(object: JsonObject): ProtectedType | undefined {
  const hasLabel = (key: string): boolean => at(object, 'metadata', 'labels', key) !== undefined;
  if (object.type === 'kubernetes.io/service-account-token') return 'a service-account token';
  if (object.type === 'bootstrap.kubernetes.io/token') return 'a bootstrap token';
  if (isHelmRelease(object)) return 'a Helm release';
  if (hasLabel('applyset.kubernetes.io/id')) return 'an ApplySet parent';
  // What an old key has sealed cannot be decrypted without it.
  return hasLabel('sealedsecrets.bitnami.com/sealed-secrets-key') ? 'a Sealed Secrets key' : undefined;
}

/** A Secret or, with Helm's ConfigMap driver, a ConfigMap. */
export function isHelmRelease(object: JsonObject): boolean {
  return (
    object.type === 'helm.sh/release.v1' ||
    (stringAt(object, 'metadata', 'labels', 'owner') === 'helm' &&
      (stringAt(object, 'metadata', 'name') ?? '').startsWith('sh.helm.release.v1.'))
  );
}
