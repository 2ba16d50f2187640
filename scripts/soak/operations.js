// Random rollouts, reverts, undos and scale-downs.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { historyOf } from '../../harness/kustomize-app.js';
import { config, podSpec, revisionName, workload } from '../../harness/objects.ts';

/** `longestGap` is between an apply's ConfigMap and its workload, as in a kustomization with many objects. */
export function randomOperations({ seed, amount, longestGap }) {
  const operation = fc.record({
    type: fc.nat(9).map((roll) => (roll < 4 ? 'rollout' : roll < 8 ? 'revert' : roll < 9 ? 'undo' : 'scale')),
    pick: fc.nat(1000),
    gap: fc.nat(longestGap),
    isSlow: fc.nat(3).map((roll) => roll === 0),
  });
  return fc.sample(fc.noBias(operation), { seed, numRuns: amount });
}

/** One workload's operations, one after another. It counts them by type in `done`, and waits while `isHeld`. */
export async function operate(driver, namespace, { kind, name, limit }, operations, pace) {
  const { done, isHeld, lastRunMs, slowPause } = pace;
  const { api } = driver;
  const state = { newest: 0, replicas: 1 };
  const manifest = (uses = []) => workload(kind, namespace, name, podSpec(uses), { limit, replicas: state.replicas });
  const apply = async (version, pause) => {
    const uses = ['ConfigMap', 'Secret'].map((each) =>
      config(each, namespace, revisionName(`${name}-${each.toLowerCase()}`, version)),
    );
    for (const each of uses) await api.apply(each);
    await pause?.();
    await api.apply(manifest(uses));
  };
  await apply(++state.newest);
  for (const { type, pick, gap, isSlow } of operations) {
    while (isHeld(name)) await sleep(200);
    const revisions = type === 'undo' ? (await historyOf(api, manifest())).slice(0, -1) : [];
    let performed = type;
    if (type === 'revert') {
      await apply(Math.max(1, state.newest - 1 - (pick % 6)), isSlow && slowPause ? slowPause : () => sleep(gap));
    } else if (revisions.length > 0) {
      // The controller may trim the revision first, and kubectl then refuses.
      const { code } = await driver.start('kubectl', [
        'rollout',
        'undo',
        '-n',
        namespace,
        `${kind}/${name}`,
        `--to-revision=${revisions[pick % revisions.length].number}`,
      ]);
      if (code !== 0) performed = 'refused undo';
    } else if (type === 'scale') {
      state.replicas = 1 - state.replicas;
      const nodeSelector = state.replicas ? null : { absent: 'node' };
      await api.patch(manifest(), {
        spec: kind === 'DaemonSet' ? { template: { spec: { nodeSelector } } } : { replicas: state.replicas },
      });
    } else {
      performed = 'rollout';
      await apply(++state.newest, () => sleep(gap));
    }
    done[performed] = (done[performed] ?? 0) + 1;
    // On a busy machine the operations would otherwise be over after a few runs, and show little.
    await sleep(Math.max(200, (pick / 1000) * (lastRunMs() / 2)));
  }
}
