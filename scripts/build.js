// Bundles src/ into dist/, with the licenses of all that went into it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** yargs lays out a help text that we never print, with libraries that take longer to load than all the rest. */
const NO_LAYOUT = { cliui: "() => ({ div() {}, span() {}, toString: () => '' })", 'string-width': '() => 0' };

/** Parsing unused code would cost more than a small run's requests. */
const withoutUnusedParts = {
  name: 'without-unused-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /.*/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
      const [, from] = /node_modules[\\/](@kubernetes|yargs)[\\/]/.exec(importer) ?? [];
      if (pluginData || !from || isBuiltin(path)) return undefined;
      // Asking the resolver takes seconds over the client's generated files, and both packages name files in full.
      if (path.startsWith('.')) return { path: join(resolveDir, path), sideEffects: false };
      if (path in NO_LAYOUT) return { path, namespace: 'unused' };
      // KubeConfig gets a finished cluster and user, so it never parses, fetches, proxies or logs in.
      if (from === '@kubernetes') return { path, namespace: 'unused' };
      return { ...(await bundler.resolve(path, { importer, resolveDir, kind, pluginData: true })), sideEffects: false };
    });
    bundler.onLoad({ filter: /.*/, namespace: 'unused' }, ({ path }) => ({
      contents: `module.exports = ${NO_LAYOUT[path] ?? '{}'};`,
    }));
  },
};

/** To import a built-in module is to load all that it offers lazily, such as the WebSocket client in `http`. */
const requiredBuiltins = {
  name: 'required-builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /.*/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path)
        ? { path: path.replace('node:', ''), namespace: 'builtin' }
        : undefined,
    );
    bundler.onLoad({ filter: /.*/, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('node:${path}');`,
    }));
  },
};

/** string-width builds its pattern for emoji anew for each cell, which is half of the time that a long table takes. */
const quickWidths = {
  name: 'quick-widths',
  setup(bundler) {
    bundler.onResolve({ filter: /^string-width$/ }, ({ path }) => ({ path, namespace: 'quick' }));
    bundler.onLoad({ filter: /.*/, namespace: 'quick' }, () => ({
      resolveDir: '.',
      contents: `const widthOf = require('string-width/index.js');
        module.exports = (text) => (/^[ -~]*$/.test(text) ? text.length : widthOf(text));`,
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/main.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  legalComments: 'none',
  metafile: true,
  plugins: [requiredBuiltins, withoutUnusedParts, quickWidths],
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
});

const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `${name} ${version} (${license})`,
    ...texts.map((file) => readFileSync(join(folder, file), 'utf8').trim()),
  ].join('\n\n');
});
writeFileSync('dist/THIRD-PARTY-LICENSES', `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
