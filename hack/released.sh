#!/usr/bin/env bash
# Puts the last release's files in .local/released, and its program at .local/released/gsp.
set -euo pipefail
RELEASE=b89b4d7b9bde05c62f7ff5a0b5f11429bb255c23
root=$(realpath "$(dirname "$0")/..")
folder=$root/.local/released
if [ "$(cat "$folder/commit" 2>/dev/null)" = "$RELEASE" ]; then exit 0; fi

# A shallow clone may lack it.
git -C "$root" cat-file -e "$RELEASE" 2>/dev/null || git -C "$root" fetch --quiet origin "$RELEASE"
rm -rf "$folder"
mkdir -p "$folder"
git -C "$root" archive "$RELEASE" | tar -x -C "$folder"

# With today's lock file and under another name, it shares the checkout's compiled dependencies.
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
cp "$root/Cargo.lock" "$folder/"
sed -i 's/^name = "gsp"$/name = "gsp-released"/' "$folder/Cargo.toml"
cargo build --manifest-path "$folder/Cargo.toml" --target-dir "$target"
cp "$target/debug/gsp-released" "$folder/gsp"
echo "$RELEASE" >"$folder/commit"
