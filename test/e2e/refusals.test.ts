import { beforeAll, expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { FAULTS, runBehindProxy, status } from '../../harness/fault-proxy.js';
import { freePorts } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('a run that must delete nothing', () => {
  let scene;
  beforeAll(async () => {
    scene = await sceneWithGarbage(cluster);
  });

  async function expectRefusal({ code, stderr }, message) {
    expect(stderr).toMatch(/^error: [^\n]+\n$/);
    expect(stderr).toMatch(message);
    expect(code).toBe(1);
    expect(await scene.existing()).toEqual(scene.all);
  }

  test.for([
    [['--dry-run=clinet'], /did you mean --dry-run=client\?/],
    [['--dryrun'], /unknown flag --dryrun; did you mean --dry-run\?/],
    [['--dry-run', 'client'], /unexpected argument "client"; did you mean --dry-run=client\?/],
    [['--dry-run', '--dry-run=none'], /--dry-run is given more than once/],
    [['--dry-run=client', '-q'], /unknown flag -q/],
    [['--backup-dir', '--dry-run'], /--backup-dir needs a value/],
    [['-l', ''], /--selector is empty/],
    [['-n', ''], /--namespace is empty/],
    [['--keep='], /--keep is empty/],
    [['-n', 'no-such-namespace'], /namespace "no-such-namespace" does not exist; kubectl get namespaces/],
    [['--context', 'nope'], /context "nope" is not in the kubeconfig/],
    [['--token', 'wrong'], /401 Unauthorized; log in again/],
    [['--max-delete', '3'], /4 objects to delete, over --max-delete 3/],
    [['--backup-recipient', 'AGE-SECRET-KEY-1ABC'], /^(?!.*1ABC).*needs an age public key/],
  ])('%j', async ([flags, message]) => {
    await expectRefusal(await cluster.cfgGc(['-n', scene.namespace, ...NOW, ...flags]), message);
  });

  test('a duration without a unit', async () => {
    await expectRefusal(
      await cluster.cfgGc([...scene.flags, '--yes', '--min-age', '5']),
      /--min-age takes a duration with a unit/,
    );
  });

  test('a mistyped exclusion', async () => {
    const flags = ['-A', '-l', 'no=match', '--exclude-namespace', 'kube-sistem', ...NOW];
    await expectRefusal(await cluster.cfgGc(flags), /namespace "kube-sistem" does not exist/);
  });

  test('no terminal and no --yes: the plan is shown', async () => {
    const result = await cluster.cfgGc([...scene.flags, '--min-age=0'], { input: 'yes\n' });
    await expectRefusal(result, /no terminal to ask on.*--yes/);
    expect(result.stdout.match(/ delete /g)).toHaveLength(4);
  });

  test('a server that cannot be reached', async () => {
    const [port] = await freePorts(1);
    const result = await cluster.cfgGc(
      [...scene.flags, ...NOW, '-o', 'name'],
      cluster.via({ url: `https://127.0.0.1:${port}` }),
    );
    await expectRefusal(result, /cannot be reached \(ECONNREFUSED\); check the network/);
    expect(result.stdout).toBe('');
  });

  const list = (kind, rest) => ({
    status: 200,
    body: JSON.stringify({ kind, apiVersion: 'apps/v1', metadata: {}, ...rest }),
  });
  test.for([
    ...['403', '500', 'cut-off body', 'HTML'].map((name) => [name, FAULTS[name]]),
    ['404', () => status(404)],
    ['an empty object', () => ({ status: 200, body: '{}' })],
    ['a list of another kind', () => list('DaemonSetList', { items: [] })],
    ['a list without items', () => list('DeploymentList')],
    [
      'a list of another namespace',
      ({ forward }) =>
        forward().then((answer) => ({ ...answer, body: answer.body.toString().replaceAll(scene.namespace, 'other') })),
    ],
    ['the same page for ever', () => list('DeploymentList', { items: [], metadata: { continue: 'again' } })],
  ])('a required list answers with %s', async ([, fault]) => {
    const result = await runBehindProxy(cluster, [...scene.flags, ...NOW, '--delete-orphaned=false'], (request) =>
      request.resource === 'deployments' ? fault(request) : undefined,
    );
    await expectRefusal(result, /cannot list deployments\.apps\b/);
    expect(result).toMatchObject({
      version: 1,
      dryRun: false,
      items: [],
      errors: [{ message: expect.stringContaining('deployments') }],
    });
    expect(result.proxy.sent('DELETE')).toEqual([]);
  });

  test('a refused command line still gives one document', async () => {
    expect(await cluster.report(['--kep', '1'])).toMatchObject({
      code: 1,
      items: [],
      errors: [{ message: expect.stringContaining('--keep') }],
    });
  });

  test('a client dry run only reads, and --detailed-exitcode tells of findings', async () => {
    const result = await runBehindProxy(cluster, [...scene.flags, ...PREVIEW, '--yes', '--detailed-exitcode']);
    expect([result.code, named(result, 'delete').length]).toEqual([2, 4]);
    const isQuestion = ({ method, resource }) => method === 'GET' || resource === 'selfsubjectaccessreviews';
    expect(result.proxy.requests.filter((request) => !isQuestion(request))).toEqual([]);
    expect((await cluster.cfgGc([...scene.flags, ...PREVIEW, '--keep=5', '--detailed-exitcode'])).code).toBe(0);
  });

  test('a server dry run says so in the body of each delete, where the server looks', async () => {
    const { code, proxy, items } = await runBehindProxy(cluster, [...scene.flags, '--dry-run=server', '--min-age=0']);
    expect(proxy.sent('DELETE').map(({ body }) => JSON.parse(body).dryRun)).toEqual(Array(4).fill(['All']));
    expect([code, items.some((item) => 'outcome' in item)]).toEqual([0, false]);
    expect(await scene.existing()).toEqual(scene.all);
  });
});
