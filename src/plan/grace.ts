import { isUnused, type KeepReason, type MarkChange, type Verdict } from '../model/plan.ts';
import type { Generated } from '../model/snapshot.ts';

/** Whether `--grace` lets an unused object go. */
export function isDue({ mark }: Generated, grace: number, now: number): boolean {
  return mark?.since !== undefined && Math.max(0, now - mark.since) >= grace;
}

export function graceReason({ mark }: Generated, grace: number, now: number): KeepReason {
  if (mark?.since === undefined) return { code: 'grace', grace };
  return { code: 'grace', grace, dueAt: mark.since + grace, remaining: Math.max(0, mark.since + grace - now) };
}

/** What is unused gets a mark, and what another rule keeps loses its mark. */
export function markChangesFor(verdicts: readonly Verdict[]): MarkChange[] {
  return verdicts.flatMap((verdict): MarkChange[] => {
    const { object, family } = verdict;
    const isRight = isUnused(verdict) ? object.mark?.since !== undefined : object.mark === undefined;
    if (isRight) return [];
    const keepsOrder = family.namesakes.some(
      (other) => other !== object && other.firstCreatedAt === object.firstCreatedAt,
    );
    return [{ object, change: isUnused(verdict) ? 'mark' : 'unmark', keepsOrder }];
  });
}
