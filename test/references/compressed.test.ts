// Names inside strings that are base64 of gzip or zstd.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { base64, config, deployment, nameOf, object, range } from '../../harness/objects.ts';
import { ROOT } from '../../harness/programs.js';
import { aged, planOf } from '../support/in-memory.ts';

const [old, current] = ['web-gf6fhmfm69', 'web-8h98bmfm78'].map((name) => config('ConfigMap', 'shop', name));
const revision = (data) => object('core.oam.dev/v1beta1', 'ApplicationRevision', 'shop', 'v1', { spec: { data } });
const beside = (...others) => aged([old, current, deployment('shop', 'web', [current]), ...others]);
const codeBeside = (other) => planOf(beside(other)).codes[0];

const MIB = 2 ** 20;
const gzip = (content) => gzipSync(content).toString('base64');
/** The zstd program's output for a text that names `old`. */
const ZSTD = 'KLUv/QRYtQEA5AJ7ImNvbmZpZyI6ICJ3ZWItZ2Y2ZmhtZm02OSIsICJub3RlcyI6ICJ0ZXh0ICJ9AQA8h1rKEIGXDQ==';

/** A frame with the name of `old`, and then so many MiB of spaces. `header` is hex, and gives the window. */
function zstd(mebibytes, header = '0058') {
  const block = (type, size, content, isLast = 0) => {
    const head = Buffer.alloc(3);
    head.writeUIntLE(size * 8 + type * 2 + isLast, 0, 3);
    return Buffer.concat([head, Buffer.from(content)]);
  };
  const spaces = range(1, mebibytes * 8).map(() => block(1, MIB / 8, ' '));
  const name = block(0, nameOf(old).length, nameOf(old), 1);
  return Buffer.concat([Buffer.from(`28b52ffd${header}`, 'hex'), ...spaces, name]);
}

// prettier-ignore
test.for([
  ['zstd in a custom resource', revision(ZSTD)],
  ['gzip in a custom resource', revision(gzip(`uses: ${nameOf(old)}`))],
  ['a second zstd frame', revision(Buffer.concat([Buffer.from('28b52ffd0058090000' + '20', 'hex'), zstd(0)]).toString('base64'))],
  ['gzip of 31 MiB', revision(gzip(' '.repeat(31 * MIB) + nameOf(old)))],
  ['zstd of 31 MiB', revision(zstd(31).toString('base64'))],
  ['a gzip file in binaryData', config('ConfigMap', 'shop', 'files', { binaryData: { 'a.gz': gzip(nameOf(old)) } })],
  ['a zstd file in a Secret', config('Secret', 'shop', 'files', { data: { 'a.zst': ZSTD } })],
  ['such a string in a Secret', config('Secret', 'shop', 'files', { data: { a: base64(ZSTD) } })],
  ['a string that only starts like gzip', revision(`H4sI ${nameOf(old)}`)],
  ['a string after many that are damaged', revision([...range(1, 50).flatMap(() => ['H4sIAAAA', 'KLUv/QRY']), ZSTD])],
])('%s keeps what it names', ([, other]) => {
  expect(codeBeside(other)).toBe('mentioned');
});

test('a damaged string is only text', () => {
  const damage = (packed, position, byte, isCut) => {
    const bytes = Buffer.from(packed, 'base64');
    const index = 4 + (position % (bytes.length - 4));
    bytes[index] = byte;
    const { codes } = planOf(beside(revision(bytes.subarray(0, isCut ? index : undefined).toString('base64'))));
    expect(['mentioned', 'superseded']).toContain(codes[0]);
  };
  const packed = fc.constantFrom(ZSTD, gzip(nameOf(old)));
  fc.assert(fc.property(packed, fc.nat(), fc.nat(255), fc.boolean(), damage), { seed: 30, numRuns: 300 });
});

test('strings that unpack to gigabytes neither stop nor bloat a run', () => {
  const gigabyte = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(16 * MIB))));
  const hugeWindow = zstd(1, '00a0');
  const bombs = [
    gigabyte,
    zstd(4096),
    hugeWindow,
    Buffer.concat([zstd(0).subarray(0, 6), Buffer.from('09000020', 'hex'), hugeWindow]),
    zstd(1, 'a000000040'),
  ].map((bytes) => bytes.toString('base64'));
  const many = Array(500).fill(zstd(33).toString('base64'));
  const objects = [...bombs, many].map((data, index) => ({
    ...revision(data),
    metadata: { namespace: 'shop', name: `r${index}` },
  }));
  const peak = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', peak, join(ROOT, 'dist/main.js'), '-f', '-', '-o', 'json'],
    { input: JSON.stringify(beside(...objects)), encoding: 'utf8', env: {} },
  );
  expect({ status, going: named(JSON.parse(stdout), 'delete') }).toEqual({ status: 0, going: [nameOf(old)] });
  expect(Number(/peak (\d+)/.exec(stderr)[1]) / 1024).toBeLessThan(400);
});

test('forged zstd that would take minutes is given up, and listed as unchecked', () => {
  // One block of 98,047 sequences, each a match of over 65,000 bytes.
  const block = Buffer.concat([Buffer.from('00ffffff54000034', 'hex'), Buffer.alloc(8, 0xff)]);
  const frame = Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), Buffer.from([block.length * 8 + 5, 0, 0]), block]);
  const { snapshot, codes } = planOf(beside(revision(frame.toString('base64'))));
  expect(codes[0]).toBe('superseded');
  expect(snapshot.unchecked).toContainEqual({
    source: 'applicationrevisions/shop/v1',
    message: expect.stringContaining('too long'),
  });
});
