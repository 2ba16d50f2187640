// The labels and annotations that cfg-gc reads or writes. Scripts and manifests depend on them.

/** Opts a generated object in. */
export const MANAGED_LABEL = 'cfg-gc/managed=true';
/** A label or an annotation that pins an object, or all in a Namespace. */
export const KEEP_KEY = 'cfg-gc/keep';
/** A label or an annotation, in the same places, that sets how many old versions are kept. */
export const KEEP_VERSIONS_KEY = 'cfg-gc/keep-versions';
/** The first creation time of an object that was put back or restored. */
export const CREATED_ANNOTATION = 'cfg-gc/created';
/** The mark of `--grace`: when a run first found the object unused. */
export const UNUSED_SINCE_ANNOTATION = 'cfg-gc/unused-since';
/** When a run last changed an object so that a sidecar would load it again. */
export const TOUCHED_ANNOTATION = 'cfg-gc/touched';

/** The resourceVersion before the first mark or restore, which orders objects which were created in one second. */
export const FIRST_VERSION_ANNOTATION = 'cfg-gc/first-version';
/** The label of the Secrets of `--backup-in-cluster`. Its value is their format. */
export const BACKUP_LABEL = 'cfg-gc/backup';
/** Their type, which unlike a label is never added to an existing Secret. */
export const BACKUP_TYPE = 'cfg-gc/backup';

export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';

/** Our name in `managedFields`. */
export const FIELD_MANAGER = 'cfg-gc';
