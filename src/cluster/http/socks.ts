// Loaded only for a SOCKS proxy. Imported lazily by its own name, a CommonJS package loses its named exports.
export { SocksProxyAgent } from 'socks-proxy-agent';
