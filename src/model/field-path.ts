export type FieldPath = (string | number)[];

/** An object could otherwise repeat a huge key in the paths of thousands of fields. */
const LONGEST = 400;

/** As in `spec.volumes[0].configMap.name` or `data["app.yaml"]`. */
export function formatPath(path: Readonly<FieldPath>): string {
  const text = path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      if (step === '...') return step;
      if (step.length > LONGEST) return `[${JSON.stringify(step.slice(0, LONGEST))}]`;
      if (!/^[A-Za-z_][\w-]*$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
  return text.length > LONGEST ? `${Buffer.from(text.slice(0, LONGEST)).toString()}...` : text;
}
