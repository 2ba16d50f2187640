import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { lacksAdmissionPolicies, onCluster } from '../support/suites.ts';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { FAULTS, runBehindProxy, startProxy } from '../../harness/fault-proxy.js';
import { base64, deployment, family, nameOf, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

const MARKER = 'marker-of-a-secret-value';
/** Base64 differs with where in a value the text starts. */
const FORMS = [MARKER, ...['', 'x', 'xx'].map((prefix) => base64(prefix + MARKER).slice(4, -4))];

onCluster.concurrent('Secret values', () => {
  test.for([
    ['client-side', []],
    ['server-side, after client-side', ['--server-side']],
  ])('do not show in kubectl diff (%s) once a Secret is marked, unmarked or put back', async ([, side]) => {
    const namespace = await cluster.namespace();
    // No label vouches for these, and only last-applied tells which keys their hash had as stringData.
    const overlayOf = (version) => {
      const annotations = { 'internal.config.kubernetes.io/needsHashSuffix': 'enabled' };
      const stringData = { b: `${MARKER}-${version}` };
      const values = side.length > 0 ? { stringData } : { data: { a: base64(MARKER) }, stringData };
      const secret = {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'keys', namespace, annotations },
        ...values,
      };
      const file = cluster.tempFile(JSON.stringify(secret), 'secret.yaml');
      writeFileSync(join(file, '../kustomization.yaml'), 'resources: [secret.yaml]');
      return join(file, '..');
    };
    const overlays = [1, 2].map(overlayOf);
    const secrets = [];
    for (const overlay of overlays) secrets.push(JSON.parse(await cluster.kubectl(['apply', '-k', overlay, '-ojson'])));
    for (const overlay of overlays) await cluster.kubectl(['apply', ...side, '-k', overlay]);
    const [old, newest] = secrets;
    const use = (...used) => cluster.api.apply(deployment(namespace, 'web', used));
    const flags = ['-n', namespace, ...NOW, '--include-unlabeled', '--grace=1s', '--no-backup'];
    const diff = async () => {
      const { code, stdout, stderr } = await cluster.start('kubectl', ['diff', ...side, '-k', overlays[0]]);
      expect(FORMS.filter((form) => (stdout + stderr).includes(form))).toEqual([]);
      return code;
    };

    await use(newest);
    expect([named(await cluster.report(flags), 'marked'), await diff()]).toEqual([[nameOf(old)], 1]);
    await use(newest, old);
    expect([named(await cluster.report(flags), 'unmarked'), await diff()]).toEqual([[nameOf(old)], 0]);
    await use(newest);
    expect(named(await cluster.report(flags), 'marked')).toEqual([nameOf(old)]);
    await sleep(2000);
    const reverted = await runBehindProxy(cluster, flags, async ({ method }) => {
      if (method === 'DELETE') await use(newest, old);
    });
    expect([named(reverted, 'restored'), await diff()]).toEqual([[nameOf(old)], 0]);
    expect((await cluster.api.get(old)).data).toEqual(old.data);
    await cluster.kubectl(['apply', '-k', overlays[0]]);
    expect((await cluster.api.get(old)).metadata.annotations).toMatchObject(old.metadata.annotations);
  });

  test.skipIf(lacksAdmissionPolicies())('reach no output and no file', async () => {
    const { api } = cluster;
    const namespace = await cluster.namespace();
    const secrets = family('Secret', namespace, 'planted', 5, { data: undefined, stringData: { password: MARKER } });
    const [mentioned, refused, reverted, , newest] = secrets;
    newest.stringData = { password: MARKER, settings: `${MARKER}/${nameOf(mentioned)}.${MARKER} namespace: ${MARKER}` };
    refused.metadata.annotations = { refused: 'true' };
    await cluster.kubectl(['apply', '--validate=false', '-f', '-'], {
      input: secrets.map((each) => JSON.stringify(each)).join('\n'),
    });
    await api.apply(deployment(namespace, 'web', [newest]));

    for (const [action, expression] of [
      ['Warn', 'false'],
      ['Deny', `oldObject == null || !('refused' in oldObject.metadata.annotations)`],
    ]) {
      const name = `${namespace}-${action.toLowerCase()}`;
      const resourceRules = [
        { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE', 'DELETE'], resources: ['secrets'] },
      ];
      const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
      const messageExpression = `'it holds ' + string((object == null ? oldObject : object).data.password)`;
      await api.createAll([
        object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', undefined, name, {
          spec: {
            matchConstraints: { resourceRules, namespaceSelector },
            validations: [{ expression, messageExpression }],
          },
        }),
        object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', undefined, name, {
          spec: { policyName: name, validationActions: [action] },
        }),
      ]);
    }
    // The plant works: kubectl itself shows the value, in a warning and in a refusal.
    await until('the policies', async () => {
      const { stderr } = await cluster.start('kubectl', [
        'delete',
        'secret',
        nameOf(refused),
        '-n',
        namespace,
        '--dry-run=server',
      ]);
      return [/^Warning/, /denied/].every((kind) =>
        stderr.split('\n').some((line) => kind.test(line) && FORMS.some((form) => line.includes(form))),
      );
    });

    let fault;
    const proxy = await startProxy(cluster.plane, async (request) => {
      if (request.method === 'DELETE' && !request.body.includes('dryRun'))
        await api.apply(deployment(namespace, 'web', [newest, reverted]));
      return request.resource === 'secrets' ? fault?.(request) : undefined;
    });
    const [home, identity] = [cluster.tempFolder(), await generateIdentity()];
    const options = { cwd: home, env: { ...cluster.via(proxy).env, HOME: home, TMPDIR: home } };
    let seen = '';
    const run = async (...args) => {
      const { stdout, stderr } = await cluster.cfgGc([...args, '-n', namespace, '-v=9'], options);
      seen += stdout + stderr;
    };
    const saved = await cluster.kubectl(['get', 'secrets,deployments', '-n', namespace, '-o', 'yaml']);
    for (const format of ['wide', 'yaml']) await run(...PREVIEW, '-o', format);
    await run('--dry-run=server', '--min-age=0');
    for (const format of ['text', 'json']) await run('explain', `secret/${nameOf(mentioned)}`, '-o', format);
    await run('graph', '-o', 'dot');
    for (const damage of [': "', ': *', ': !', ': ['])
      await run('-f', cluster.tempFile(`${saved}\nbroken${damage}${MARKER}`));
    // Marking rewrites last-applied, and the policy refuses one of the patches.
    await run(...NOW, '--grace=1h', '-o', 'json');
    await run('--declared', cluster.tempFile(JSON.stringify(newest)), ...PREVIEW, '-o', 'json');
    await run(...NOW, '-o', 'json', '--events', '--backup-recipient', await identityToRecipient(identity));
    await run('restore', '--yes', '--identity', cluster.tempFile(identity));
    await run(...NOW);
    fault = FAULTS['cut-off body'];
    await run(...PREVIEW);
    proxy.close();

    for (const proof of [
      'mentioned by Secret/',
      '422 Unprocessable',
      '"restored"',
      '"marked"',
      '"declared"',
      'Restored 1 of',
      'not valid YAML',
      'not a whole list',
    ])
      expect(seen).toContain(proof);
    const files = readdirSync(home, { recursive: true })
      .map((file) => join(home, file))
      .filter((file) => statSync(file).isFile());
    expect(files.length).toBeGreaterThanOrEqual(3);
    const events = JSON.stringify(await api.list('v1', 'Event', namespace));
    expect(events).toContain('ConfigPruned');
    const everything = seen + events + files.map((file) => readFileSync(file, 'utf8')).join('');
    expect(FORMS.filter((form) => everything.includes(form))).toEqual([]);
  });
});
