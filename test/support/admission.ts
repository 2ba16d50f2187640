// Real quotas, policies and webhooks, each for one namespace.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { pathOf } from '../../harness/api.js';
import { base64, config, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

const admission = (kind, name, fields) => object('admissionregistration.k8s.io/v1', kind, undefined, name, fields);
const selectorFor = (namespace) => ({ matchLabels: { 'kubernetes.io/metadata.name': namespace } });
const rulesFor = (resource, operation) => [
  { apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: [operation] },
];

/** Waits until the controller has counted. */
export async function limitSecrets(api, namespace, limit, name = 'secrets') {
  const quota = await api.create(
    object('v1', 'ResourceQuota', namespace, name, { spec: { hard: { secrets: String(limit) } } }),
  );
  await until('the usage', async () => (await api.get(quota)).status.used.secrets);
}

/** The server takes a moment to follow a new policy, so wait until it refuses something. */
export async function requireOf(api, namespace, resource, operation, expression) {
  const matchConstraints = { resourceRules: rulesFor(resource, operation), namespaceSelector: selectorFor(namespace) };
  await api.createAll([
    admission('ValidatingAdmissionPolicy', namespace, { spec: { matchConstraints, validations: [{ expression }] } }),
    admission('ValidatingAdmissionPolicyBinding', namespace, {
      spec: { policyName: namespace, validationActions: ['Deny'] },
    }),
  ]);
}

/** As Capsule does. Gives the function that removes the webhook. */
export async function labelNewSecrets({ api, plane }, namespace) {
  const server = createServer({ cert: plane.ca, key: plane.key }, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    const value = { ...request.object.metadata.labels, tenant: 'shop' };
    const patch = base64(JSON.stringify([{ op: 'add', path: '/metadata/labels', value }]));
    const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'tenant.example.com',
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: base64(plane.ca) },
    rules: rulesFor('secrets', 'CREATE'),
    namespaceSelector: selectorFor(namespace),
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const configuration = await api.create(admission('MutatingWebhookConfiguration', namespace, { webhooks: [webhook] }));

  const probe = config('Secret', namespace, 'probe');
  const tryCreating = () => api.request('POST', `${pathOf(probe, { collection: true })}?dryRun=All`, probe);
  await until('the webhook to be called', async () => (await tryCreating()).metadata.labels.tenant);
  return async () => {
    await api.remove(configuration);
    server.close();
    server.closeAllConnections();
  };
}
