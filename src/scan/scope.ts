import type { ConfigKind, Namespaces } from '../model/names.ts';
import { OTHER_NAMESPACES, type Unchecked } from '../model/snapshot.ts';
import type { Named } from '../references/resolve.ts';
import type { Summary } from '../references/summary.ts';
import type { Recognition } from './generated.ts';
import { skippedSource } from './sources.ts';

/** What a scan reads. */
export interface Scope extends Recognition {
  kinds: readonly ConfigKind[];
  /** Whether the built-in kinds are read outside `namespaces`. `skips-others` is `nearby` on purpose. */
  reach: 'everywhere' | 'nearby' | 'skips-others';
  /** What an unread source does: stop any run, stop only one that would change something because of a 403, or nothing. */
  strict: 'always' | 'if-forbidden' | 'never';
  skipSources: readonly string[];
  /** `--kinds` names Secrets, so it is an error if they cannot be listed. */
  needsSecrets: boolean;
  chunkSize?: number;
  /** Objects that may not exist, and whose names are searched for all the same. */
  alsoSearched?: readonly Named[];
  /** Manifests that count as sources, although they are not applied. */
  declared?: readonly Summary[];
  /** Keep the references of pod specs to objects that do not exist. */
  findsMissing?: boolean;
  /** For showing references: keep each of a controller's pods. */
  isDetailed?: boolean;
}

export function skippedSecrets({ kinds, skipSources }: Scope): Unchecked | undefined {
  if (!kinds.includes('Secret')) return skippedSource('secrets', '--kinds');
  return skipSources.includes('secrets') ? skippedSource('secrets') : undefined;
}

export function skippedBy(scope: Scope): Unchecked[] {
  const others =
    scope.reach === 'skips-others' ? skippedSource(OTHER_NAMESPACES, '--skip-other-namespaces') : undefined;
  return [skippedSecrets(scope), others].filter((skipped) => skipped !== undefined);
}

/** Where a scan reads the built-in kinds. */
export function reachOf({ reach, namespaces }: Scope): Namespaces {
  return reach === 'everywhere' ? 'all' : namespaces;
}
