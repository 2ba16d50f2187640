// Turns objects into the parts of a run, as far as there is room for them.
import { idOf, type ConfigName } from '../../model/names.ts';
import { chunks, sum } from '../../util/collections.ts';
import { FILES, FORMAT_VERSION, type Manifest } from '../format.ts';
import { MOST_UNPACKED, unpackedCost } from '../reader.ts';
import { PACKED_ENTRIES, piecesOf, type Pieces } from './layout.ts';
import { MOST_PART_BYTES, pack } from './packing.ts';
import { costOfPieces } from './store.ts';

/** Brotli's window. A larger part would be no smaller, and more would be lost if it were damaged. */
const PART_BYTES = 4 * 2 ** 20;

export interface Saving {
  object: ConfigName;
  json: Buffer;
}

export interface Part {
  number: number;
  ids: string[];
  /** The manifest comes last, so a part that has one was written whole. */
  pieces: Pieces;
}

/** Makes one run's parts for one namespace, over all rounds. */
export class PartMaker {
  private readonly run: string;
  private readonly lineOf: (saving: Saving) => Promise<string>;
  private made = 0;
  private allowance = MOST_UNPACKED;
  /** Once an object did not fit, only smaller ones are tried, so that a full namespace costs little time. */
  private tooLarge = Infinity;

  constructor(run: string, lineOf: (saving: Saving) => Promise<string>) {
    this.run = run;
    this.lineOf = lineOf;
  }

  /** What is in none of the parts did not fit. */
  async partsOf(savings: readonly Saving[], room: number): Promise<Part[]> {
    const parts: Part[] = [];
    const waiting = [...chunks(savings, PART_BYTES, ({ json }) => json.length)];
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const group = next.filter(({ json }) => json.length < this.tooLarge);
      const part = group.length > 0 ? await this.partWithin(room, group) : undefined;
      if (part) {
        parts.push(part);
        room -= costOfPieces(part.pieces);
      } else if (group.length > 1) waiting.unshift(...chunks(group, Math.ceil(group.length / 2)));
      else this.tooLarge = group[0]?.json.length ?? this.tooLarge;
    }
    return parts;
  }

  /** It keeps to the limits of the reader too, so that nothing is deleted whose backup would be refused. */
  private async partWithin(room: number, group: readonly Saving[]): Promise<Part | undefined> {
    const lines = await Promise.all(group.map(this.lineOf));
    const text = Buffer.from(lines.join(''));
    const cost = sum(lines.map(unpackedCost));
    if (text.length > MOST_PART_BYTES || cost > this.allowance) return undefined;

    const number = this.made + 1;
    const manifest: Manifest = {
      format: FORMAT_VERSION,
      objects: group.map(({ object: { kind, namespace, name } }) => ({ kind, namespace, name, saved: true })),
    };
    const pieces = [
      ...piecesOf(this.run, number, PACKED_ENTRIES, await pack(text)),
      ...piecesOf(this.run, number, FILES.manifest, Buffer.from(JSON.stringify(manifest))),
    ];
    if (costOfPieces(pieces) > room) return undefined;
    this.made = number;
    this.allowance -= cost;
    return { number, ids: group.map(({ object }) => idOf(object)), pieces };
  }
}
