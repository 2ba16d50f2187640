import { randomBytes } from 'node:crypto';

const RUN_NAME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z-[0-9a-f]{4}$/;

/** Sorts by time, and is valid as a file's name on every system, and as a key in a Secret. */
export function newRunName(now: number): string {
  return `${new Date(now).toISOString().replace(/[-:]/g, '')}-${randomBytes(2).toString('hex')}`;
}

/** Undefined for a text that is not a run's name. */
export function timeOfRun(name: string): number | undefined {
  const time = RUN_NAME.test(name) ? Date.parse(name.replace(RUN_NAME, '$1-$2-$3T$4:$5:$6Z')) : NaN;
  return Number.isNaN(time) ? undefined : time;
}
