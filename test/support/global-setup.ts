import { connect } from '../../harness/api.js';
import { startControlPlane } from '../../harness/control-plane.js';
import { installCustomKinds } from '../../harness/custom-kinds.js';
import { findPrograms, howToGet, reportSkipped } from '../../harness/programs.js';

export default async function setup({ provide }) {
  const programs = findPrograms('kubernetes');
  if (!programs) return reportSkipped('ALL CLUSTER TESTS', howToGet('kubernetes'));
  const { plane, stop } = await startControlPlane(programs);
  const api = connect(plane);
  await installCustomKinds(api).finally(api.close);
  provide('plane', plane);
  return stop;
}
