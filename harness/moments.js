// The moments of a run, as a proxy in front of the API server can tell them. Tests name these and count no requests,
// so that they outlive a change in what a run asks for.

const isBackup = ({ path, body }) => /\/secrets\/cfg-gc\.backup\./.test(path) || body.includes('"cfg-gc/backup"');

/** A real run first asks what it may do. */
export const afterPlan = ({ resource }) => resource === 'selfsubjectaccessreviews';

/** Every source has been read again, and the workloads have not had their last read yet. */
export const duringBackup = (request) => ['POST', 'PATCH'].includes(request.method) && isBackup(request);

/** The last read is done. */
export const atDelete = (request) => request.method === 'DELETE' && !isBackup(request);

export const atPutBack = (request) =>
  request.method === 'POST' &&
  ['configmaps', 'secrets'].includes(request.resource) &&
  !request.url.includes('dryRun') &&
  !isBackup(request);

/** For a proxy: holds back the requests of a moment until `act` has run, once. */
export function before(moment, act) {
  let done;
  return async (request) => void (moment(request) && (await (done ??= act())));
}
