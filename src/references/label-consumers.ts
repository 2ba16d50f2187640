import { CONFIG_KINDS, isBuiltIn, isNamespaceName, type ConfigKind } from '../model/names.ts';
import { fromLabelSelector, readSelector, type Selector } from '../model/selector.ts';
import type { LabelConsumer, Referrer } from '../model/snapshot.ts';
import { consumersIn, type SidecarSettings } from '../tools/sidecar.ts';
import { arrayAt, at, isObject, stringAt, type JsonObject } from '../util/json.ts';

export interface FoundConsumer extends LabelConsumer {
  /** The id of the admission policy that says which kind a binding's selector picks. */
  policy?: string;
}

const DEEPEST_SELECTOR = 30;

/** These pick something else, also in the values of a chart such as `external-secrets`, where `{}` would match all. */
const PICKS_NO_CONFIG =
  /^(nodeselector|podselector|affinity|topologyspreadconstraints|(service|pod)monitor)$|keyselector$/;

/** The ways in which an object picks ConfigMaps or Secrets by their labels. */
export function labelConsumersIn(
  object: JsonObject,
  referrer: Referrer,
  podSpec: unknown,
  settings: SidecarSettings,
): FoundConsumer[] {
  if (referrer.group === 'admissionregistration.k8s.io') return bindingSelector(object, referrer);
  if (!podSpec && isBuiltIn(referrer)) return [];
  const containers = [...arrayAt(podSpec, 'containers'), ...arrayAt(podSpec, 'initContainers')];
  const sidecars = containers.flatMap((container) => consumersIn(container, referrer, settings));
  return isBuiltIn(referrer) ? sidecars : [...sidecars, ...customSelectors(object, referrer)];
}

function bindingSelector({ spec }: JsonObject, referrer: Referrer): FoundConsumer[] {
  const selector = at(spec, 'paramRef', 'selector');
  if (!isObject(selector)) return [];
  const namespace = stringAt(spec, 'paramRef', 'namespace');
  return [
    {
      referrer,
      selector: fromLabelSelector(selector),
      kinds: CONFIG_KINDS,
      namespaces: namespace === undefined ? 'all' : [namespace],
      policy: `/${referrer.kind.replace(/Binding$/, '')}.${referrer.group}/${stringAt(spec, 'policyName') ?? ''}`,
    },
  ];
}

/** The label selectors whose field path has `configmap` or `secret` in it. */
function customSelectors({ metadata: _metadata, ...content }: JsonObject, referrer: Referrer): FoundConsumer[] {
  const found: Pick<LabelConsumer, 'selector' | 'kinds'>[] = [];
  const namespaces = [referrer.namespace];
  let reachesAnywhere = referrer.namespace === '';
  const visit = (value: unknown, key: string, inherited: readonly ConfigKind[], depth: number): void => {
    if (value === null || depth > DEEPEST_SELECTOR) return;
    if (Array.isArray(value)) return value.forEach((item) => visit(item, key, inherited, depth + 1));
    const word = key.toLowerCase();
    const named = CONFIG_KINDS.filter((kind) => inherited.includes(kind) || word.includes(kind.toLowerCase()));
    const kinds = named.length > 0 && PICKS_NO_CONFIG.test(word) ? [] : named;
    const isAboutNamespaces = word.includes('namespace');
    if (isAboutNamespaces && typeof value === 'string' && isNamespaceName(value)) namespaces.push(value);
    else if (isAboutNamespaces && value) reachesAnywhere = true;

    const selector = kinds.length > 0 && !isAboutNamespaces ? asSelector(value, word) : undefined;
    if (selector) found.push({ selector, kinds });
    if (!isObject(value) || word === 'matchlabels') return;
    for (const name of Object.keys(value)) visit(value[name], name, kinds, depth + 1);
  };
  visit(content, '', [], 0);
  return found.map((each) => ({ ...each, referrer, namespaces: reachesAnywhere ? 'all' : namespaces }));
}

/** A LabelSelector under any key; under a key that says so, also a map of labels or kubectl's `-l` text. */
function asSelector(value: unknown, key: string): Selector | undefined {
  if (isObject(value) && ('matchLabels' in value || 'matchExpressions' in value)) return fromLabelSelector(value);
  if (!/selectors?$/.test(key)) return undefined;
  if (typeof value === 'string') return readSelector(value);
  const isMap = isObject(value) && Object.values(value).every((each) => typeof each !== 'object');
  return isMap ? fromLabelSelector({ matchLabels: value }) : undefined;
}
