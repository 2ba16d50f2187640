import { defineConfig } from 'vitest/config';

// The servers inherit this, and trade memory for the processor time that the suite is short of.
process.env.GOGC ??= '400';

const onControlPlane = {
  globalSetup: 'test/support/global-setup.ts',
  testTimeout: 150_000,
  hookTimeout: 240_000,
  maxConcurrency: 3,
};
const ARGO = {
  ...onControlPlane,
  name: 'argo',
  include: ['test/argo/*.test.ts'],
  globalSetup: 'test/argo/global-setup.ts',
  testTimeout: 300_000,
};

export default defineConfig({
  test: {
    // Cluster tests mostly wait for other processes.
    maxWorkers: 3,
    projects: [
      // Loading the source once for all files halves the time. The one test that replaces a module runs apart.
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{argo,e2e,image,install,mocked}/**'],
          isolate: false,
          testTimeout: 60_000,
        },
      },
      { test: { name: 'mocked', include: ['test/mocked/*.test.ts'] } },
      { test: { ...onControlPlane, name: 'install', include: ['test/install/*.test.ts'] } },
      {
        test: {
          ...onControlPlane,
          name: 'cluster',
          include: ['test/e2e/*.test.ts'],
          // After the installs, which take five times as long when they share the processor with these.
          sequence: { groupOrder: 1 },
        },
      },
      // Only for `npm run test:image`, since it needs root and buildah.
      ...(process.env.CFG_GC_IMAGE
        ? [{ test: { ...onControlPlane, name: 'image', include: ['test/image/*.test.ts'] } }]
        : []),
      // Only for `npm run test:argo`, which makes the network namespace that Argo CD has to run in.
      ...(process.env.CFG_GC_ARGO_TESTS ? [{ test: ARGO }] : []),
    ],
  },
});
