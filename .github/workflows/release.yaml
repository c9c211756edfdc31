# Pushing a tag such as v1.2.3 releases it. The steps live in hack/release.sh, where tests run them.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest there are, so that the program needs no newer C library.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && cargo +stable build --locked --release
      - run: hack/release.sh build "$GITHUB_REF_NAME" dist target/release/gsp
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.runner }}", path: dist}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      # A host and a path, as in registry.example.com/team.
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make audit && hack/tools.sh cluster deploy
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - run: hack/release.sh publish "$GITHUB_REF_NAME" dist "$REGISTRY"
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
