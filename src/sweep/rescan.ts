import type { ClusterScanner, ScanOptions } from '../scan/cluster-scanner.ts';
import type { Inventory } from '../scan/inventory.ts';
import { Failure } from '../util/failure.ts';

/** Reads every source again. To see less than the earlier scan did is a failure: it would look like "unreferenced". */
export async function rescan(scanner: ClusterScanner, earlier: Inventory, options: ScanOptions): Promise<Inventory> {
  const inventory = await scanner.scan(options);
  const known = new Map(earlier.unchecked.map((each) => [each.source, each]));
  const lost = inventory.unchecked.find(
    ({ source, partly }) => !known.has(source) || (known.get(source)?.partly && !partly),
  );
  if (lost) throw new Failure(`cannot read ${lost.source} again: ${lost.message}; try again`);
  return inventory;
}
