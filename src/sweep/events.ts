// The Events of `--events`: one for each family that lost members, and one for each in which objects were marked.
import { recordPruned, recordUnused } from '../cluster/api/events.ts';
import type { Client } from '../cluster/http/client.ts';
import type { SweepResult } from '../model/outcome.ts';
import type { Plan, Policy } from '../model/plan.ts';
import { groupBy } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { sideBySide } from '../util/waiting.ts';

/** Gives the error of each namespace that refused one. Such a namespace costs no other its Events. */
export async function recordEvents(
  { verdicts }: Plan,
  { outcomes, backup }: SweepResult,
  { grace, minAge }: Policy,
  client: Client,
): Promise<Map<string, string>> {
  const changed = verdicts.filter(({ object }) => outcomes.has(object.id));
  const errors = new Map<string, string>();
  await sideBySide(groupBy(changed, ({ family }) => family).keys(), async ({ members }) => {
    const having = (code: string): typeof members => members.filter(({ id }) => outcomes.get(id)?.code === code);
    const [deleted, marked] = [having('deleted'), having('marked')];
    const subject = members.find((object) => !deleted.includes(object)) ?? members[0];
    if (!subject || errors.has(subject.namespace)) return;
    try {
      const isInCluster = backup?.namespaces.includes(subject.namespace);
      if (deleted.length > 0) await recordPruned(client, { subject, deleted, run: backup?.run, isInCluster });
      // Without --grace, only a deploy that cannot be followed makes a run mark, and --min-age is then the wait.
      if (marked.length > 0) await recordUnused(client, subject, marked, typeof grace === 'number' ? grace : minAge);
    } catch (error) {
      errors.set(subject.namespace, messageOf(error));
    }
  });
  return errors;
}
