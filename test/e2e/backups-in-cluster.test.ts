import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { base64, deployment, family, nameOf, namesOf, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { onPath, ROOT } from '../../harness/programs.js';
import { cluster } from '../support/cluster.ts';
import { onCluster, onClusterWith, ownCluster } from '../support/suites.ts';
import { recipeWith } from '../support/recipes.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const VALUE = 'marker-of-a-secret-value';
const SHOWN = new RegExp(`${VALUE}|${base64(VALUE).slice(0, -4)}`);
const IN_CLUSTER = [...NOW, '--backup-in-cluster'];
const { api } = cluster;

const contentOf = (objects) => Object.fromEntries(objects.map((each) => [nameOf(each), each.data.key]));
const commandIn = (text) => /kubectl cfg-gc (restore .*)$/m.exec(text)[1].split(' ');

onCluster('backups in the cluster, with all its namespaces', () => {
  const own = ownCluster({});

  /** Applies the manifests, and gives a run with the CronJob's arguments and account, without its waits. */
  async function deployCronJob() {
    const folder = own.tempFolder();
    cpSync(join(ROOT, 'deploy'), join(folder, 'deploy'), { recursive: true });
    const components = ['backup-in-cluster', 'delete'].map((name) => `deploy/components/${name}`);
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ resources: ['deploy/cluster'], components }));
    await own.kubectl(['apply', '-k', folder]);
    const { spec } = (await own.api.get(object('batch/v1', 'CronJob', 'cfg-gc', 'cfg-gc'))).spec.jobTemplate.spec
      .template;
    expect([spec.volumes, await own.api.list('v1', 'PersistentVolumeClaim', 'cfg-gc')]).toEqual([undefined, []]);
    const token = (await own.kubectl(['create', 'token', 'cfg-gc', '-n', 'cfg-gc'])).trim();
    const args = spec.containers[0].args.filter((arg) => !arg.startsWith('--grace'));
    const home = own.tempFolder();
    return async () => {
      const env = { ...own.via({ user: { token } }).env, HOME: home };
      const result = await own.cfgGc([...args, '--min-age=0', '--settle=0', '-v=9'], { env });
      expect(readdirSync(home)).toEqual([]);
      return { ...result, ...JSON.parse(result.stdout) };
    };
  }

  async function as(user, role, namespace) {
    const options = await own.grant(user, role, namespace);
    return (...args) => own.cfgGc(args, options);
  }

  test("a namespace's admin undoes the CronJob's run, and an exceeded quota stops only its own namespace", async () => {
    const [shop, pay, full] = await Promise.all(
      ['shop', 'pay', 'full'].map(async (base) =>
        sceneWithGarbage(own, { namespace: await own.namespace(base), base, value: VALUE }),
      ),
    );
    const quota = await own.api.create(
      object('v1', 'ResourceQuota', 'full', 'q', { spec: { hard: { secrets: '2' } } }),
    );
    await until('the quota', async () => (await own.api.get(quota)).status.used?.secrets === '3');
    const runJob = await deployCronJob();

    const night = await runJob();
    expect([night.code, night.errors]).toEqual([
      1,
      [{ message: expect.stringMatching(/namespace full.*ResourceQuota.*Raise the quota/) }],
    ]);
    expect([named(night, 'deleted'), await full.existing()]).toEqual([
      namesOf([...shop.garbage, ...pay.garbage]),
      full.all,
    ]);
    expect([night.summary.unrestorable, night.backup]).toEqual([0, { run: expect.any(String) }]);
    const backups = await own.api.backups('shop');
    expect(JSON.stringify([night, backups.map(({ metadata }) => metadata)])).not.toMatch(SHOWN);

    await own.api.apply(deployment('shop', 'web', shop.oldest, { replicas: 1 }));
    const [alice, bob] = [await as('alice', 'admin', 'shop'), await as('bob', 'view', 'shop')];
    const viewed = [
      await bob('check'),
      await bob('restore', '--list', '-n', 'shop'),
      await bob('restore', night.backup.run, '--print'),
    ];
    for (const { stdout, stderr } of viewed) {
      expect(stderr).toMatch(/not searched \(listing Secrets is forbidden\)/);
      expect(stdout + stderr).not.toMatch(SHOWN);
    }

    const listed = await alice('restore', '--list', '--since=7d', '-ojson');
    expect(JSON.parse(listed.stdout).items).toEqual([
      { run: night.backup.run, namespaces: ['shop'], deleted: 4, saved: 4 },
    ]);
    expect((await alice('restore', night.backup.run, '--list', '-n', 'pay')).stdout).toBe('');
    const checked = await alice('check');
    expect([checked.code, checked.stderr]).toEqual([2, expect.not.stringContaining('KEYFILE')]);
    const restored = await alice(...commandIn(checked.stderr), '--yes', '-v=9');
    expect([restored.code, restored.stdout]).toEqual([0, expect.stringContaining('Restored 2 of 2 objects')]);
    expect(restored.stdout + restored.stderr).not.toMatch(SHOWN);
    await own.kubectl(['rollout', 'status', 'deployment/web', '-n', 'shop']);
    expect(contentOf(await own.api.configs('shop'))).toMatchObject(contentOf(shop.oldest));
  });

  test('two clusters behind one address are told apart', async () => {
    const production = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    await own.namespace(production.namespace);
    let port = 0;
    const through = async (driver, ...runs) => {
      const proxy = driver.start('kubectl', ['proxy', '--address=127.0.0.1', `--port=${port}`]);
      port = await until('kubectl proxy', () => /:(\d+)\n/.exec(proxy.output.stdout)?.[1]);
      const flags = [...production.flags, '--server', `http://127.0.0.1:${port}`];
      const results = [];
      for (const args of runs) results.push(await driver.report([...args, ...flags], { env: { KUBECONFIG: '' } }));
      proxy.child.kill();
      await proxy;
      return results;
    };

    const [{ backup }] = await through(cluster, NOW);
    const [byName, bare, explained] = await through(
      own,
      ['restore', backup.run, '--yes'],
      ['restore', '--yes'],
      ['explain', `cm/${nameOf(production.oldest[0])}`],
      [...NOW, '--backup-retention=0'],
    );
    for (const { code, stderr } of [byName, bare])
      expect([code, commandIn(stderr)]).toEqual([1, expect.arrayContaining([backup.folder])]);
    expect(explained).toMatchObject({ code: 1, stderr: expect.stringContaining('was not found') });
    expect([await own.api.names(production.namespace), readdirSync(production.backupDir)]).toEqual([[], [backup.run]]);
    await through(cluster, ['restore', '--yes']);
    expect(await production.existing()).toEqual(production.all);
  });
});

onCluster.concurrent('backups in the cluster', () => {
  test('SIGKILL at each write loses nothing, and a MiB of random bytes comes back whole', async () => {
    const earlier = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'], size: 2 });
    const { namespace } = earlier;
    const flags = ['-n', namespace, ...IN_CLUSTER];
    await cluster.cfgGc(flags);
    const secrets = family('Secret', namespace, 'large', 3);
    for (const secret of secrets.slice(0, 2)) secret.data.key = randomBytes(2 ** 20).toString('base64');
    await api.createAll([...secrets, deployment(namespace, 'large', secrets.slice(-1))]);
    const everything = contentOf([...earlier.garbage, ...earlier.used, ...secrets]);

    let writes = 0;
    for (let isKilled = true; isKilled; writes++) {
      let left = writes;
      const { signal } = await runBehindProxy(cluster, flags, async ({ method, path, forward }, child) => {
        if (method === 'GET' || !path.includes('/secrets') || left-- > 0) return;
        const answer = await forward();
        child.kill('SIGKILL');
        return answer;
      });
      isKilled = signal === 'SIGKILL';
      const present = namesOf(await api.configs(namespace));
      const missing = [...earlier.garbage, ...secrets].filter((each) => !present.includes(nameOf(each)));
      const names = missing.map((each) => `${each.kind}/${nameOf(each)}`);
      expect(await cluster.cfgGc(['restore', '-n', namespace, ...names, '--dry-run'])).toMatchObject({ code: 0 });
      if (!isKilled) await cluster.cfgGc(['restore', '-n', namespace, ...names, '--yes']);
    }
    expect(writes).toBeGreaterThan(3);
    expect(contentOf(await api.configs(namespace))).toEqual(everything);
  });

  test('two runs at once share a Secret, which keeps nothing alive and goes when it expires', async () => {
    const { namespace, garbage, all } = await sceneWithGarbage(cluster);
    let release;
    const both = new Promise((resolve) => (release = resolve));
    let arrived = 0;
    const runs = await Promise.all(
      ['config', 'keys'].map((base) =>
        runBehindProxy(cluster, ['-n', namespace, ...IN_CLUSTER, '--family', base], async ({ method, resource }) => {
          if (method !== 'POST' || resource !== 'secrets') return;
          if (++arrived === 2) release();
          await both;
        }),
      ),
    );
    expect([runs.map(({ code }) => code), (await api.backups(namespace)).length]).toEqual([[0, 0], 1]);
    for (const { backup } of runs) await cluster.cfgGc(['restore', backup.run, '--yes']);
    expect(namesOf(await api.configs(namespace))).toEqual(all);

    const wide = ['-n', namespace, '--include-unlabeled', String.raw`--name-pattern=(cfg-gc.*)\.\d+`];
    const { items } = await cluster.report([...wide, ...PREVIEW]);
    expect([named({ items }, 'delete'), items.length]).toEqual([namesOf(garbage), all.length]);
    await cluster.cfgGc(['-n', namespace, ...NOW, '--backup-retention=0', '--backup-dir', cluster.tempFolder()]);
    await cluster.cfgGc(['-n', await cluster.namespace(), ...IN_CLUSTER, '--backup-retention=0']);
    await cluster.cfgGc(['-n', namespace, ...IN_CLUSTER, '--backup-retention=forever']);
    expect(await api.backups(namespace)).toHaveLength(1);
    await cluster.cfgGc(['-n', namespace, ...IN_CLUSTER, '--backup-retention=0']);
    expect(await api.backups(namespace)).toEqual([]);
  });

  test('a refusal deletes nothing, and quotes nothing', async () => {
    const scene = await sceneWithGarbage(cluster);
    const run = await runBehindProxy(cluster, ['-n', scene.namespace, ...IN_CLUSTER], ({ method, resource }) =>
      method === 'POST' && resource === 'secrets' ? status(422, VALUE) : undefined,
    );
    expect([run.code, run.backup, await scene.existing()]).toEqual([1, undefined, scene.all]);
    expect(run.stderr).toMatch(/^error: skipped 2 ConfigMaps and 2 Secrets .*422 .* admission policy/);
    expect(run.stdout + run.stderr).not.toMatch(SHOWN);
  });

  test('--backup-recipient still encrypts', async () => {
    const [scene, identity] = [await sceneWithGarbage(cluster, { kinds: ['Secret'] }), await generateIdentity()];
    const recipient = await identityToRecipient(identity);
    const { stdout } = await cluster.cfgGc(['-n', scene.namespace, ...IN_CLUSTER, '--backup-recipient', recipient]);
    await scene.revertTo(scene.oldest);
    expect((await cluster.cfgGc(['check', '-n', scene.namespace])).stderr).toContain('--identity KEYFILE');
    expect((await cluster.cfgGc(['restore', '-n', scene.namespace, '--yes'])).stderr).toContain('pass --identity');
    const undo = commandIn(stdout).map((word) => word.replace('KEYFILE', cluster.tempFile(identity)));
    await cluster.cfgGc([...undo, '--yes']);
    expect(namesOf(await api.configs(scene.namespace))).toEqual(scene.all);
  });
});

onClusterWith(
  onPath('jq'),
  'jq',
  'install jq',
)('the format in the cluster', () => {
  test('gives an object to the commands in the manual', async () => {
    const value = randomBytes(400_000).toString('hex');
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'], size: 2, value });
    const { backup } = await cluster.report(['-n', scene.namespace, ...IN_CLUSTER]);
    const recipe = recipeWith('brotli -d', 'docs/formats.md')
      .replace('shop', scene.namespace)
      .replace(/\d{8}T\S{16}/, backup.run)
      .replace(/web-config-\w+/, nameOf(scene.oldest[0]));
    const brotli = `brotli() { node -e 'process.stdin.pipe(zlib.createBrotliDecompress()).pipe(process.stdout)'; }`;
    const { stdout } = await cluster.start('sh', ['-c', `${brotli}\n${recipe}`]);
    expect(JSON.parse(stdout)).toMatchObject(scene.oldest[0]);
  });
});
