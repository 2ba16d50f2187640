import { deployment, family, namesOf } from '../../harness/objects.ts';

/**
 * A family of each kind, whose newest member a Deployment with limit 0 uses. All the others are garbage.
 * A test that mentions a deleted name needs a `base` of its own, since that mention then counts in every namespace.
 */
export async function sceneWithGarbage(
  driver,
  { size = 3, kinds = ['ConfigMap', 'Secret'], namespace: given, base, ...options } = {},
) {
  const namespace = given ?? (await driver.namespace());
  const families = kinds.map((kind) =>
    family(kind, namespace, [kind === 'Secret' ? 'keys' : 'config', base].filter(Boolean).join('-'), size, options),
  );
  await Promise.all(families.map(driver.api.createAll));
  const used = families.map((members) => members.at(-1));
  await driver.api.apply(deployment(namespace, 'web', used));
  const garbage = families.flatMap((members) => members.slice(0, -1));
  const backupDir = driver.tempFolder();
  return {
    namespace,
    used,
    garbage,
    backupDir,
    oldest: families.map(([first]) => first),
    all: namesOf([...used, ...garbage]),
    flags: ['-n', namespace, '--backup-dir', backupDir],
    existing: () => driver.api.names(namespace),
    /** What `kubectl apply` of an old revision comes to, where it finds the old objects in place. */
    revertTo: (uses) => driver.api.apply(deployment(namespace, 'web', uses)),
  };
}
