import { pause } from '../../util/waiting.ts';
import type { Credentials } from '../config/credentials.ts';
import { expiredLogin } from './request-error.ts';

/** The time between renewals, which doubles while they fail. */
const SHORTEST_INTERVAL = 4000;
const LONGEST_INTERVAL = 30_000;

interface LoginSteps {
  /** Reads the token file, or runs the credential plugin. */
  load: () => Promise<Credentials>;
  /** Asks the server, with one request. */
  isRefused: (credentials: Credentials) => Promise<boolean>;
  onFailure: (error: unknown) => void;
  closed: AbortSignal;
}

/**
 * The credentials that all requests share. During a renewal, requests wait for it. After one that failed, they get
 * its error and are not sent, until the next is due. So callers may retry as often as they like.
 */
export class Login {
  private latest?: Promise<Credentials>;
  /** What `latest` came to. Absent while it is under way. */
  private result?: Credentials | 'failed';
  private nextRenewalAt = 0;
  private interval = SHORTEST_INTERVAL;

  constructor(private readonly steps: LoginSteps) {}

  async credentials(): Promise<Credentials> {
    if (this.result === 'failed' && this.mayRenew()) return this.start(this.renew());
    const credentials = await (this.latest ?? this.start(this.steps.load()));
    const hasExpired = credentials.expiresAt <= Date.now();
    if (hasExpired && this.mayRenew()) this.replace(credentials);
    return this.latest ?? credentials;
  }

  /** Requests that are refused together share one renewal. */
  replace(stale: Credentials): void {
    if (stale === this.result) void this.start(this.renew());
  }

  private mayRenew(): boolean {
    return performance.now() >= this.nextRenewalAt;
  }

  private start(login: Promise<Credentials>): Promise<Credentials> {
    this.latest = login;
    this.result = undefined;
    login.then(
      (credentials) => (this.result = credentials),
      () => (this.result = 'failed'),
    );
    return login;
  }

  private async renew(): Promise<Credentials> {
    const { load, isRefused, onFailure, closed } = this.steps;
    await pause(Math.max(0, this.nextRenewalAt - performance.now()), closed);
    closed.throwIfAborted();
    try {
      const credentials = await load();
      if (await isRefused(credentials)) throw expiredLogin();
      this.interval = SHORTEST_INTERVAL;
      this.nextRenewalAt = performance.now() + this.interval;
      return credentials;
    } catch (error) {
      this.nextRenewalAt = performance.now() + this.interval;
      this.interval = Math.min(2 * this.interval, LONGEST_INTERVAL);
      if (!closed.aborted) onFailure(error);
      throw error;
    }
  }
}
