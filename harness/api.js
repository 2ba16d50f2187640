// A bare client for setting scenes and looking at results. It shares no code with the product.
import https from 'node:https';
import { text } from 'node:stream/consumers';

const IRREGULAR = { Ingress: 'ingresses', Prometheus: 'prometheuses' };

const isBackup = ({ type }) => type === 'cfg-gc/backup';

export function pluralOf(kind) {
  return (
    IRREGULAR[kind] ??
    `${kind
      .toLowerCase()
      .replace(/y$/, (y, at, word) => (/[aeo]/.test(word[at - 1]) ? y : 'ie'))
      .replace(/ss$/, 'sse')}s`
  );
}

export function pathOf({ apiVersion, kind, metadata: { namespace, name } = {} }, { collection = false } = {}) {
  const scope = namespace ? `/namespaces/${namespace}` : '';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${pluralOf(kind)}${collection || !name ? '' : `/${encodeURIComponent(name)}`}`;
}

export function connect({ url, ca }, token = 'admin-token') {
  const agent = new https.Agent({ ca, keepAlive: true, maxSockets: 32 });
  const open = (method, path, body, type = 'application/json') =>
    new Promise((resolve, reject) => {
      const payload = body === undefined ? '' : JSON.stringify(body);
      const headers = {
        Authorization: `Bearer ${token}`,
        'Content-Type': type,
        'User-Agent': 'test',
        'Content-Length': Buffer.byteLength(payload),
      };
      https
        .request(url + path, { method, agent, headers }, resolve)
        .on('error', reject)
        .end(payload);
    });
  const request = async (method, path, body, type) => {
    const response = await open(method, path, body, type);
    const answer = await text(response);
    if (response.statusCode < 300) return answer.startsWith('{') ? JSON.parse(answer) : answer;
    throw Object.assign(new Error(`${method} ${path}: ${response.statusCode} ${answer.slice(0, 600)}`), {
      status: response.statusCode,
    });
  };
  const api = {
    open,
    request,
    close: () => agent.destroy(),
    create: (object) => request('POST', pathOf(object, { collection: true }), object),
    apply: (object) =>
      request('PATCH', `${pathOf(object)}?fieldManager=test&force=true`, object, 'application/apply-patch+yaml'),
    patch: (object, patch, subresource = '') =>
      request('PATCH', pathOf(object) + subresource, patch, 'application/merge-patch+json'),
    remove: (object, options) => request('DELETE', pathOf(object), options),
    get: (object) =>
      request('GET', pathOf(object)).catch((error) => (error.status === 404 ? undefined : Promise.reject(error))),
    list: async (apiVersion, kind, namespace) =>
      (await request('GET', pathOf({ apiVersion, kind, metadata: { namespace } }))).items.map((item) => ({
        apiVersion,
        kind,
        ...item,
      })),
    /** One after another, since the order of creation is the order of revisions. */
    async createAll(objects) {
      for (const object of objects) await api.create(object);
      return objects;
    },
    /** Without what Kubernetes and the plugin keep there for themselves. */
    async configs(namespace) {
      const all = [...(await api.list('v1', 'ConfigMap', namespace)), ...(await api.list('v1', 'Secret', namespace))];
      return all.filter((each) => each.metadata.name !== 'kube-root-ca.crt' && !isBackup(each));
    },
    backups: async (namespace) => (await api.list('v1', 'Secret', namespace)).filter(isBackup),
    names: async (namespace) => (await api.configs(namespace)).map(({ metadata }) => metadata.name).sort(),
  };
  return api;
}
