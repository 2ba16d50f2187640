# Written by `npm run release`.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: cfg-gc
spec:
  version: v0.1.0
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
      uri: https://example.com/kubectl-cfg-gc/v0.1.0/kubectl-cfg-gc-v0.1.0-linux-amd64.tar.gz
      sha256: d3d0c24d0975657a6dc7501abe0964ca0b430e9d74a05512081b78f8f51745a4
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://example.com/kubectl-cfg-gc/v0.1.0/kubectl-cfg-gc-v0.1.0-linux-arm64.tar.gz
      sha256: 06790c42e01024cb1e59e1520ae70a2ce8aabc3ccef201306b3f37692f228fdb
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://example.com/kubectl-cfg-gc/v0.1.0/kubectl-cfg-gc-v0.1.0-darwin-arm64.tar.gz
      sha256: 82e3c47dea126eb96fb80dceefbbda5ca67735d13a20d5b2984b9195064c650d
      bin: kubectl-cfg_gc
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://example.com/kubectl-cfg-gc/v0.1.0/kubectl-cfg-gc-v0.1.0-windows-amd64.tar.gz
      sha256: db23d5019fdaa22a4c0161e8d6ec511a21cd047728905a5c0b95ebc8ea824c94
      bin: kubectl-cfg_gc.exe
