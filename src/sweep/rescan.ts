import type { ClusterScanner, ScanOptions } from '../scan/cluster-scanner.ts';
import type { Inventory } from '../scan/inventory.ts';
import { lostSource } from '../scan/sources.ts';

/** Reads every source again, and fails if one that could be read before no longer can. */
export async function rescan(scanner: ClusterScanner, earlier: Inventory, options: ScanOptions): Promise<Inventory> {
  const inventory = await scanner.scan(options);
  const known = new Map(earlier.unchecked.map((each) => [each.source, each]));
  const lost = inventory.unchecked.find(
    ({ source, partly }) => !known.has(source) || (known.get(source)?.partly && !partly),
  );
  if (lost) throw lostSource(lost);
  return inventory;
}
