# Builds and tests the packages. For a tag, it attaches them to a draft release.
name: release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    # The packages ask for a C library no later than this system's, which is 2.35.
    container: nvidia/cuda:13.0.0-devel-ubuntu22.04
    timeout-minutes: 240
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ./dev release
      - run: ./dev docs
      - run: tar -C build-docs -czf build-release/manual.tar.gz site
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build-release/*.tar.gz
            build-release/*.whl
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
