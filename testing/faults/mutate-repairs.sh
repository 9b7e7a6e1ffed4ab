#!/bin/sh
# Shows that the model of players' lives notices a rule that is missing. In a copy of the project, it puts old faults
# back, each behind a switch so that one build serves all, and expects a life to fail for each. The project's own files
# are not touched.
set -eu
cd "$(dirname "$0")/../.."
copy=target/mutant
mkdir -p $copy
rm -rf $copy/crates $copy/testing
cp -R Cargo.toml Cargo.lock README.md docs crates testing $copy

# Makes the function that starts with the line $3 in the file $2 return $4 while WAYHOLD_FAULT is $1.
put_back() {
    grep -qF "$3" "crates/$2" || { echo "crates/$2 no longer has: $3" >&2; exit 2; }
    awk -v start="$3" -v fault="if std::env::var(\"WAYHOLD_FAULT\").as_deref() == Ok(\"$1\") { return $4; }" \
        '{ print } index($0, start) { print fault }' "crates/$2" >"$copy/crates/$2"
    faults="${faults:-} $1"
}

put_back six-containers wayhold/src/player/containers.rs 'pub fn containers(' \
    'ContainerKind::ALL.iter().filter_map(|kind| kind.find(player)).collect()'
put_back state-is-a-loss wayhold/src/player/item.rs 'pub fn stateless_id(' 'id'
put_back waiting-is-given-again operator/src/changes/plan.rs 'pub fn returning(' 'Vec::new()'
put_back overwritten-is-delivered operator/src/changes/overwrites.rs 'fn is_without_lease(' 'false'
put_back undo-takes-earnings operator/src/changes/held.rs ') -> Result<BTreeMap<Item, i64>> {' \
    'Ok(situation.present.inventory().totals_by_item())'

lives() (
    cd $copy && WAYHOLD_FAULT=$1 ${CARGO:-cargo} test --quiet --target-dir target -p wayhold-operator --test it lives:: 2>&1
)
said=$(lives none) || { echo "$said" >&2; echo "the lives fail with no fault put back" >&2; exit 2; }
for fault in $faults; do
    if said=$(lives "$fault"); then
        echo "every life passes with $fault" >&2
        exit 1
    fi
    echo "With $fault: $(echo "$said" | grep -o 'life [0-9]* fails' | head -1)"
done
