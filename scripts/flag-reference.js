// npm run docs: writes docs/flags.md from the flag table. A test fails if the page is out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { PAGES, SUBCOMMANDS, synopsis } from '../src/cli/flags/help.ts';
import { commandName, COMMANDS, FLAGS, flagsOf } from '../src/cli/flags/table.ts';
import { groupBy } from '../src/util/collections.ts';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

/** `--output` has other formats for each command. */
const withEachOutput = (flag) =>
  flag.name === 'output'
    ? COMMANDS.map((command) => ({ ...flagsOf(command).find(({ name }) => name === flag.name), commands: [command] }))
    : [flag];

export function flagReference() {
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
  const usage = (command) => `\`${[commandName(command), PAGES[command].operands].filter(Boolean).join(' ')}\``;
  const sections = [
    '# Commands and flags',
    '<!-- Written by `npm run docs` from src/cli/flags/table.ts and help.ts. -->',
    table(['Command', 'Job'], ...COMMANDS.map((command) => [usage(command), PAGES[command].about]), [
      '`kubectl cfg-gc options [COMMAND]`',
      new Map(SUBCOMMANDS).get('options'),
    ]),
    'Below, "prune" is the first of these. Flags are spelled as in kubectl: `-nprod`, `-n prod` and `--namespace=prod` are the same. ' +
      'An empty value is an error, and so is a value that starts with a dash unless it follows `=`: both usually come from an unset shell variable. ' +
      "For numbers, durations and kubectl's own flags, the last one wins; repeating another is an error unless its row allows it.",
    ...[...groupBy(FLAGS.flatMap(withEachOutput), ({ group }) => group)].flatMap(([title, flags]) => [
      `## ${title}`,
      table(['Flag', 'Default', 'Commands', 'Meaning'], ...flags.map(flagRow)),
    ]),
  ];
  return `${sections.join('\n\n')}\n`;
}

if (process.argv.includes('--write')) writeFileSync(at('../docs/flags.md'), flagReference());
