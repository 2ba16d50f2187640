// Kubeconfigs and what kubectl makes of them. A quick test gives them to the plugin, and a cluster test to kubectl.
const withNamespace = (value) => `contexts:\n- name: c\n  context:\n    namespace: ${value}\n`;
const withCluster = (fields) => `clusters: [{name: c, cluster: {${fields}}}]\n`;
const withUser = (fields) => `users: [{name: c, user: {${fields}}}]\n`;
const namespace = (value) => ({ context: { namespace: value } });
const SHOP = withNamespace('shop');
const ANCHORS = 'a: &a {namespace: merged}\nb: &b {namespace: second}\n';
const withContext = (fields) => `${ANCHORS}contexts: [{name: c, context: {${fields}}}]\n`;
const DATA = 'certificate-authority-data';

/** Each has the text, and fields of the cluster, user or context named "c". */
// prettier-ignore
export const ACCEPTED = [
  ...['2024-01-01', '1:30', '1.2.3', '12e4567', '0x', '_1', 'yEs'].map((value) => [withNamespace(value), namespace(value)]),
  ...['"0123"', '!!str 0123', '!custom 0123', '!!binary MDEyMw=='].map((value) => [withNamespace(value), namespace('0123')]),
  ...['yes', 'On', 'y'].map((value) => [withCluster(`insecure-skip-tls-verify: ${value}`), { cluster: { 'insecure-skip-tls-verify': true } }]),
  [withCluster('server: s, insecure-skip-tls-verify: no, proxy-url: ~, Server: 1, extensions: null'), { cluster: { server: 's' } }],
  [withCluster(`${DATA}: "YW\\r\\nJj"`), { cluster: { [DATA]: 'YWJj' } }],
  [withCluster(`${DATA}: [97, 98, 99]`), { cluster: { [DATA]: 'YWJj' } }],
  [withUser('as-groups: [null, a], as-user-extra: {7: [a], on: [b]}'), { user: { 'as-groups': ['', 'a'], 'as-user-extra': { 7: ['a'], true: ['b'] } } }],
  [`${withNamespace('first')}    namespace: shop\n`, namespace('shop')],
  [withNamespace('first') + SHOP, namespace('shop')],
  ['{"contexts": [{"name": "c", "context": {"namespace": "first",\t"namespace": "shop",}}]}', namespace('shop')],
  [`${SHOP}---\n${withNamespace('second')}`, namespace('shop')],
  [`# comment\n%YAML 1.1\n---\n${SHOP}...\n`, namespace('shop')],
  [`apiVersion: ""\nkind:\nusers:\npreferences: {}\nconstructor: 1\n${SHOP}- null\n`, namespace('shop')],
  [SHOP.replaceAll('\n', '\r'), namespace('shop')],
  [withContext('<<: *a, namespace: own'), namespace('own')],
  [withContext('<<: [*a, *b]'), namespace('merged')],
  ['users:\n- name: c\n  user:\n    exec:\n      args: [\n      "a\nb",\n\tc\n      ]\n', { user: { exec: { args: ['a b', 'c'] } } }],
];

/** Each has the text, and what the plugin's error says after the file's name. */
// prettier-ignore
export const REFUSED = [
  ...['20240101', '0123', '089', '0x1F', '0o17', '0b11', '1_000', '1e3', '1.', '.5', '.inf'].map((value) => [withNamespace(value), 'contexts[0].context.namespace must be a string, but is a number; put the value in quotes']),
  ...['no', 'Y', 'off', 'true'].map((value) => [withNamespace(value), 'contexts[0].context.namespace must be a string, but is a boolean']),
  [withNamespace('[shop]'), 'namespace must be a string, but is a list'],
  [`${SHOP}- name: 7\n`, 'contexts[1].name must be a string'],
  ['current-context: 1.29', 'current-context must be a string'],
  ['contexts: {name: c}', 'contexts must be a list, but is a map'],
  ['contexts: [{name: c, context: hunter2}]', 'contexts[0].context must be a map, but is a string'],
  ['contexts: [{name: c}, {name: c}]', 'has two contexts named "c"'],
  ['preferences: []', 'preferences must be a map'],
  [withCluster('insecure-skip-tls-verify: "false"'), 'insecure-skip-tls-verify must be true or false, but is a string'],
  [withCluster(`${DATA}: YQ`), `${DATA} is not valid base64`],
  [withUser('client-key-data: hunter2 YWJj'), 'client-key-data is not valid base64'],
  [withUser('token: 271828'), 'users[0].user.token must be a string'],
  [withUser('as: {hunter2: 1}'), 'user.as must be a string, but is a map'],
  [withUser('as-groups: hunter2'), 'as-groups must be a list'],
  [withUser('exec: {args: [--account, 271828]}'), 'exec.args[1] must be a string'],
  [withUser('exec: {env: [{name: A, value: yes}]}'), 'exec.env[0].value must be a string'],
  [withUser('auth-provider: {config: {id-token: 271828}}'), 'auth-provider.config.id-token must be a string'],
  ['users:\n- user:\n    token: hunter2: x\n', 'is not valid YAML or JSON at line 3'],
  ['users: [{user: {token: "hunter2\n}}]\n', 'is not valid YAML or JSON'],
  ...['kind: Pod', 'apiVersion: v2', '[]', 'hunter2'].map((text) => [text, 'is not a kubeconfig']),
];

/** The values above that no error may repeat. */
export const SECRETS = /hunter2|271828/;
