#!/usr/bin/env bash
# Installs gsp from the packaged crate and from Git, and has each take a new package to a Ready Site, away from the
# checkout. Run it with `make test-install`.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=${GSP_TEST_CLUSTER:?run it with make test-install}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Debug builds share the checkout's compiled dependencies.
target=$(realpath -m "${CARGO_TARGET_DIR:-$ROOT/target}")
export CARGO_TARGET_DIR=$target

rm -f "$target"/package/*.crate
cargo package --locked --quiet --no-verify --allow-dirty --manifest-path "$ROOT/Cargo.toml"
cd "$work"
tar -xf "$target"/package/*.crate
cargo install --locked --quiet --debug --root crate --path gsp-operator-*
cargo install --locked --quiet --debug --root git --git "file://$ROOT" gsp-operator
rm -r gsp-operator-*

spawn simulator "$ROOT/hack/simulate-node.sh"
for source in crate git; do
  gsp=$work/$source/bin/gsp
  "$ROOT/hack/operator.sh" start "$DIR" "$gsp"
  "$gsp" new "from-$source"
  "$gsp" lint --strict "from-$source"
  "$gsp" pack "from-$source" | kubectl apply -f -
  "$gsp" create "from-$source" "$source" --timeout 60
done
