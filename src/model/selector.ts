import { Failure } from '../util/failure.ts';
import { arrayAt, stringAt, stringMapAt, stringsAt } from '../util/json.ts';

export type Labels = Readonly<Record<string, string>>;

interface Requirement {
  key: string;
  operator: 'in' | 'notin' | 'exists' | 'absent' | '>' | '<';
  values: string[];
}

/** All of its requirements must hold. */
export type Selector = Requirement[];

const NAME = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
const KEY = `(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}`;
const VALUE = new RegExp(`^(?:${NAME})?$`);
const EXISTENCE = new RegExp(`^(!?)\\s*(${KEY})$`);
const EQUALITY = new RegExp(`^(${KEY})\\s*(==?|!=)(.*)$`);
const COMPARISON = new RegExp(`^(${KEY})\\s*([<>])\\s*(\\d+)$`);
const SET = new RegExp(`^(${KEY})\\s+(in|notin)\\s*\\(([^()]*)\\)$`);

const LONGEST_FOUND = 1000;

/** Reads kubectl's `-l` grammar in a text that was found in an object. Undefined for any other text. */
export function readSelector(text: string): Selector | undefined {
  return text.length < LONGEST_FOUND ? readRequirements(text) : undefined;
}

function readRequirements(text: string): Selector | undefined {
  const requirements = text.split(/,(?![^()]*\))/).map((part) => parseRequirement(part.trim()));
  const isValid = (each: Requirement | undefined): each is Requirement =>
    each?.values.every((value) => VALUE.test(value)) ?? false;
  return requirements.every(isValid) ? requirements : undefined;
}

export function parseSelector(text: string, flag = 'selector'): Selector {
  const selector = readRequirements(text);
  if (selector) return selector;
  throw new Failure(
    `--${flag}: cannot read "${text}"; write key=value, key!=value, key in (a,b), key notin (a,b), key or !key`,
  );
}

function parseRequirement(text: string): Requirement | undefined {
  const existence = EXISTENCE.exec(text);
  if (existence) return { key: existence[2] ?? '', operator: existence[1] ? 'absent' : 'exists', values: [] };
  const [, key, sign, operand = ''] = EQUALITY.exec(text) ?? COMPARISON.exec(text) ?? SET.exec(text) ?? [];
  if (key === undefined) return undefined;
  const operator = sign === '>' || sign === '<' ? sign : sign === '!=' || sign === 'notin' ? 'notin' : 'in';
  return { key, operator, values: operand.split(',').map((value) => value.trim()) };
}

const OPERATORS = new Map<unknown, Requirement['operator']>([
  ['In', 'in'],
  ['NotIn', 'notin'],
  ['Exists', 'exists'],
  ['DoesNotExist', 'absent'],
]);

/** Reads a LabelSelector. An expression with an unknown operator is left out, so that it matches more, not less. */
export function fromLabelSelector(labelSelector: unknown): Selector {
  const labels = Object.entries(stringMapAt(labelSelector, 'matchLabels'));
  return [
    ...labels.map(([key, value]): Requirement => ({ key, operator: 'in', values: [value] })),
    ...arrayAt(labelSelector, 'matchExpressions').flatMap((expression) => {
      const operator = OPERATORS.get(stringAt(expression, 'operator'));
      const key = stringAt(expression, 'key');
      return operator && key ? [{ key, operator, values: stringsAt(expression, 'values') }] : [];
    }),
  ];
}

export function matches(selector: Selector, labels: Labels): boolean {
  return selector.every((requirement) => meets(requirement, labels));
}

/** Whether the labels hold one that the selector asks for, as opposed to lacking those that it rules out. */
export function hasRequiredLabel(selector: Selector, labels: Labels): boolean {
  return selector.some((each) => each.operator !== 'notin' && each.operator !== 'absent' && meets(each, labels));
}

function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'absent' || operator === 'notin';
  switch (operator) {
    case 'exists':
      return true;
    case 'absent':
      return false;
    case 'in':
      return values.includes(value);
    case 'notin':
      return !values.includes(value);
    case '>':
    case '<':
      return /^\d+$/.test(value) && Math.sign(Number(value) - Number(values[0])) === (operator === '>' ? 1 : -1);
  }
}
