import type * as V8 from 'node:v8';

const ROOM_BYTES = 96 * 2 ** 20;
const LEAST_PERCENT = 25;

/**
 * V8 collects when the heap has grown by a factor. Its own, up to four, takes a large cluster past the CronJob's
 * memory limit (the benchmark `tenfold`), and is too eager while the heap is small (`helm`). A fixed room suits both.
 */
export function fitRoomForGarbage(v8: typeof V8): void {
  const { used_heap_size: inHeap, external_memory: inBuffers } = v8.getHeapStatistics();
  const percent = Math.round((100 * ROOM_BYTES) / (inHeap + inBuffers));
  v8.setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_PERCENT, percent)}`);
}
