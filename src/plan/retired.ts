// `--delete-retired` does what the deploying tool's own prune would have done. It takes evidence, and never a guess.
import { MANAGED_LABEL } from '../model/metadata.ts';
import { idOf, includesNamespace, kindAndName, objectNameOf, qualifiedKind, type ObjectName } from '../model/names.ts';
import type { Evidence, Family, Policy } from '../model/plan.ts';
import { matches, parseSelector } from '../model/selector.ts';
import { isDeclared, isIdleHistory, referencesTo } from '../model/snapshot.ts';
import type { Claim, DeclaredBuild, Deployer, Generated, Snapshot } from '../model/snapshot.ts';
import { groupBy } from '../util/collections.ts';
import { matchesWildcard } from '../util/text.ts';
import { baseIdOf, newestFirst } from './families.ts';
import { loaderOf, unusualLabelAmong } from './loaded.ts';

/** Evidence, or why some that there might be does not count. */
type Finding = { evidence: Evidence } | { withheld: string };

const MANAGED = parseSelector(MANAGED_LABEL);

/** What one snapshot shows to be retired. */
export class Retirement {
  /** Why the build is no evidence, and why it is none for the families outside it. */
  readonly withheldBuild: string | undefined;
  readonly withheldAll: string | undefined;
  private readonly deployersByKey: ReadonlyMap<string, { deployer: Deployer }[]>;
  private readonly undecided = new Map<string, Deployer>();
  private readonly buildFamilies: ReadonlySet<string>;
  private readonly declared: ReadonlySet<string>;
  private readonly nobodys = new Map<Family, boolean>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly policy: Policy,
  ) {
    const { build, deleteRetired } = policy;
    const deployers = [...snapshot.deployers.values()];
    this.deployersByKey = groupBy(
      deployers.flatMap((deployer) => deployer.keys.map((key) => ({ key, deployer }))),
      ({ key }) => key,
    );
    for (const deployer of deployers) for (const id of deployer.undecided ?? []) this.undecided.set(id, deployer);
    this.buildFamilies = new Set(build?.families);
    this.declared = new Set(build?.generated);
    const cause = build && deleteRetired ? whyNotApplied(build, snapshot) : undefined;
    this.withheldAll = policy.all?.skipsSecrets ? '--all has to read Secrets, which can name any object' : undefined;
    this.withheldBuild = cause && `the build is not applied (${cause})`;
  }

  /** A deployer that has not settled lists it, so it may be deployed whatever the list says. */
  isUndecided({ id }: Generated): boolean {
    return this.undecided.has(id);
  }

  /** It is a candidate only because of `--all`, and so only for as long as it is retired. */
  isOutsideBuild(object: Generated): boolean {
    return this.policy.all !== undefined && !this.buildFamilies.has(baseIdOf(object));
  }

  /** Why a deploy may be about to use the object, with nothing in the cluster to show it. */
  whyNotFollowed({ namespace, tracking }: Generated): string | undefined {
    for (const claim of tracking?.claims.filter(({ isCertain }) => isCertain) ?? []) {
      const deployers = this.deployersOf(claim).filter(({ namespaces }) => namespaces.has(namespace));
      if (deployers.length === 0) return `cfg-gc cannot see ${claim.title}`;
      if (deployers.some(({ isReconciling }) => isReconciling)) return `${claim.title} is reconciling`;
    }
    return undefined;
  }

  private deployersOf({ key }: Claim): Deployer[] {
    return this.deployersByKey.get(key)?.map(({ deployer }) => deployer) ?? [];
  }

  findingOn(object: Generated, family: Family, isBaseNameMentioned: boolean): Finding | undefined {
    if (!this.policy.deleteRetired || this.declared.has(object.id)) return undefined;
    const final = this.policy.finalEvidence?.get(object.id);
    if (final) return { evidence: final };
    const findings = this.isOutsideBuild(object)
      ? [this.byAll(family, isBaseNameMentioned)]
      : [
          this.byBuild(object, family),
          ...(object.tracking?.claims.flatMap((claim) => this.byTool(object, claim)) ?? []),
        ];
    const evidence = findings.find((finding) => finding && 'evidence' in finding);
    return evidence ? (this.objectionTo(object) ?? evidence) : findings.find(Boolean);
  }

  private byBuild(object: Generated, { declared }: Family): Finding | undefined {
    if (!this.policy.build || declared.length === 0) return undefined;
    if (this.withheldBuild) return { withheld: this.withheldBuild };
    const mayBeOutdated = (own: Generated): boolean => newestFirst(object, own) < 0 && !isDeployed(own, this.snapshot);
    if (this.policy.namedFamilies.includes(object.baseName) || !declared.some(mayBeOutdated))
      return { evidence: { by: 'build' } };
    return {
      withheld: `${object.baseName} has a version that is newer than the build's, which an old checkout explains as well as a revert (after a revert, pass --family ${object.baseName})`,
    };
  }

  private byAll(family: Family, isBaseNameMentioned: boolean): Finding | undefined {
    if (this.withheldAll) return undefined;
    if (!this.nobodys.has(family)) this.nobodys.set(family, this.isNobodys(family));
    if (!this.nobodys.get(family) || isBaseNameMentioned) return undefined;
    return this.withheldBuild ? { withheld: this.withheldBuild } : { evidence: { by: 'all' } };
  }

  /** At most a rollback needs it, no other tool tracks it, and nothing may load it by label. */
  private isNobodys(family: Family): boolean {
    const { snapshot, policy } = this;
    const members = family.namesakes;
    const isUsed = (object: Generated): boolean =>
      referencesTo(snapshot, object).some(
        ({ referrer }) => !isIdleHistory(referrer) && !snapshot.generated.has(referrer.id),
      );
    if (members.some((object) => object.tracking?.isTracked || isUsed(object))) return false;
    const isNamed = members.some(({ baseName }) =>
      policy.namedFamilies.some((pattern) => matchesWildcard(pattern, baseName)),
    );
    return (
      isNamed || !(members.some((object) => loaderOf(object, family, snapshot)) || unusualLabelAmong(members, snapshot))
    );
  }

  private byTool(object: Generated, claim: Claim): (Finding | undefined)[] {
    const deployers = this.deployersOf(claim);
    if (deployers.length === 0 && claim.author === 'the tool') return [{ withheld: `${claim.title} was not found` }];
    return deployers.map(({ id, title, withheld, namespaces, surplus }) => {
      if (withheld) return { withheld: `${title} ${withheld}` };
      if (!namespaces.has(object.namespace))
        return { withheld: `${title} has nothing in namespace ${object.namespace}` };
      const isWanted = referencesTo(this.snapshot, object).some(({ referrer }) => referrer.id === id);
      if (isWanted || surplus?.has(object.id) === false) return undefined;
      if (claim.author === 'the tool') return { evidence: { by: 'tool', deployer: title } };
      if (claim.author === 'another') return { withheld: `${kindAndName(object)} was not last applied by ${title}` };
      const cause = 'the objects have no managedFields, which show who wrote them';
      return { withheld: `${cause} (kubectl get needs --show-managed-fields)` };
    });
  }

  private objectionTo(object: Generated): Finding | undefined {
    const { tracking, labels } = object;
    const unsettled = this.undecided.get(object.id);
    if (unsettled) return { withheld: `${unsettled.title} ${unsettled.withheld}` };
    const deployers = tracking?.claims.flatMap((claim) => this.deployersOf(claim)) ?? [];
    const isToBeKept = tracking?.hasKeepMarker || deployers.some(({ prunes }) => !prunes);
    return isToBeKept && !matches(MANAGED, labels)
      ? { withheld: `pruning is turned off for objects that lack the label ${MANAGED_LABEL}` }
      : undefined;
  }
}

/** Whether something in the cluster names it now, also through other generated objects. A rollback shows only the past. */
function isDeployed(object: Generated, snapshot: Snapshot): boolean {
  const ids = new Set([object.id]);
  for (const id of ids) {
    for (const { referrer, onlyKeeps, isGuess } of referencesTo(snapshot, { id })) {
      if (referrer.role === 'declared' || isIdleHistory(referrer) || onlyKeeps) continue;
      if (snapshot.generated.has(referrer.id)) ids.add(referrer.id);
      else if (!isGuess) return true;
    }
  }
  return false;
}

/**
 * Undefined if the build is applied: each of its generated objects exists, and nothing that it declares uses another
 * version in the cluster. No flag narrows this test, and what was not read counts as not applied.
 */
function whyNotApplied(build: DeclaredBuild, snapshot: Snapshot): string | undefined {
  const wasRead = (object: ObjectName): boolean => {
    const namespaces = snapshot.kindsRead.get(qualifiedKind(object));
    return namespaces !== undefined && (object.namespace === '' || includesNamespace(namespaces, object.namespace));
  };
  const unread = [...build.generated, ...build.users].map(objectNameOf).find((object) => !wasRead(object));
  if (unread) return `${kindAndName(unread)} was not read`;
  const missing = build.generated.find((id) => !snapshot.generated.has(id));
  if (missing) return `${kindAndName(objectNameOf(missing))} does not exist`;

  const [baseIds, generated] = [new Set(build.families), new Set(build.generated)];
  // A manifest of a custom kind may lack its namespace, or have one although its kind is cluster-scoped.
  const withoutNamespace = (name: ObjectName): string => idOf({ ...name, namespace: '' });
  const isSame = (a: ObjectName, b: ObjectName): boolean =>
    withoutNamespace(a) === withoutNamespace(b) && (a.namespace === b.namespace || !a.namespace || !b.namespace);
  const manifests = groupBy(build.others.map(objectNameOf), withoutNamespace);
  for (const object of snapshot.generated.values()) {
    if (generated.has(object.id) || !baseIds.has(baseIdOf(object))) continue;
    const references = referencesTo(snapshot, object);
    const meantToUseIt = references.filter(isDeclared);
    const use = references.find(
      ({ referrer, field }) =>
        !/^status\b/.test(field) &&
        manifests.get(withoutNamespace(referrer))?.some((manifest) => isSame(manifest, referrer)) &&
        !meantToUseIt.some((declared) => isSame(declared.referrer, referrer)),
    );
    if (use) return `${kindAndName(use.referrer)} uses ${kindAndName(object)}`;
  }
  return undefined;
}
