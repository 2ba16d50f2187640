import { Failure } from '../../util/failure.ts';
import { nearest } from '../../util/suggest.ts';
import { FLAGS, needsValue, type Flag } from './table.ts';

/**
 * Rewrites kubectl's spellings of a flag as the two words `--name value`, and leaves all else as it is.
 * yargs would read `-nprod` as five letters, and `--dry-run=client` as false.
 */
export function spellOut(argv: readonly string[]): string[] {
  const words: string[] = [];
  const rest = [...argv];
  const add = (flag: Flag, attached: string | undefined): void => {
    // After an unset shell variable, the next flag would become the value, and that may be --dry-run.
    const takesNext = needsValue(flag)
      ? !/^-./.test(rest[0] ?? '--')
      : flag.name === 'verbose' && /^\d+$/.test(rest[0] ?? '');
    const value = attached ?? (takesNext ? rest.shift() : needsValue(flag) ? undefined : (flag.bare ?? 'true'));
    if (value === undefined) throw new Failure(`--${flag.name} needs a value; write --${flag.name}=${flag.value}`);
    words.push(
      `--${flag.name}`,
      flag.value ? value : value.replace(/^(1|t|true)$/i, 'true').replace(/^(0|f|false)$/i, 'false'),
    );
  };

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const long = FLAGS.find((flag) => flag.name === (name === 'v' ? 'verbose' : name));
    if (word === '--') words.push(word, ...rest.splice(0));
    else if (long) add(long, attached);
    else if (name !== undefined || !/^-./.test(word)) words.push(word);
    else {
      for (let index = 1; index < word.length; index++) {
        const flag = FLAGS.find(({ short }) => short === word[index]);
        if (!flag) throw unknownFlag(`-${word.charAt(index)}`, word.slice(1).split('=')[0] ?? '');
        const tail = word.slice(index + 1);
        const hasValue = tail !== '' && (tail.startsWith('=') || needsValue(flag) || /^\d+$/.test(tail));
        add(flag, hasValue ? tail.replace(/^=/, '') : undefined);
        if (hasValue) break;
      }
    }
  }
  return words;
}

export function unknownFlag(shown: string, typed: string): Failure {
  const meant = nearest(
    typed,
    FLAGS.map(({ name }) => name),
  );
  return new Failure(`unknown flag ${shown}; ${meant ? `did you mean --${meant}?` : 'see kubectl cfg-gc options'}`);
}
