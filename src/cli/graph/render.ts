import type { ChalkInstance } from 'chalk';
import { configNameOf, idOf, kindAndName, type ConfigName, type ObjectName } from '../../model/names.ts';
import { rootOf, type Reference, type Snapshot } from '../../model/snapshot.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { plain } from '../../util/text.ts';
import { firstReason } from '../output/reasons.ts';
import { treeLines, type TreeNode } from '../output/table.ts';
import { paintAction } from '../prune/plan-table.ts';
import { DECLARED, revisionLabel, type GraphView, type Leaf } from './view.ts';

export function graphTree({ roots, unreferenced }: GraphView, withNamespace: boolean, color: ChalkInstance): string[] {
  const named = (object: ObjectName | ConfigName, shown: boolean): string =>
    plain(kindAndName(object) + (shown && object.namespace ? ` in ${object.namespace}` : ''));
  const note = ({ verdict, isMissing }: Leaf, withReason: boolean): string => {
    if (isMissing) return `  ${color.red('missing')}`;
    if (!verdict) return color.dim('  not opted in');
    if (!withReason && verdict.action === 'keep') return '';
    return `  ${paintAction(color, verdict.action)}: ${plain(firstReason(verdict))}`;
  };
  const trees = roots.map(({ root, branches }): TreeNode => {
    const children = branches.flatMap(({ label, leaves }): TreeNode[] => {
      const nodes = leaves.map((leaf) => ({
        label: named(leaf.object, leaf.object.namespace !== root.namespace) + note(leaf, false),
      }));
      return label ? [{ label: plain(label), children: nodes }] : nodes;
    });
    return { label: color.bold(named(root, withNamespace)), children };
  });
  if (unreferenced.length > 0) {
    const children = unreferenced.map((leaf) => ({ label: named(leaf.object, withNamespace) + note(leaf, true) }));
    trees.push({ label: color.bold('Not referenced'), children });
  }
  return trees.flatMap((tree, index) => [...(index > 0 ? [''] : []), ...treeLines(tree)]);
}

/** For one object: from each workload through its revisions and pods to the fields. */
export function referenceTrees(references: readonly Reference[], snapshot: Snapshot): TreeNode[] {
  return [...groupBy(references, ({ referrer }) => idOf(rootOf(snapshot, referrer))).values()].flatMap((group) =>
    group.slice(0, 1).map((first) => {
      const root = rootOf(snapshot, first.referrer);
      if (first.via === 'declared') return { label: 'the manifests, which declare it' };
      const children = [...groupBy(group, ({ referrer }) => referrer)].flatMap(([referrer, own]): TreeNode[] => {
        const fields = unique(own.map(({ field, via }) => plain(via === 'mention' ? `${field} (mention)` : field))).map(
          (label) => ({ label }),
        );
        if (referrer.role === 'declared') return [{ label: DECLARED, children: fields }];
        const revision = referrer.revision === undefined ? '' : `${revisionLabel(referrer, snapshot)}, `;
        return referrer.owner ? [{ label: plain(revision + kindAndName(referrer)), children: fields }] : fields;
      });
      const elsewhere =
        root.namespace && root.namespace !== configNameOf(first.target).namespace ? ` in ${root.namespace}` : '';
      return { label: plain(kindAndName(root) + elsewhere), children };
    }),
  );
}

const FILL = { keep: '#d7f0d5', delete: '#f8d3d0', none: '#eeeeee' };

export function graphDot({ roots, unreferenced }: GraphView, withNamespace: boolean): string[] {
  // Graphviz reads backslash escapes and HTML entities in labels.
  const quoted = (...lines: string[]): string =>
    `"${lines.map((line) => plain(line).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')).join('\\n')}"`;
  const nameLines = ({ kind, namespace, name }: ObjectName | ConfigName): string[] => [
    withNamespace && namespace ? `${kind} in ${namespace}` : kind,
    name,
  ];
  const lines = new Set<string>();
  const addLeaf = ({ object, verdict, isMissing }: Leaf, withReason: boolean): string => {
    const note = !verdict
      ? [isMissing ? 'missing' : 'not opted in']
      : withReason || verdict.action === 'delete'
        ? [`${verdict.action}: ${verdict.reasons[0].code}`]
        : [];
    const look = isMissing
      ? 'style=dashed, color=red, fontcolor=red'
      : `fillcolor="${FILL[verdict?.action ?? 'none']}"`;
    lines.add(`${quoted(object.id)} [label=${quoted(...nameLines(object), ...note)}, shape=note, ${look}];`);
    return quoted(object.id);
  };
  const leafIds = new Set(
    roots
      .flatMap(({ branches }) => branches.flatMap(({ leaves }) => leaves.map(({ object }) => object.id)))
      .concat(unreferenced.map(({ object }) => object.id)),
  );

  for (const { root, branches } of roots) {
    const rootId = quoted(idOf(root));
    if (!leafIds.has(idOf(root))) lines.add(`${rootId} [label=${quoted(...nameLines(root))}, fillcolor="#d6e6fa"];`);
    branches.forEach(({ label, leaves }, index) => {
      const from = label ? quoted(`${idOf(root)}#${index}`) : rootId;
      if (label) lines.add(`${from} [label=${quoted(label)}];`).add(`${rootId} -> ${from};`);
      for (const leaf of leaves) lines.add(`${from} -> ${addLeaf(leaf, false)};`);
    });
  }
  const loose = unreferenced.map((leaf) => addLeaf(leaf, true));
  if (loose.length > 0) lines.add('nothing [label="not referenced", shape=plaintext];');
  for (const id of loose) lines.add(`nothing -> ${id} [style=dotted, arrowhead=none, minlen=2];`);
  const head = [
    'rankdir=LR;',
    'node [shape=box, style=filled, fillcolor=white, fontname="Helvetica", fontsize=11];',
    'edge [color="#666666"];',
  ];
  return ['digraph cfg_gc {', ...[...head, ...lines].map((line) => `  ${line}`), '}'];
}
