import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { referencesTo } from '../../src/model/snapshot.ts';
import { NameIndex } from '../../src/references/resolve.ts';
import { possibleMentionsIn } from '../../src/references/mentions.ts';
import { planOf } from '../support/in-memory.ts';
import { config, deployment, history, object, pod, range } from '../../harness/objects.ts';

const X = 'app-7hd244gf2d';
const targets = ['shop', 'other'].flatMap((namespace) =>
  ['ConfigMap', 'Secret'].map((kind) => config(kind, namespace, X)),
);

function edgesFrom(...sources) {
  const { snapshot } = planOf([...targets, ...sources]);
  return [...snapshot.generated.values()].flatMap((target) =>
    referencesTo(snapshot, target).map((reference) => ({ ...reference, target })),
  );
}

describe('pod specs', () => {
  const paths = [
    ...['containers', 'initContainers', 'ephemeralContainers'].flatMap((list) =>
      [
        'env[0].valueFrom.configMapKeyRef',
        'env[0].valueFrom.secretKeyRef',
        'envFrom[0].configMapRef',
        'envFrom[0].secretRef',
      ].map((path) => `${list}[0].${path}.name`),
    ),
    'imagePullSecrets[0].name',
    ...[
      'configMap.name',
      'secret.secretName',
      'projected.sources[0].configMap.name',
      'projected.sources[0].secret.name',
      'azureFile.secretName',
      'csi.nodePublishSecretRef.name',
    ]
      .concat(
        ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'].map(
          (type) => `${type}.secretRef.name`,
        ),
      )
      .map((path) => `volumes[0].${path}`),
  ];

  test('have 26 paths', () => expect(paths).toHaveLength(26));

  test.for(paths)('%s names one kind in its own namespace', (path) => {
    const spec = path.split(/[.[]/).reduceRight((inner, step) => (step === '0]' ? [inner] : { [step]: inner }), X);
    const edges = edgesFrom({ ...pod('shop', 'p', spec), status: { targetNamespace: 'other' } });
    expect(edges).toMatchObject([
      {
        target: { id: `shop/${path.includes('configMap') ? 'ConfigMap' : 'Secret'}/${X}` },
        field: `spec.${path}`,
        via: 'pod-spec',
      },
    ]);
  });

  test('in history give the workload and the revision', () => {
    const [edge] = edgesFrom(history(deployment('shop', 'web', []), 14, [targets[0]]));
    expect(edge).toMatchObject({
      referrer: { owner: { kind: 'Deployment', name: 'web' }, revision: 14 },
      field: 'spec.template.spec.containers[0].envFrom[0].configMapRef.name',
    });
  });
});

describe('mentions', () => {
  const reached = (namespace, fields) => [
    ...new Set(
      edgesFrom(object('example.com/v1', 'Widget', namespace, 'w', fields)).map(({ target }) => target.namespace),
    ),
  ];

  // prettier-ignore
  test.for([
    [X, true], [`/etc/${X}/file`, true], [`${X}.yaml`, true], [`${X}-copy`, true], [`prefix${X}`, true], [`a\n${X}_b`, true], [`é${X}é`, true],
    [`${X}0`, false], [`${X}x`, false], [`${X}Z`, false], [X.slice(1), false], [`${X}x ${X}`, true], [`web-7hd244gf2d`, false],
  ])('%j is one: %s', ([text, expected]) => {
    expect(reached('shop', { spec: [{ deep: text }] })).toEqual(expected ? ['shop'] : []);
    expect(reached('shop', { spec: { [text]: 1 } })).toEqual(expected ? ['shop'] : []);
  });

  // prettier-ignore
  test.for([
    ['third', { spec: X }, ['shop', 'other']],
    ['other', { spec: X }, ['other']],
    [undefined, { spec: X }, ['shop', 'other']],
    ['third', { spec: `--cm=shop/${X}` }, ['shop']],
    ['other', { spec: `shop_${X}__ConfigMap` }, ['shop', 'other']],
    ['third', { spec: `\${CONFIG:-shop/${X}}` }, ['shop']],
    ['other', { spec: `shop-2/${X}` }, ['other']],
    ['third', { spec: `shop-2/${X}` }, ['shop', 'other']],
    ['third', { spec: { name: X }, status: { targetNAMESPACE: 'shop' } }, ['shop']],
    ['other', { spec: { name: X, namespace: 'shop-2', team: 'shop' } }, ['other']],
    ['third', { spec: `ref:\n  name: ${X}\n  namespace: "shop"` }, ['shop']],
    ['shop', { metadata: { name: X, managedFields: [{ manager: X }] } }, []],
    ['shop', { metadata: { labels: { config: X } } }, ['shop']],
    ['shop', { spec: { metadata: { name: X } } }, ['shop']],
  ])('from %s, %j reaches %j', ([namespace, fields, expected]) => {
    expect(reached(namespace, fields)).toEqual(expected);
  });

  test('a name that only a namesake of no scheme has nearby does not count elsewhere', () => {
    const versioned = { metadata: { annotations: { 'kapp.k14s.io/versioned': '' } } };
    const targetsFrom = (namespace, text) => [
      ...planOf([
        config('ConfigMap', 'shop', 'app-ver-1', versioned),
        config('ConfigMap', 'other', 'app-ver-1'),
        object('example.com/v1', 'Widget', namespace, 'w', { spec: text }),
      ]).snapshot.references.keys(),
    ];
    expect(targetsFrom('third', 'app-ver-1')).toEqual(['shop/ConfigMap/app-ver-1']);
    expect(targetsFrom('other', 'app-ver-1')).toEqual([]);
  });

  test('a name with a prefix that is an object of its own does not count everywhere without it', () => {
    const widget = object('example.com/v1', 'Widget', 'third', 'w', { spec: `prod-${X}` });
    expect(edgesFrom(config('Secret', 'third', `prod-${X}`), widget).map(({ target }) => target.id)).toEqual([
      `third/Secret/prod-${X}`,
    ]);
  });

  test('no object mentions itself', () => {
    expect(planOf([config('ConfigMap', 'shop', X, { value: X })]).snapshot.references.size).toBe(0);
  });

  test('the index finds what a plain search finds', () => {
    const text = (characters, maxLength) =>
      fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength, size: 'max' });
    const names = fc.uniqueArray(
      text('ab-.', 4).filter((name) => /[ab]$/.test(name)),
      { minLength: 1 },
    );
    const agrees = (wanted, haystack) => {
      const index = new NameIndex(wanted.map((name) => ({ namespace: 'shop', name })));
      const found = possibleMentionsIn({ haystack }, /[ab](?![A-Za-z0-9])/g).mentions.flatMap((word) =>
        index.namesIn(word.text),
      );
      const expected = wanted.filter((name) =>
        new RegExp(`${name.replaceAll('.', '\\.')}(?![A-Za-z0-9])`).test(haystack),
      );
      expect(new Set(found)).toEqual(new Set(expected));
    };
    fc.assert(fc.property(names, text('ab-. /', 40), agrees), { seed: 3, numRuns: 1000 });
  });

  test('a search makes no more look-ups when there are more names', () => {
    const lookUps = (amount) => {
      const index = new NameIndex(
        range(10_000, 10_000 + amount).map((number) => ({ namespace: 'shop', name: `a${number}-7hd244gf2d` })),
      );
      let count = 0;
      const word = Object.assign(new String('a10001-7hd244gf2d'), {
        slice: (...bounds) => (count++, 'a10001-7hd244gf2d'.slice(...bounds)),
      });
      expect(index.namesIn(word)).toEqual(['a10001-7hd244gf2d']);
      return count;
    };
    expect(lookUps(20_000)).toBe(lookUps(2));
  });
});

describe('a name that is in very many namespaces', () => {
  const namespaces = range(1, 40).map((number) => `ns${number}`);
  const namesakes = namespaces.map((namespace) => config('ConfigMap', namespace, X));
  const mentioning = (namespace, text, limit = 0) => {
    const web = deployment(namespace, 'web', [], { limit });
    web.spec.template.spec.containers[0].args = [text];
    return web;
  };

  test('is still found by namespace', () => {
    const { references } = planOf([...namesakes, mentioning('ns1', 'x-ns2/' + X)]).snapshot;
    expect([...references.keys()].sort()).toEqual([`ns1/ConfigMap/${X}`, `ns2/ConfigMap/${X}`]);
  });

  const others = range(10, 49).map((number) => `other${number}`);
  const secrets = others.map((namespace) => config('Secret', namespace, 'keys-7hd244gf2d', { value: X }));
  const lastOf = (objects) => {
    const { snapshot, plan } = planOf([...namesakes, ...objects]);
    const { object: target, family, reasons } = plan.verdicts.findLast((each) => each.object.name === X);
    const referrers = referencesTo(snapshot, target).map(({ referrer }) => referrer.namespace);
    return { referrers, limit: family.limit.revisions, code: reasons[0].code };
  };

  test('holds a few of the mentions from elsewhere, and the one with the largest limit', () => {
    const workloads = others.map((namespace) => mentioning(namespace, X, namespace === 'other49' ? 50 : 0));
    expect(lastOf(workloads)).toEqual({ referrers: [...others.slice(0, 5), 'other49'], limit: 50, code: 'mentioned' });
  });

  test('holds all mentions by generated objects, unless one of them is in use', () => {
    expect(lastOf(secrets).referrers).toEqual(others);
    expect(lastOf([...secrets, deployment('other49', 'web', [secrets.at(-1)])]).referrers).toEqual([
      ...others.slice(0, 5),
      'other49',
    ]);
  });
});
