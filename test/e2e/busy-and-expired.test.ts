// A server that answers 429, and a login that expires in the middle of a run.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { named, NOW } from '../../harness/driver.js';
import { runBehindProxy, startProxy, status } from '../../harness/fault-proxy.js';
import { base64, namesOf } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const BUSY = { status: 429, headers: { 'retry-after': '1' }, body: 'Too many requests, please try again later.' };

onCluster.concurrent('a 429', () => {
  test.for([
    ['a list', ({ resource }) => resource === 'podtemplates'],
    ['a delete', ({ method }) => method === 'DELETE'],
  ])('for seven seconds, from %s on, is waited out', async ([, startsIt]) => {
    const scene = await sceneWithGarbage(cluster);
    let endsAt;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], (request) => {
      if (startsIt(request)) endsAt ??= Date.now() + 7000;
      return Date.now() < endsAt ? BUSY : undefined;
    });
    expect(endsAt).toBeLessThan(Date.now());
    expect({ code: report.code, errors: report.errors, existing: await scene.existing() }).toEqual({
      code: 0,
      errors: [],
      existing: namesOf(scene.used),
    });
  });

  test('that does not end is cut short by --timeout, with no advice to skip a source', async () => {
    const scene = await sceneWithGarbage(cluster);
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW, '--timeout=8s'], ({ resource }) =>
      resource === 'podtemplates' ? BUSY : undefined,
    );
    expect({ code: report.code, existing: await scene.existing() }).toEqual({ code: 1, existing: scene.all });
    expect(report.stderr).toContain('stopped by --timeout');
    expect(report.stderr).not.toContain('--skip-source');
  });
});

onCluster('a login that expires after the first delete', () => {
  test('is reported at once, costs few requests and plugin runs, and a new one puts back what is needed', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'], size: 2 });
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = (token) => JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
    const [answer, calls] = [cluster.tempFile(credential('first')), cluster.tempFile('')];
    const command = cluster.tempFile(`#!/bin/sh\nprintf . >> ${calls}\ncat ${answer}\n`);

    let hasExpired = false;
    const refusedAt = [];
    const proxy = await startProxy(cluster.plane, async ({ method, headers, forward }) => {
      if (hasExpired && headers.authorization === 'Bearer first') {
        refusedAt.push(Date.now());
        return status(401, 'Unauthorized');
      }
      const response = await forward({ headers: { authorization: 'Bearer admin-token' } });
      if (method === 'DELETE') {
        await scene.revertTo(scene.oldest);
        hasExpired = true;
      }
      return response;
    });
    onTestFinished(proxy.close);
    const kubeconfig = {
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'c' } }],
      clusters: [{ name: 'c', cluster: { server: proxy.url, 'certificate-authority-data': base64(cluster.plane.ca) } }],
      users: [{ name: 'c', user: { exec: { apiVersion, command, interactiveMode: 'Never' } } }],
    };
    const env = { KUBECONFIG: cluster.tempFile(JSON.stringify(kubeconfig)) };
    const running = cluster.cfgGc([...scene.flags, ...NOW, '-o', 'json'], { env });
    const pluginRuns = () => readFileSync(calls, 'utf8').length;

    await until('the warning', () => running.output.stderr.includes('the login has expired'));
    const refusedAtFirst = refusedAt.length;
    // Those were under way together. From here on, each renewal sends one request.
    await until('the second renewal', () => refusedAt.at(-1) - refusedAt[0] > 4000);
    writeFileSync(answer, credential('second'));
    const report = JSON.parse((await running).stdout);

    expect({ restored: named(report, 'restored'), existing: await scene.existing() }).toEqual({
      restored: namesOf(scene.oldest),
      existing: scene.all,
    });
    expect(refusedAt.length - refusedAtFirst).toBeLessThanOrEqual(3);
    expect(refusedAt.length).toBeLessThan(80);
    expect(pluginRuns()).toBeLessThanOrEqual(5);
  });
});
