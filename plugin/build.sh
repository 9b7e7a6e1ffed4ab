#!/bin/sh
# Builds the plugin with a JDK from 17 on, and puts the `wayhold` program inside it.
#
#   plugin/build.sh [JAR]                     with a program for this machine, which Cargo builds
#   plugin/build.sh JAR PLATFORM=PROGRAM...   with these, such as linux-x86_64=wayhold windows-x86_64=wayhold.exe
#   plugin/build.sh JAR none                  with none, for servers whose settings name a gateway
#
# The default JAR is target/wayhold-plugin.jar.
set -eu
here=$(dirname "$0")
jar=${1:-$here/../target/wayhold-plugin.jar}
[ $# -eq 0 ] || shift
content=$(mktemp -d)
trap 'rm -rf "$content"' EXIT

# With -implicit:none the declarations in api/ are read but not compiled: the server has the real classes.
javac --release 17 -Xlint:all -Werror -implicit:none -sourcepath "$here/api" -d "$content" "$here"/src/wayhold/plugin/*.java

if [ $# -eq 0 ]; then
  cargo build --release --locked --manifest-path "$here/../Cargo.toml" >&2
  program=${CARGO_TARGET_DIR:-$here/../target}/release/wayhold
  case $(uname -s) in
    Darwin) system=mac ;;
    MINGW* | MSYS* | CYGWIN*) system=windows program=$program.exe ;;
    *) system=$(uname -s | tr '[:upper:]' '[:lower:]') ;;
  esac
  set -- "$system-$(uname -m | sed 's/^arm64$/aarch64/; s/^amd64$/x86_64/')=$program"
fi
for pair in "$@"; do
  if [ "$pair" != none ]; then
    mkdir -p "$content/bin"
    cp "${pair#*=}" "$content/bin/${pair%%=*}"
  fi
done

mkdir -p "$(dirname "$jar")"
jar --create --file "$jar" -C "$content" . -C "$here" manifest.json
echo "$jar"
