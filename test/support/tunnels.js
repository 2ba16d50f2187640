// Forward proxies that lead to one loopback port, whatever host they are asked for.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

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

export async function startTunnel(protocol, targetUrl) {
  const server = createServer(async (socket) => {
    socket.on('error', () => {});
    await HANDSHAKES[protocol](socket).catch(() => {});
    socket.pipe(connect(new URL(targetUrl).port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `${protocol}://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
