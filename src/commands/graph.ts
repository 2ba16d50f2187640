import { graphDot } from '../output/graph-dot.ts';
import { graphTree } from '../output/graph-tree.ts';
import { viewOf } from '../output/graph-view.ts';
import { makePlan } from '../plan/plan.ts';
import type { Session } from './session.ts';

/** Workloads, their revisions and the generated objects that these name. */
export async function graph(session: Session): Promise<boolean> {
  const { options, terminal } = session;
  const inventory = await session.scan();
  const view = viewOf(inventory, makePlan(inventory, options.policy));
  const withNamespace = session.spansNamespaces([
    ...inventory.generated,
    ...view.roots.map(({ root }) => root).filter(({ namespace }) => namespace),
  ]);
  terminal.results(
    options.output === 'dot' ? graphDot(view, withNamespace) : graphTree(view, withNamespace, terminal.color),
  );
  if (view.roots.length + view.unreferenced.length === 0)
    terminal.note(`No generated ConfigMap or Secret was found ${session.place}.`);
  return false;
}
