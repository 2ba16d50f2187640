// `--grace` marks an object in the name of whoever applies it, so that their next apply takes the mark off.
// A plain annotation would survive, and that apply would change nothing at all.
import {
  FIELD_MANAGER,
  FIRST_VERSION_ANNOTATION,
  LAST_APPLIED_ANNOTATION,
  TOUCHED_ANNOTATION,
  UNUSED_SINCE_ANNOTATION,
} from '../../model/metadata.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { MarkChange, Touch } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { sum } from '../../util/collections.ts';
import { arrayAt, at, isObject, objectAt, parseJson, stringAt, type JsonObject } from '../../util/json.ts';
import { formatTime, parseTime } from '../../util/text.ts';
import { pause } from '../../util/waiting.ts';
import type { Client } from '../http/client.ts';
import { isNamespaceTrouble, RequestError } from '../http/request-error.ts';
import { configPath } from './list.ts';

const MARK_FIELD = `f:${UNUSED_SINCE_ANNOTATION}`;
const MOST_ANNOTATION_BYTES = 256 * 1024;

/** An apply would otherwise take this annotation away together with the mark. */
const OWNING_FIRST_VERSION = {
  manager: FIELD_MANAGER,
  operation: 'Update',
  apiVersion: 'v1',
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:metadata': { 'f:annotations': { [`f:${FIRST_VERSION_ANNOTATION}`]: {} } } },
};

export function fitsInAnnotations(annotations: JsonObject): boolean {
  const texts = Object.entries(annotations)
    .flat()
    .filter((text) => typeof text === 'string');
  return sum(texts.map((text) => Buffer.byteLength(text))) <= MOST_ANNOTATION_BYTES;
}

/** A mark is void, and has no time, if the object was applied or otherwise written after it. */
export function markOf(metadata: JsonObject): Generated['mark'] {
  const text = at(metadata, 'annotations', UNUSED_SINCE_ANNOTATION);
  if (text === undefined) return undefined;
  const since = parseTime(text);
  const applied = lastAppliedOf(metadata);
  const stands =
    since !== undefined &&
    since > lastWriteOf(metadata) &&
    (!applied || at(applied, 'metadata', 'annotations', UNUSED_SINCE_ANNOTATION) !== undefined) &&
    otherManagers(metadata).every((entry) => !isApply(entry) || MARK_FIELD in annotationFieldsOf(entry));
  return { since: stands ? since : undefined };
}

/** The annotations and field ownership that the object would have if it had never been marked. */
export function withoutMark(metadata: JsonObject): { annotations: JsonObject; managedFields: unknown[] } {
  const annotations = objectAt(metadata, 'annotations');
  if (!(UNUSED_SINCE_ANNOTATION in annotations))
    return { annotations, managedFields: arrayAt(metadata, 'managedFields') };
  return {
    annotations: { ...annotations, ...annotationsWith(undefined, metadata) },
    managedFields: otherManagers(metadata).map((entry) => (isApply(entry) ? owningMark(entry, undefined) : entry)),
  };
}

/**
 * Writes or removes the mark on exactly this version. Every write raises the resourceVersion, which orders the
 * objects that were created in one second, so `keepsOrder` saves the first one. It throws only if nothing was sent.
 */
export async function changeMark(
  client: Client,
  { object, change, keepsOrder }: MarkChange,
  metadata: JsonObject,
  { dryRun = false, signal }: { dryRun?: boolean; signal: AbortSignal },
): Promise<Outcome> {
  const since = change === 'mark' ? formatTime(await timeAfterLastWrite(client, metadata)) : undefined;
  const annotations = {
    ...annotationsWith(since, metadata, since !== undefined && object.kind === 'Secret'),
    ...(keepsOrder && { [FIRST_VERSION_ANNOTATION]: object.firstVersion }),
  };
  if (since && !fitsInAnnotations({ ...objectAt(metadata, 'annotations'), ...annotations }))
    return { code: 'skipped', why: 'no-room' };

  const patch = async (fields: JsonObject): Promise<JsonObject> => {
    const path = `${configPath(object)}?fieldManager=${FIELD_MANAGER}${dryRun ? '&dryRun=All' : ''}`;
    const request = { method: 'PATCH', path, body: { metadata: fields }, signal } as const;
    return objectAt(await client.json(request, object.kind), 'metadata');
  };
  try {
    const { uid, resourceVersion } = object;
    const patched = await patch({
      uid,
      resourceVersion,
      annotations: { ...annotations, [UNUSED_SINCE_ANNOTATION]: since ?? null },
    });
    // The server gives a changed field to whoever wrote it, so handing it on takes a second request.
    if (since && !dryRun && otherManagers(patched).some(isApply)) {
      const appliers = otherManagers(patched).map((entry) => (isApply(entry) ? owningMark(entry, {}) : entry));
      const managedFields = keepsOrder ? [...appliers, OWNING_FIRST_VERSION] : appliers;
      await patch({ uid, resourceVersion: patched.resourceVersion, managedFields });
    }
    return { code: since ? 'marked' : 'unmarked' };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    if (error.fromApiServer && error.status === 404) return { code: 'gone' };
    if (error.fromApiServer && error.status === 409) return { code: 'skipped', why: 'changed' };
    return { code: 'failed', error: error.message, ...(isNamespaceTrouble(error) && { stopsNamespace: true }) };
  }
}

/** Changes nothing but an annotation, which is enough for a sidecar to load the object again. */
export async function touch(client: Client, { object, keepsOrder }: Touch, signal: AbortSignal): Promise<void> {
  const annotations = {
    [TOUCHED_ANNOTATION]: formatTime(Math.round(client.now())),
    ...(keepsOrder && { [FIRST_VERSION_ANNOTATION]: object.firstVersion }),
  };
  const path = `${configPath(object)}?fieldManager=${FIELD_MANAGER}`;
  const body = { metadata: { uid: object.uid, annotations } };
  await client.json({ method: 'PATCH', path, body, signal }, object.kind);
}

/** Times are whole seconds, and a write in the mark's own second has to count as later. */
async function timeAfterLastWrite(client: Client, metadata: JsonObject): Promise<number> {
  const earliest = lastWriteOf(metadata) + 1000;
  if (client.now() < earliest) await pause(1000);
  return Math.max(earliest, Math.floor(client.now() / 1000) * 1000);
}

function annotationsWith(since: string | undefined, metadata: JsonObject, hidesValues = false): JsonObject {
  const applied = lastAppliedOf(metadata);
  const mark = { [UNUSED_SINCE_ANNOTATION]: since };
  if (!applied) return mark;
  // For this applier the server rewrites a left-over last-applied, values and all, and a diff would show that.
  if (hidesValues && otherManagers(metadata).some((entry) => isApply(entry) && entry.manager === 'kubectl'))
    return { ...mark, [LAST_APPLIED_ANNOTATION]: null };
  const annotations = { ...objectAt(applied, 'metadata', 'annotations'), ...mark };
  const marked = { ...applied, metadata: { ...objectAt(applied, 'metadata'), annotations } };
  return { ...mark, [LAST_APPLIED_ANNOTATION]: `${JSON.stringify(hidesValues ? withoutValues(marked) : marked)}\n` };
}

/**
 * `kubectl diff` masks a Secret's data, but prints last-applied beside a mark that the next apply would remove.
 * The keys stay: by them an apply removes a key, and we verify the name of a Secret that had `stringData`.
 */
function withoutValues(secret: JsonObject): JsonObject {
  const keysOf = (values: unknown): JsonObject | undefined =>
    isObject(values) ? Object.fromEntries(Object.keys(values).map((key) => [key, ''])) : undefined;
  return { ...secret, data: keysOf(secret.data), stringData: keysOf(secret.stringData) };
}

function lastAppliedOf(metadata: JsonObject): JsonObject | undefined {
  const applied = parseJson(stringAt(metadata, 'annotations', LAST_APPLIED_ANNOTATION) ?? 'null');
  return isObject(applied) ? applied : undefined;
}

function otherManagers(metadata: JsonObject): JsonObject[] {
  return arrayAt(metadata, 'managedFields')
    .filter(isObject)
    .filter(({ manager }) => manager !== FIELD_MANAGER);
}

function lastWriteOf(metadata: JsonObject): number {
  return Math.max(0, ...otherManagers(metadata).map(({ time }) => parseTime(time) ?? 0));
}

function isApply({ operation }: JsonObject): boolean {
  return operation === 'Apply';
}

function annotationFieldsOf(entry: JsonObject): JsonObject {
  return objectAt(entry, 'fieldsV1', 'f:metadata', 'f:annotations');
}

/** `{}` owns the mark, and undefined does not. */
function owningMark(entry: JsonObject, ownership: object | undefined): JsonObject {
  const fields = { ...annotationFieldsOf(entry), [MARK_FIELD]: ownership };
  const isEmpty = Object.values(fields).every((field) => field === undefined);
  const metadata = { ...objectAt(entry, 'fieldsV1', 'f:metadata'), 'f:annotations': isEmpty ? undefined : fields };
  const ownsMetadata = Object.values(metadata).some((field) => field !== undefined);
  return { ...entry, fieldsV1: { ...objectAt(entry, 'fieldsV1'), 'f:metadata': ownsMetadata ? metadata : undefined } };
}
