import { at } from '../util/json.ts';
import type { Tool } from './tool.ts';

const KEY_LABEL = 'sealedsecrets.bitnami.com/sealed-secrets-key';

/** What an old key has sealed cannot be decrypted without it. */
export const sealedSecrets: Tool = {
  protectedTypeOf: (object) =>
    at(object, 'metadata', 'labels', KEY_LABEL) === undefined ? undefined : 'a Sealed Secrets key',
};
