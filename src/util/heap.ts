const ROOM_BYTES = 128 * 2 ** 20;
const LEAST_PERCENT = 40;

/**
 * V8 collects when the heap has grown by a factor. Its own, up to four, takes a large cluster past the CronJob's
 * memory limit (the benchmark `tenfold`), and is too eager while the heap is small (`helm`). A fixed room suits both.
 */
export function keepRoomForGarbage(): void {
  if (process.versions.bun) return;
  // The first delay spares a small run the loading of this module, and ends before the heap has grown.
  setInterval(() => {
    const v8 = process.getBuiltinModule('node:v8');
    const { used_heap_size: inHeap, external_memory: inBuffers } = v8.getHeapStatistics();
    const percent = Math.round((100 * ROOM_BYTES) / (inHeap + inBuffers));
    v8.setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_PERCENT, percent)}`);
  }, 250).unref();
}
