import type { ConfigKind } from '../../model/names.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { unpackReleaseAside } from '../../references/encoded-data.ts';
import { isHelmRelease } from '../../tools/markers.ts';
import { stringAt, type JsonObject } from '../../util/json.ts';
import { whenReady } from '../../util/waiting.ts';
import { lengthOf } from '../generated.ts';
import type { Scope } from '../scope.ts';
import { configReader, type Config } from '../snapshot-builder.ts';

/** Past this many bytes of possible mentions, reading ConfigMaps and Secrets twice is better than holding them. */
const MENTION_BUDGET = 32 * 2 ** 20;
const BYTES_PER_MENTION = 120;

const LARGE_DATA = 32 * 1024;

/** The large ConfigMaps and Secrets of a scan, cut down, by uid and resourceVersion. */
export type LargeConfigs = ReadonlyMap<string, Config>;

export interface EarlierScan {
  snapshot: Snapshot;
  large: LargeConfigs;
}

/** One scan's pass over a cluster's ConfigMaps and Secrets, within bounds on time and memory (the benchmark `helm`). */
export class ConfigPass {
  /** For a later scan, which need not unpack or search again what has not changed. */
  readonly large = new Map<string, Config>();
  private readonly known: LargeConfigs | undefined;
  private readonly readConfig: ReturnType<typeof configReader>;
  private budget = MENTION_BUDGET;

  constructor(scope: Scope, earlier: EarlierScan | undefined) {
    this.known = earlier?.large;
    this.readConfig = configReader(scope, earlier?.snapshot);
  }

  /** Possible mentions were dropped, so the objects have to be listed again once all names are known. */
  get isOverBudget(): boolean {
    return this.budget < 0;
  }

  /** For holding on to until the list ends. */
  hold(kind: ConfigKind, object: JsonObject): Config | Promise<Config> {
    return whenReady(this.read(kind, object), (config) => {
      for (const { text, field } of config.summary?.mentions ?? [])
        this.budget -= text.length + field.length + BYTES_PER_MENTION;
      return this.isOverBudget ? { ...config, summary: undefined } : config;
    });
  }

  read(kind: ConfigKind, object: JsonObject): Config | Promise<Config> {
    const isRelease = isHelmRelease(object);
    if (!isRelease && lengthOf(object.data) < LARGE_DATA) return this.readConfig(kind, object);
    const version = ['uid', 'resourceVersion'].map((field) => stringAt(object, 'metadata', field)).join();
    const remember = (config: Config): Config => {
      if (!this.isOverBudget) this.large.set(version, config);
      return config;
    };
    const known = this.known?.get(version);
    if (known) return remember(known);
    return whenReady(isRelease ? unpackReleaseAside(kind, object) : undefined, (unpacked) =>
      remember(this.readConfig(kind, object, unpacked)),
    );
  }
}
