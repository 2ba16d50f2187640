import { spawn } from 'node:child_process';
import { normalize } from 'node:path';
import which from 'which';
import { causeOf, codeOf, Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { at, parseJson, stringAt, type JsonObject } from '../../util/json.ts';
import { inKubeFolder, readDocuments } from './kubeconfig-files.ts';
import { decode, KUBERC, type Exec } from './schema.ts';

interface ExecCredential {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt: number;
}

interface ExecOptions {
  /** What the plugin is told if it asks for `provideClusterInfo`. */
  cluster: JsonObject;
  kuberc: string | undefined;
  host: Host;
  signal: AbortSignal;
}

/** Long enough for a login in a browser. Putting back heeds no signal, so it needs some end. */
const LOGIN_DEADLINE = 300_000;

/** Runs a kubeconfig's `exec` entry as kubectl does: with our stderr, and our stdin where that is a terminal. */
export async function runExecPlugin(
  exec: Exec,
  { cluster, kuberc, host, signal }: ExecOptions,
): Promise<ExecCredential> {
  const { command, apiVersion } = exec;
  if (!command || !apiVersion)
    throw new Failure(
      "the user's exec section in the kubeconfig needs both command and apiVersion; add the missing field",
    );
  const program = allowedProgram(command, kubercFile(kuberc, host), host);
  const interactive = host.stdinIsTerminal && exec.interactiveMode !== 'Never';
  if (exec.interactiveMode === 'Always' && !interactive)
    throw new Failure(
      `the credential plugin ${command} needs a terminal (interactiveMode: Always); run this command in a terminal, without redirecting its input`,
    );

  const spec = { interactive, cluster: exec.provideClusterInfo ? cluster : undefined };
  const env: Record<string, string | undefined> = { ...host.env };
  for (const { name, value } of exec.env) env[name] = value;
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });

  const output = await new Promise<string>((resolve, reject) => {
    const child = spawn(program, exec.args, {
      env,
      signal,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    // Not spawn's own timeout, whose timer keeps the process alive if the command is not found.
    setTimeout(() => child.kill(), LOGIN_DEADLINE).unref();
    const parts: Buffer[] = [];
    child.stdout.on('data', (part: Buffer) => parts.push(part));
    child.on('error', (error) => {
      child.stdout.destroy();
      const hint =
        exec.installHint.trim().replace(/\s+/g, ' ') || 'install it, or correct exec.command in the kubeconfig';
      const cause = codeOf(error) === 'ENOENT' ? 'was not found' : `cannot be run (${causeOf(error)})`;
      reject(new Failure(`the credential plugin ${command} ${cause}; ${hint}`));
    });
    child.on('close', (code, killedBy) => {
      const failure = `the credential plugin ${command} failed (${killedBy ?? `exit code ${code}`})`;
      if (code === 0) resolve(Buffer.concat(parts).toString());
      else reject(new Failure(`${failure}; check that you are logged in, and try again`));
    });
  });

  const answer = parseJson(output);
  const status = at(answer, 'status');
  const [token, cert, key] = ['token', 'clientCertificateData', 'clientKeyData'].map((field) =>
    stringAt(status, field),
  );
  if (at(answer, 'apiVersion') !== apiVersion || !(token || (cert && key)))
    throw new Failure(
      `the credential plugin ${command} did not return an ExecCredential with apiVersion ${apiVersion}; update the plugin, or check the user's exec section in the kubeconfig`,
    );
  return { token, cert, key, expiresAt: Date.parse(stringAt(status, 'expirationTimestamp') ?? '') || Infinity };
}

function kubercFile(flag: string | undefined, host: Host): string | undefined {
  const { KUBERC: variable, KUBECTL_KUBERC: featureGate } = host.env;
  if (variable === 'off' && flag) throw new Failure('--kuberc cannot be used with KUBERC=off; remove one of them');
  if (variable === 'off' || featureGate?.toLowerCase() === 'false') return undefined;
  return flag ?? (variable || inKubeFolder('kuberc', host));
}

/** The program to start, if kuberc's `credentialPluginPolicy` allows it. kubectl does not hand that on to its plugins. */
function allowedProgram(command: string, kuberc: string | undefined, { env }: Host): string {
  if (kuberc === undefined) return command;
  const preferences = readDocuments('kuberc', kuberc).map((document) => decode(KUBERC, document, `kuberc ${kuberc}`));
  const chosen = preferences.find((each) => each.credentialPluginPolicy || each.credentialPluginAllowlist.length > 0);
  if (!chosen) return command;

  const { credentialPluginPolicy: policy, credentialPluginAllowlist: allowlist } = chosen;
  const refusal = (why: string): Failure =>
    new Failure(`the credential plugin ${command} is not allowed, because kuberc ${kuberc} ${why}`);
  if (policy !== 'Allowlist' && allowlist.length > 0)
    throw refusal(
      'has a credentialPluginAllowlist without credentialPluginPolicy: Allowlist; add that, or remove the list',
    );
  if (policy === 'DenyAll')
    throw refusal('has credentialPluginPolicy: DenyAll; change that, or choose a user without a plugin');
  if (policy !== 'Allowlist') return command;

  // The program is found on our own PATH, since one in the kubeconfig's `exec.env` could give its name to another.
  const locate = (name: string): string | null => which.sync(name, { path: env.PATH, nothrow: true });
  const program = locate(normalize(command));
  if (program === null) throw refusal('has an allowlist, and the plugin was not found; install it on your PATH');
  if (allowlist.some((entry) => locate(entry.command || entry.name) === program)) return program;
  throw refusal('does not have it in credentialPluginAllowlist; add it there if you trust it');
}
