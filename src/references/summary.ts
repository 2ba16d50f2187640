import { LAST_APPLIED_ANNOTATION } from '../model/metadata-keys.ts';
import { configKindOf, type GroupKind } from '../model/names.ts';
import type { Referrer } from '../model/snapshot.ts';
import { at, numberAt, stringAt, type JsonObject } from '../util/json.ts';
import { isAutomaticCopy, isPushedCopy } from '../tools/copiers.ts';
import { decodeData } from './encoded-data.ts';
import { formatPath } from '../model/field-path.ts';
import { isHelmRelease, unpackRelease, UNREADABLE_RELEASE, type Release } from '../tools/helm.ts';
import { knownKind } from './known-kinds.ts';
import { labelConsumersIn, type FoundConsumer } from './label-consumers.ts';
import { possibleMentionsIn, type PossibleMentions } from './mentions.ts';
import { referrerOf, revisionOfPod } from './referrer.ts';
import { typedNamesIn, type TypedName } from './typed-fields.ts';

/** What an object says besides names. */
export interface Details {
  referrer: Referrer;
  labelConsumers: FoundConsumer[];
  historyLimit?: number;
  /** Of a pod: the id of the ControllerRevision that it was made from. */
  runsOn?: string;
  /** Of an admission policy. */
  paramKind?: string;
  /** Why a part of the object could not be searched. */
  problem?: string;
}

/** An object cut down to what may bear on a plan. It is made without knowing which objects exist. */
export interface Summary extends PossibleMentions {
  details: Details;
  typedNames: TypedName[];
  isPushedCopy: boolean;
  isAutomaticCopy: boolean;
}

const LAST_APPLIED = formatPath(['metadata', 'annotations', LAST_APPLIED_ANNOTATION]);

/**
 * `endings` is a pattern for the places in a text where a generated name may end.
 * `unpacked` spares unpacking a Helm release here.
 */
export function summarize(type: GroupKind, object: JsonObject, endings: RegExp, unpacked?: Release): Summary {
  const known = knownKind(type);
  const referrer = referrerOf(type, object, known.role ?? 'other');
  const typedNames = typedNamesIn(object, known);
  const configKind = configKindOf(type);
  const release = configKind && isHelmRelease(object) ? (unpacked ?? unpackRelease(configKind, object)) : undefined;
  const found = possibleMentionsIn(
    configKind ? decodeData(configKind, object, release) : (known.searched?.(object) ?? object),
    endings,
  );

  // A typed field, and its echo in last-applied, says exactly what it names; as a mention it would name more.
  const mentions = found.mentions.filter(
    ({ text, field, qualifier }) =>
      !typedNames.some(
        (typed) => typed.name === text && (typed.field === field || (field === LAST_APPLIED && !qualifier)),
      ) && !(configKind && text === referrer.name && field.startsWith('metadata.annotations') && !qualifier),
  );
  const details: Details = {
    referrer,
    labelConsumers: labelConsumersIn(object, referrer, known.podSpec && at(object, ...known.podSpec)),
    runsOn: revisionOfPod(object, referrer),
    historyLimit: numberAt(object, 'spec', 'revisionHistoryLimit'),
    paramKind: stringAt(object, 'spec', 'paramKind', 'kind'),
    problem: release && release.json === undefined ? UNREADABLE_RELEASE : found.problem,
  };
  return {
    details,
    typedNames,
    mentions,
    namespaces: found.namespaces,
    isPushedCopy: configKind !== undefined && isPushedCopy(object),
    isAutomaticCopy: configKind !== undefined && isAutomaticCopy(object),
  };
}
