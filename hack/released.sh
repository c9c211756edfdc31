#!/usr/bin/env bash
# Puts each release's files in .local/released/VERSION, and its program there as gsp.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")

build() { # VERSION COMMIT
  local folder=$root/.local/released/$1
  if [ "$(cat "$folder/commit" 2>/dev/null)" = "$2" ]; then return; fi
  # A shallow clone may lack it.
  git -C "$root" cat-file -e "$2" 2>/dev/null || git -C "$root" fetch --quiet origin "$2"
  rm -rf "$folder"
  mkdir -p "$folder"
  git -C "$root" archive "$2" | tar -x -C "$folder"

  # With today's lock file and under another name, it shares the checkout's compiled dependencies.
  cp "$root/Cargo.lock" "$folder/"
  sed -i 's/^name = "gsp"$/name = "gsp-released"/' "$folder/Cargo.toml"
  cargo build --manifest-path "$folder/Cargo.toml" --target-dir "$target"
  cp "$target/debug/gsp-released" "$folder/gsp"
  echo "$2" >"$folder/commit"
}

build 0.1.0 b89b4d7b9bde05c62f7ff5a0b5f11429bb255c23
build 0.2.0 1516b78a0a51c84ebe4d42bbc78d8e7399c200a3
