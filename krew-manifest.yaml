# Written by `npm run release`.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: cfg-gc
spec:
  version: v0.4.0
  shortDescription: Delete old generated ConfigMaps and Secrets
  description: |
    Deletes the hashed ConfigMaps and Secrets that kustomize and similar tools
    leave behind, and keeps all that a workload, a rollback revision or any
    other object still names.
  caveats: |
    Start with a preview: kubectl cfg-gc --dry-run
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://example.com/kubectl-cfg-gc/v0.4.0/kubectl-cfg-gc-v0.4.0-linux-amd64.tar.gz
      sha256: c9ee6637b864810c15d430ee3522b8d16b07d77041a86b387fd6f085faacbbd0
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://example.com/kubectl-cfg-gc/v0.4.0/kubectl-cfg-gc-v0.4.0-linux-arm64.tar.gz
      sha256: 8774e133d1a4b1e00bd6e41b28bce0e7595063907bf7143c2d833a4d7f9f6d4a
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://example.com/kubectl-cfg-gc/v0.4.0/kubectl-cfg-gc-v0.4.0-darwin-arm64.tar.gz
      sha256: 163cbc99f7ef8f774f7b88afa5904a5fcc0a5b1b1b499d830c994c748c52f646
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://example.com/kubectl-cfg-gc/v0.4.0/kubectl-cfg-gc-v0.4.0-windows-amd64.tar.gz
      sha256: e7787329a40fa0736b6ecbce0c4857fc645b29148bfb41d74225651bfc671070
      bin: kubectl-cfg_gc.exe
