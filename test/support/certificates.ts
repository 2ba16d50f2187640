// A company's certificates: a root, an intermediate, and a server's certificate for 127.0.0.1.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const AUTHORITY = 'basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign';
const SERVER = 'subjectAltName=IP:127.0.0.1\nextendedKeyUsage=serverAuth';

export function issueCertificates(folder) {
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const issue = (name, extensions, issuer) => {
    writeFileSync(join(folder, 'extensions'), extensions);
    openssl(`ecparam -genkey -noout -name prime256v1 -out ${name}.key`);
    openssl(`req -new -key ${name}.key -subj /CN=${name} -out request`);
    const signer = issuer ? `-CA ${issuer}.crt -CAkey ${issuer}.key -CAcreateserial` : `-signkey ${name}.key`;
    openssl(`x509 -req -in request -sha256 -days 2 -extfile extensions ${signer} -out ${name}.crt`);
    return read(`${name}.crt`);
  };
  return {
    root: issue('root', AUTHORITY),
    intermediate: issue('intermediate', AUTHORITY, 'root'),
    server: issue('server', SERVER, 'intermediate'),
    sibling: issue('sibling', AUTHORITY, 'root'),
    key: read('server.key'),
  };
}
