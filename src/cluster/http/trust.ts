// Which certificates vouch for a server. These are Go's rules; Node by itself trusts only the roots it was built with.
import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';
import { unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';

/** Where Linux distributions keep their bundle. The first that exists is read. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** The cluster's certificate authority if it has one, and then nothing else. Otherwise the system's store. */
export function trustedCertificates(authority: string | undefined, host: Pick<Host, 'env' | 'platform'>): string[] {
  if (!authority) return systemCertificates(host);
  const certificates = certificatesIn(authority);
  if (certificates.length > 0) return certificates;
  throw new Failure(
    "the cluster's certificate authority has no PEM certificate in it; check certificate-authority-data or certificate-authority in the kubeconfig",
  );
}

export function systemCertificates({ env, platform }: Pick<Host, 'env' | 'platform'>): string[] {
  const bundle = (env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : SYSTEM_FILES).map(textOf).find(Boolean);
  const files = (env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS).flatMap(filesIn);
  const found = certificatesIn([bundle, ...files.map(textOf)].join('\n'));
  if (platform === 'darwin' || platform === 'win32') return [...found, ...keychain(), ...tls.rootCertificates];
  // Slim container images have no store at all.
  return found.length > 0 || env.SSL_CERT_FILE || env.SSL_CERT_DIR ? found : [...tls.rootCertificates];
}

/** The store of macOS or Windows, which Node can read from 22.15 on. */
function keychain(): string[] {
  const runtime: typeof tls & { getCACertificates?: (type: 'system') => string[] } = tls;
  return runtime.getCACertificates?.('system') ?? [];
}

/** Go skips a damaged certificate, where OpenSSL would drop all that follow it. */
function certificatesIn(pem: string): string[] {
  return unique(pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).filter((each) => {
    try {
      return new X509Certificate(each).raw.length > 0;
    } catch {
      return false;
    }
  });
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
