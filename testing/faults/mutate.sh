#!/bin/sh
# Shows that the simulation notices a missing check: in a copy of the project, takes out the fence check and then the
# ticket check, and expects a seed to fail each time. The project's own files are not touched.
set -eu
cd "$(dirname "$0")/../.."
copy=target/mutant
mkdir -p $copy
rm -rf $copy/crates $copy/testing
cp -R Cargo.toml Cargo.lock README.md docs crates testing $copy

without() {
    check=$1 file=crates/storage/src/session/$2 text=$3
    grep -qF "$text" "$file" || { echo "the $check check is no longer in $file as this script knows it" >&2; exit 2; }
    sed "s/$text//" "$file" >"$copy/$file"
    (cd $copy && ${CARGO:-cargo} build --quiet --target-dir target -p wayhold-faults)
    cp "$file" "$copy/$file"
    if said=$($copy/target/debug/wayhold-faults simulate 200 2>&1); then
        echo "200 seeds pass without the $check check" >&2
        exit 1
    fi
    printf 'Without the %s check: ' "$check"
    echo "$said" | grep -o 'seed [0-9]* fails: .*'
}

without fence commit.rs ' || self.held.head.fence != Some(self.fence)'
without ticket join.rs 'transfer.ticket == ticket && '
