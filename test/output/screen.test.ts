import { describe, expect, test } from 'vitest';
import { deployment, family, nameOf } from '../../harness/objects.ts';
import { aged } from '../support/in-memory.ts';
import { cfgGc } from '../support/plugin.ts';

const wordsOf = (text: string) => text.split(/\s+/).filter(Boolean);

test.for([20, 34, 50, 70].flatMap((length) => [[], ['-A'], ['-owide']].map((flags) => [length, flags])))(
  'at 80 columns, with names of %i characters and %j, lines break only between words',
  async ([length, flags]) => {
    const configs = family('ConfigMap', 'shop', 'n'.repeat(length - 11), 3);
    const input = JSON.stringify(aged([...configs, deployment('shop', 'checkout-payment-gateway', [configs[2]])]));
    const [screen, pipe] = await Promise.all(
      [80, 0].map((columns) => cfgGc(['-f', '-', ...flags], { input, columns })),
    );
    const lines = (screen.stdout + screen.stderr).split('\n');
    // A command stays in one piece, so that it can be copied.
    expect(lines.filter((line) => line.length > 80 && !line.startsWith('  kubectl '))).toEqual([]);
    expect(screen.stdout).toContain('superseded');
    expect(wordsOf(screen.stdout + screen.stderr)).toEqual(wordsOf(pipe.stdout + pipe.stderr));
  },
);

describe('a long table', () => {
  const [web, api] = [family('ConfigMap', 'shop', 'web', 31), family('Secret', 'shop', 'web', 10)];
  const objects = aged([...web, ...api, deployment('shop', 'web', [web.at(-1), ...api], { limit: 10 })]);
  const rowsOf = async (input, flags, columns) => {
    const { stdout } = await cfgGc(['-f', '-', ...flags], { input: JSON.stringify(input), columns });
    return stdout
      .split('\n')
      .filter((line) => /^(ConfigMap|Secret) /.test(line))
      .map((line) => line.split(/ {3,}/));
  };

  test('folds what a family keeps into a line for each reason, and never what it deletes', async () => {
    const rows = await rowsOf(objects, [], 200);
    expect(rows.filter((row) => row[3] === 'keep').map(([kind, name, , , reason]) => [kind, name, reason])).toEqual([
      ['ConfigMap', nameOf(web.at(-1)), 'in use by Deployment/web'],
      ['ConfigMap', 'web (10 kept)', 'within the limit of 10 (Deployment/web)'],
      ['Secret', 'web (10 kept)', 'in use by Deployment/web'],
    ]);
    const deleted = rows.filter((row) => row[3] === 'delete').map(([, name]) => name);
    expect(deleted).toEqual(web.slice(0, 20).map(nameOf).reverse());
  });

  test.for([
    ['in a pipe', [], 0],
    ['with -o wide', ['-owide'], 200],
    ['with --no-headers', ['--no-headers'], 200],
  ])('is whole %s', async ([, flags, columns]) => {
    expect(await rowsOf(objects, flags, columns)).toHaveLength(41);
  });

  test('is whole up to 40 rows', async () => {
    expect(await rowsOf(objects.slice(1), [], 200)).toHaveLength(40);
  });
});
