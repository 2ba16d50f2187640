/** By krew's names, each with the runtime that goes into its executable. */
export const PLATFORMS = {
  'linux/amd64': 'linux-x64',
  'linux/arm64': 'linux-aarch64',
  'darwin/amd64': 'darwin-x64',
  'darwin/arm64': 'darwin-aarch64',
  'windows/amd64': 'windows-x64',
};

export const THIS_PLATFORM = `${process.platform.replace('win32', 'windows')}/${process.arch.replace('x64', 'amd64')}`;

export function executableName(platform) {
  return platform.startsWith('windows') ? 'kubectl-cfg_gc.exe' : 'kubectl-cfg_gc';
}
