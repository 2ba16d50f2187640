import { connect } from './api.js';
import { startControlPlane } from './control-plane.js';
import { installCustomKinds } from './custom-kinds.js';
import { findPrograms, howToGet, reportSkipped } from './programs.js';

export default async function setup({ provide }) {
  const programs = findPrograms('kubernetes');
  if (!programs) return reportSkipped('ALL CLUSTER TESTS', howToGet('kubernetes'));
  const { plane, stop } = await startControlPlane(programs);
  const api = connect(plane);
  await installCustomKinds(api).finally(api.close);
  provide('plane', plane);
  return stop;
}
