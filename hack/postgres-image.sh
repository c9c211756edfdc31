#!/usr/bin/env bash
# postgres-image.sh BASE IMAGE: pushes conda-forge's PostgreSQL, on a base with /bin/busybox, as an image that takes the
# variables and arguments of the official one.
set -euo pipefail
base=${1:?usage: $0 BASE IMAGE} image=$2
prefix=$(realpath "$(dirname "$0")/../.local/postgres-tools")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# At the path that it was installed at, which conda has written into it.
mkdir -p "$work/root"{"$prefix",/bin,/etc,/tmp}
cp -a "$prefix"/{bin,lib,share} "$work/root$prefix"
for file in $(ldd "$prefix"/bin/{postgres,initdb,psql} | grep -o '\s/[^ ]*' | grep -vF "$prefix" | sort -u); do
  install -D "$file" "$work/root$file"
done
ln -s busybox "$work/root/bin/sh"
echo 'postgres:x:999:999::/tmp:/bin/sh' >"$work/root/etc/passwd"
cat >"$work/root/bin/start" <<'END'
#!/bin/sh
set -e
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  echo "$POSTGRES_PASSWORD" | initdb --username postgres --no-locale --pwfile /dev/stdin $POSTGRES_INITDB_ARGS
  echo "CREATE DATABASE \"$POSTGRES_DB\"" | postgres --single postgres
fi
exec postgres "$@"
END
chmod -R a+rX "$work/root"
chmod 755 "$work/root/bin/start"
chmod 1777 "$work/root/tmp"
tar -C "$work/root" --owner=0 --group=0 -cf "$work/layer.tar" .
crane mutate "$base" --append "$work/layer.tar" --entrypoint /bin/start --env "PATH=$prefix/bin:/bin" --tag "$image"
