// The figures, as the rows of the table in docs/performance.md. A figure may have a limit, which it should stay within.
const rows = [];
const misses = [];
let scenario;

const rounded = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: value < 100 ? 2 : 3 });
const figure = (value, unit, limit = Infinity) => ({ text: `${rounded(value)} ${unit}`, value, limit });

export const amount = (value) => value.toLocaleString('en-US');
export const time = (run) => figure(run.seconds, 's');
export const memory = (run, limit) => figure(run.mebibytes, 'MiB', limit);
export const times = (value, what, limit) => figure(value, `times ${what}`, limit);
export const timeOver = (run, baseline, what, limit) => times(run.seconds / baseline.seconds, what, limit);
export const received = (run) => figure(run.receivedBytes / 1e6, 'MB received');

export function startScenario(name) {
  scenario = name;
}

/** A figure may be `undefined`, and is then left out. */
export function report(work, ...given) {
  const figures = given.filter((each) => each !== undefined);
  const measured = figures.map(({ text }) => text).join('; ');
  const isFirst = !rows.some((row) => row.scenario === scenario);
  rows.push({ scenario, cells: [isFirst ? `\`${scenario}\`` : '', work, measured] });
  console.error(`  ${work}: ${measured}`);
  for (const { text, value, limit } of figures.filter((each) => each.value > each.limit))
    misses.push(`${scenario}: ${work}: ${text} (${value.toFixed(2)} is over the limit of ${rounded(limit)})`);
}

export function printTable() {
  const header = ['Scenario', 'Work', 'Measured'];
  const body = rows.map(({ cells }) => cells);
  const widths = header.map((_, column) => Math.max(...[header, ...body].map((cells) => cells[column].length)));
  for (const cells of [header, widths.map((width) => '-'.repeat(width)), ...body])
    console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  for (const miss of misses) console.error(`MISSED ${miss}`);
}
