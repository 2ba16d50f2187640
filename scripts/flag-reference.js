// npm run docs: writes docs/flags.md from the flag table. A test fails if the page is out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export async function flagReference() {
  const contents = "export * from './flags.ts'; export * from './help.ts';";
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: at('../src/cli') },
    bundle: true,
    format: 'esm',
    write: false,
  });
  const { COMMANDS, FLAG_GROUPS, PAGES, invocation, synopsis } = await import(
    `data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString('base64')}`
  );

  const table = (...rows) =>
    rows
      .toSpliced(
        1,
        0,
        rows[0].map(() => '---'),
      )
      .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
      .join('\n');
  const flagRow = (flag) => [
    `\`${synopsis(flag)}\``,
    flag.default ? `\`${flag.default}\`` : '',
    flag.commands.length === COMMANDS.length ? 'all' : flag.commands.join(', '),
    flag.help + (flag.repeat === 'adds' ? ' Can be repeated.' : ''),
  ];
  const usage = (command) => `\`${[invocation(command), PAGES[command].operands].filter(Boolean).join(' ')}\``;
  const sections = [
    '# Commands and flags',
    '<!-- Written by `npm run docs` from src/cli/flags.ts and src/cli/help.ts. -->',
    table(['Command', 'Job'], ...COMMANDS.map((command) => [usage(command), PAGES[command].about])),
    'Below, "prune" is the first of these. Flags are spelled as in kubectl: `-nprod`, `-n prod` and `--namespace=prod` are the same. ' +
      'An empty value is an error, and so is a value that starts with a dash unless it follows `=`: both usually come from an unset shell variable. ' +
      "For kubectl's own flags the last one wins; repeating another is an error unless its row allows it.",
    ...Object.entries(FLAG_GROUPS).flatMap(([title, flags]) => [
      `## ${title}`,
      table(['Flag', 'Default', 'Commands', 'Meaning'], ...flags.map(flagRow)),
    ]),
  ];
  return `${sections.join('\n\n')}\n`;
}

if (process.argv.includes('--write')) writeFileSync(at('../docs/flags.md'), await flagReference());
