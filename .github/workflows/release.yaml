# Publishes the archives, the krew manifest, the CronJob and the image of a tag.
# Every name comes from the repository it runs in.
name: Release

on:
  push:
    tags: ['v*']

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # The only job that runs the project's dependencies on the runner, so its token can write nothing.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      matrix:
        # The oldest Node that the package allows, and the one in the image.
        node: [20, 24]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - name: Install micromamba, with which the tests fetch the control plane
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Check that the tag is the package's version
        run: |
          version=$(jq -r .version package.json)
          if [[ "$GITHUB_REF_NAME" != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has version $version."
            exit 1
          fi
      - name: Run all checks, with the tests on a real control plane
        # The tests mount a pod's paths in a user namespace, which Ubuntu allows only with this setting.
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run
          CI=true npm run test:argo
      - name: Build the archives, the krew manifest and the CronJob
        if: matrix.node == 24
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          npm run release -- --base-url "$home/releases/download/$GITHUB_REF_NAME" --homepage "$home" \
            --image "ghcr.io/${GITHUB_REPOSITORY,,}"
      - uses: actions/upload-artifact@v6
        if: matrix.node == 24
        with:
          name: release
          path: |
            release/*.tar.gz
            release/cfg-gc.yaml
            release/preview.yaml
            release/install.yaml
          if-no-files-found: error

  image:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Build and push the image
        # An image's name must be lowercase, and a repository's need not be.
        run: |
          docker buildx create --use
          docker buildx build --push --file deploy/Dockerfile --platform linux/amd64,linux/arm64 \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" .

  # Last, so that no release is announced without its image.
  publish:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: release
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes)
          if [[ "$GITHUB_REF_NAME" == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" release/*
