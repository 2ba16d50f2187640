import { once } from 'node:events';
import { createServer } from 'node:net';
import { pathOf } from '../../harness/api.js';
import { config, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

export const WEBHOOK = 'policy.example.com';

/** A real admission webhook for one namespace's ConfigMaps and Secrets, whose server hangs up. Gives its repair. */
export async function breakWebhook(api, namespace, operations) {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: WEBHOOK,
    clientConfig: { url: `https://127.0.0.1:${server.address().port}` },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps', 'secrets'], operations }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    failurePolicy: 'Fail',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const configuration = await api.create(
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', undefined, namespace, {
      webhooks: [webhook],
    }),
  );

  const probe = config('ConfigMap', namespace, 'probe');
  const isDead = () =>
    api.request('POST', `${pathOf(probe, { collection: true })}?dryRun=All`, probe).then(
      () => false,
      ({ message }) => message.includes(WEBHOOK),
    );
  await until('the webhook to be called', isDead);
  return async () => {
    await api.remove(configuration);
    await until('the webhook to be gone', async () => !(await isDead()));
    server.close();
  };
}
