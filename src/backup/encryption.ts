import { readFileSync } from 'node:fs';
import { decodeText } from '../util/documents.ts';
import { causeOf, Failure } from '../util/failure.ts';
import { isObject, parseJson, type JsonObject } from '../util/json.ts';

/** Gives undefined if none of the keys fits. */
export type Decrypt = (age: string) => Promise<JsonObject | undefined>;

export interface Encryption {
  encrypt: (json: Buffer) => Promise<string>;
  decrypt: Decrypt;
}

/** Also encrypts to a key that only this run's memory holds, so that the run can put a Secret back from its backup. */
export async function encryptionTo(recipients: readonly string[]): Promise<Encryption | undefined> {
  if (recipients.length === 0) return undefined;
  const age = await import('age-encryption');
  // A classic key beside a post-quantum one would undo its protection.
  const isPostQuantum = recipients.some((recipient) => recipient.startsWith('age1pq1'));
  const ownKey = await (isPostQuantum ? age.generateHybridIdentity() : age.generateX25519Identity());
  const encrypter = new age.Encrypter();
  try {
    for (const recipient of [...recipients, await age.identityToRecipient(ownKey)]) encrypter.addRecipient(recipient);
  } catch {
    // The value is not shown, since it may be the private key.
    throw new Failure('--backup-recipient needs an age public key (age1...); age-keygen -y KEYFILE prints it');
  }
  return {
    encrypt: async (json) => Buffer.from(await encrypter.encrypt(json)).toString('base64'),
    decrypt: await decryptionWithKeys([ownKey]),
  };
}

export async function decryptionWith(identityFile: string): Promise<Decrypt> {
  const advice = 'give the file that age-keygen wrote';
  let text: string;
  try {
    text = decodeText(readFileSync(identityFile));
  } catch (error) {
    if (/AGE-SECRET-KEY-/i.test(identityFile))
      throw new Failure(`--identity takes a file, not the key itself; ${advice}`);
    throw new Failure(`--identity: cannot read ${identityFile} (${causeOf(error)}); ${advice}`);
  }
  const keys = text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
  return decryptionWithKeys(keys.length > 0 ? keys : ['']).catch(() => {
    throw new Failure(`--identity: ${identityFile} is not a list of age keys (AGE-SECRET-KEY-...); ${advice}`);
  });
}

async function decryptionWithKeys(keys: readonly string[]): Promise<Decrypt> {
  const { Decrypter } = await import('age-encryption');
  const decrypter = new Decrypter();
  for (const key of keys) decrypter.addIdentity(key);
  return async (age) => {
    const object = await decrypter.decrypt(Buffer.from(age, 'base64'), 'text').then(parseJson, () => undefined);
    return isObject(object) ? object : undefined;
  };
}
