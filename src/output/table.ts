import Table from 'cli-table3';
import { chunks } from '../util/collections.ts';
import { plain } from './text.ts';

export interface Column<Row> {
  header: string;
  text: (row: Row) => string;
  paint?: (text: string, row: Row) => string;
}

const BORDERS = [
  'top',
  'top-mid',
  'top-left',
  'top-right',
  'bottom',
  'bottom-mid',
  'bottom-left',
  'bottom-right',
].concat(['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid']);
const CHARS = { ...Object.fromEntries(BORDERS.map((border) => [border, ''])), middle: '   ' };
const STYLE = { 'padding-left': 0, 'padding-right': 0, head: [], border: [], compact: true };

/** cli-table3 takes time in the square of its rows. */
const ROWS_AT_ONCE = 10;

/** Borderless like kubectl's, and like it never cuts or wraps a cell. Columns that are `false` are left out. */
export function tableLines<Row>(
  wanted: readonly (Column<Row> | false)[],
  rows: readonly Row[],
  headers: boolean,
): string[] {
  if (rows.length === 0) return [];
  const columns = wanted.filter((column) => column !== false);
  const widths = columns.map(({ header }) => (headers ? header.length : 1));
  const cells = rows.map((row) =>
    columns.map(({ text, paint }, index) => {
      const cell = plain(text(row));
      // A character outside ASCII may take two columns.
      widths[index] = Math.max(widths[index] ?? 0, cell.length + (cell.match(/[^ -~]/g)?.length ?? 0));
      return paint ? paint(cell, row) : cell;
    }),
  );
  // The last column needs no padding, and is by far the longest to measure.
  return chunks(headers ? [columns.map(({ header }) => header), ...cells] : cells, ROWS_AT_ONCE).flatMap((chunk) => {
    const table = new Table({
      chars: CHARS,
      style: STYLE,
      colWidths: widths.slice(0, -1),
      rowHeights: chunk.map(() => 1),
    });
    table.push(...chunk.map((row) => row.slice(0, -1)));
    return table
      .toString()
      .split('\n')
      .map((line, index) => `${line}   ${chunk[index]?.at(-1) ?? ''}`.trimEnd());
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
