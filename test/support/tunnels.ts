// Forward proxies that lead to one loopback port, whatever host they are asked for.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createServer as createSecureServer } from 'node:tls';

const HANDSHAKES = {
  async http(socket) {
    await once(socket, 'data');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
  },
  async socks5(socket) {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
  },
};

/** An https proxy needs `tls`, its own certificate and key. */
export async function startTunnel(protocol, targetUrl, tls) {
  const server = (tls ? createSecureServer : createServer)({ ...tls }, async (socket) => {
    socket.on('error', () => {});
    await HANDSHAKES[tls ? 'http' : protocol](socket).catch(() => {});
    socket.pipe(connect(new URL(targetUrl).port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `${protocol}://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
