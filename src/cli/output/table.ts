import Table from 'cli-table3';
import widthOf from 'string-width';
import { chunks } from '../../util/collections.ts';
import { plain, wrapWords } from '../../util/text.ts';

interface Column<Row> {
  header: string;
  text: (row: Row) => string;
  paint?: (text: string, row: Row) => string;
}

const EDGES = ['top', 'bottom', 'left', 'right', 'mid'];
const JOINTS = ['top-mid', 'top-left', 'top-right', 'bottom-mid', 'bottom-left', 'bottom-right'];
const GAP = '   ';
const CHARS = { ...Object.fromEntries([...EDGES, ...JOINTS].map((border) => [border, ''])), middle: GAP };
const STYLE = { 'padding-left': 0, 'padding-right': 0, head: [], border: [], compact: true };

/** cli-table3 takes time in the square of its rows. */
const ROWS_AT_ONCE = 10;

/** For a last column that is folded. */
const NARROWEST_COLUMN = 20;
const CONTINUATION = '    ';

/**
 * Borderless like kubectl's, and never cuts a cell. Columns that are `false` are left out.
 * On a screen, the columns that do not fit continue on an indented line, and the last one is folded between words.
 */
export function tableLines<Row>(
  wanted: readonly (Column<Row> | false)[],
  rows: readonly Row[],
  headers: boolean,
  screenWidth = Infinity,
): string[] {
  if (rows.length === 0) return [];
  const columns = wanted.filter((column) => column !== false);
  const cells = rows.map((row) =>
    columns.map(({ text, paint }) => (paint ? paint(plain(text(row)), row) : plain(text(row)))),
  );
  if (headers) cells.unshift(columns.map(({ header }) => header));
  const widths = columns.map((_, index) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[index] ?? '')), 1),
  );
  const bands = bandsOf(widths, screenWidth).map((start, index, starts) => {
    const end = starts[index + 1];
    const lines = laidOut(
      cells.map((row) => row.slice(start, end)),
      widths.slice(start, end),
    );
    return lines.map((line) => ((index > 0 ? CONTINUATION : '') + line).trimEnd());
  });
  return cells.flatMap((row, index) => {
    const lines = bands.map((band) => band[index] ?? '');
    const last = folded(lines.pop() ?? '', row.at(-1) ?? '', screenWidth);
    return [...lines, ...last].filter((line) => line !== '');
  });
}

/** The first column of each line that a row takes. */
function bandsOf(widths: readonly number[], screenWidth: number): number[] {
  const starts = [0];
  let used = 0;
  for (const [index, width] of widths.entries()) {
    const needed = index === widths.length - 1 ? Math.min(width, NARROWEST_COLUMN) : width;
    if (index > 0 && used + needed > screenWidth) {
      starts.push(index);
      used = CONTINUATION.length;
    }
    used += width + GAP.length;
  }
  return starts;
}

/** Continues a last cell that is too long below itself. A word that is wider than the column moves to the left. */
function folded(line: string, lastCell: string, screenWidth: number): string[] {
  if (widthOf(line) <= screenWidth || !line.endsWith(lastCell)) return [line];
  const start = line.slice(0, line.length - lastCell.length);
  const indent = widthOf(start);
  const parts = wrapWords(lastCell, Math.max(1, screenWidth - indent));
  const below = (part: string): string => ' '.repeat(Math.max(0, Math.min(indent, screenWidth - widthOf(part)))) + part;
  const [first = '', ...others] = parts;
  return indent + widthOf(first) <= screenWidth
    ? [start + first, ...others.map(below)]
    : [start.trimEnd(), ...parts.map(below)];
}

function laidOut(cells: string[][], colWidths: number[]): string[] {
  return [...chunks(cells, ROWS_AT_ONCE)].flatMap((chunk) => {
    const table = new Table({ chars: CHARS, style: STYLE, colWidths });
    table.push(...chunk);
    return table.toString().split('\n');
  });
}

interface Located {
  kind: string;
  namespace: string;
  name: string;
}

/** The columns with which every table of objects starts. */
export function objectColumns<Row>(objectOf: (row: Row) => Located, withNamespace: boolean): (Column<Row> | false)[] {
  return [
    withNamespace && { header: 'NAMESPACE', text: (row) => objectOf(row).namespace },
    { header: 'KIND', text: (row) => objectOf(row).kind },
    { header: 'NAME', text: (row) => objectOf(row).name },
  ];
}

export interface TreeNode {
  /** May hold color, so it must have been made plain before. */
  label: string;
  children?: TreeNode[];
}

export function treeLines({ label, children = [] }: TreeNode): string[] {
  const branches = children.flatMap((child, index) => {
    const [first, further] = index === children.length - 1 ? ['└── ', '    '] : ['├── ', '│   '];
    return treeLines(child).map((line, number) => (number === 0 ? first : further) + line);
  });
  return [label, ...branches];
}
