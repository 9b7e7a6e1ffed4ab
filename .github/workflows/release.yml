name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --target "$TARGET"
      - run: |
          mkdir -p wayhold dist
          cp -r "target/$TARGET/release/wayhold$SUFFIX" README.md LICENSE-* docs packaging/wayhold.service wayhold/
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/wayhold-$TARGET.zip" wayhold
          else
            tar -czf "dist/wayhold-$TARGET.tar.gz" wayhold
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: dist/*

  # What goes into the jar on Linux. Game hosts run all kinds of images, Alpine among them, so it needs no C library.
  static:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, arch: x86_64 }
          - { runner: ubuntu-22.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.arch }}-unknown-linux-musl
      TARGET_CC: musl-gcc
      CARGO_PROFILE_RELEASE_STRIP: "true"
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: static-${{ matrix.arch }}
          path: target/${{ env.TARGET }}/release/wayhold

  plugin:
    needs: [binary, static]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "25" }
      - uses: actions/download-artifact@v4
        with: { path: built }
      - run: |
          unzip -j built/release-x86_64-pc-windows-msvc/*.zip wayhold/wayhold.exe -d built
          plugin/build.sh dist/wayhold-plugin.jar \
            linux-x86_64=built/static-x86_64/wayhold \
            linux-aarch64=built/static-aarch64/wayhold \
            windows-x86_64=built/wayhold.exe
      - uses: actions/upload-artifact@v4
        with:
          name: release-plugin
          path: dist/*.jar

  publish:
    needs: [binary, plugin]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { pattern: release-*, merge-multiple: true }
      - run: |
          sha256sum -- * > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
