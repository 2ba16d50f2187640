import { spawn } from 'node:child_process';
import type { Host } from '../../util/host.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import { arrayAt, at, parseJson, stringAt, stringsAt, type JsonObject } from '../../util/json.ts';

export interface ExecCredential {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt: number;
}

/** Long enough for a login in a browser. Putting back heeds no signal, so it needs some end. */
const LOGIN_DEADLINE = 300_000;

/** Runs a kubeconfig's `exec` entry as kubectl does: with our stderr, and our stdin where that is a terminal. */
export async function runExecPlugin(
  exec: JsonObject,
  cluster: JsonObject,
  host: Host,
  signal: AbortSignal,
): Promise<ExecCredential> {
  const command = stringAt(exec, 'command');
  const apiVersion = stringAt(exec, 'apiVersion');
  if (!command || !apiVersion)
    throw new Failure(
      "the user's exec section in the kubeconfig needs both command and apiVersion; add the missing field",
    );
  const interactive = host.stdinIsTerminal && exec.interactiveMode !== 'Never';
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new Failure(
      `the credential plugin ${command} needs a terminal (interactiveMode: Always); run this command in a terminal, without redirecting its input`,
    );
  }

  const spec = { interactive, cluster: exec.provideClusterInfo === true ? cluster : undefined };
  const env: Record<string, string | undefined> = { ...host.env };
  for (const variable of arrayAt(exec, 'env'))
    env[stringAt(variable, 'name') ?? ''] = stringAt(variable, 'value') ?? '';
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });

  const output = await new Promise<string>((resolve, reject) => {
    const child = spawn(command, stringsAt(exec, 'args'), {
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
        stringAt(exec, 'installHint')?.trim().replace(/\s+/g, ' ') ??
        'install it, or correct exec.command in the kubeconfig';
      const cause =
        codeOf(error) === 'ENOENT' ? 'was not found' : `cannot be run (${codeOf(error) ?? messageOf(error)})`;
      reject(new Failure(`the credential plugin ${command} ${cause}; ${hint}`));
    });
    child.on('close', (code, killedBy) => {
      if (code === 0) resolve(Buffer.concat(parts).toString());
      else
        reject(
          new Failure(
            `the credential plugin ${command} failed (${killedBy ?? `exit code ${code}`}); check that you are logged in, and try again`,
          ),
        );
    });
  });

  const answer = parseJson(output);
  const status = at(answer, 'status');
  const [token, cert, key] = ['token', 'clientCertificateData', 'clientKeyData'].map((field) =>
    stringAt(status, field),
  );
  if (at(answer, 'apiVersion') !== apiVersion || !(token || (cert && key))) {
    throw new Failure(
      `the credential plugin ${command} did not return an ExecCredential with apiVersion ${apiVersion}; update the plugin, or check the user's exec section in the kubeconfig`,
    );
  }
  return { token, cert, key, expiresAt: Date.parse(stringAt(status, 'expirationTimestamp') ?? '') || Infinity };
}
