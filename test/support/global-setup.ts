import { execFileSync } from 'node:child_process';
import { findPrograms, howToGet, reportSkipped } from '../../harness/programs.js';

/** Installs the programs once, before the files that need them run side by side. */
export default function setup({ provide }) {
  const programs = findPrograms('kubernetes');
  if (!programs) return reportSkipped('ALL CLUSTER TESTS', howToGet('kubernetes'));
  const version = execFileSync(programs['kube-apiserver'], ['--version'], { encoding: 'utf8' });
  provide('kubernetes', { programs, minor: Number(/ v1\.(\d+)/.exec(version)[1]) });
}
