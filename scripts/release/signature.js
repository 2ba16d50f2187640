import { createHash } from 'node:crypto';

const LC_CODE_SIGNATURE = 0x1d;

/** Whether a Mach-O file carries a signature whose page hashes do not fit it. macOS kills such a program. */
export function hasStaleSignature(file) {
  for (let index = 0, command = 32; index < file.readUInt32LE(16); index++, command += file.readUInt32LE(command + 4)) {
    if (file.readUInt32LE(command) === LC_CODE_SIGNATURE) return !fits(file, file.readUInt32LE(command + 8));
  }
  return false;
}

function fits(file, signatureAt) {
  if (signatureAt + 20 > file.length || file.readUInt32BE(signatureAt) !== 0xfade0cc0) return false;
  const directory = file.subarray(signatureAt + file.readUInt32BE(signatureAt + 16));
  const [hashesAt, pages, signedLength] = [16, 28, 32].map((offset) => directory.readUInt32BE(offset));
  const [hashSize, pageSize] = [directory[36], 2 ** directory[39]];
  for (let page = 0; page < pages; page++) {
    const bytes = file.subarray(page * pageSize, Math.min((page + 1) * pageSize, signedLength));
    const stored = directory.subarray(hashesAt + page * hashSize, hashesAt + (page + 1) * hashSize);
    if (
      !createHash(hashSize === 20 ? 'sha1' : 'sha256')
        .update(bytes)
        .digest()
        .equals(stored)
    )
      return false;
  }
  return signedLength === signatureAt;
}
