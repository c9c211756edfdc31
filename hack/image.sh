#!/usr/bin/env bash
# image.sh ARCHIVE NAME:TAG PROGRAM [ARGUMENT...]: an image of one program, its libraries and the system's certificates.
# It runs as nobody in particular, and has no shell. Docker, Podman, containerd, crane and skopeo all read the archive.
set -euo pipefail
archive=$(realpath -m "${1:?usage: $0 ARCHIVE NAME:TAG PROGRAM [ARGUMENT...]}") name=$2 program=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pack() { tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX "$@"; }

entry=/bin/$(basename "$program")
install -D --strip "$program" "$work/root$entry"
for file in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*') "${CA_BUNDLE:=/etc/ssl/certs/ca-certificates.crt}"; do
  install -D "$file" "$work/root${file/#"$CA_BUNDLE"//etc/ssl/certs/ca-certificates.crt}"
done

# The portal serves the terminal's library from there.
if [ "$entry" = /bin/gsp ]; then
  "$(dirname "$0")/tools.sh" xterm
  install -D -t "$work/root/usr/share/gsp/xterm" "$(dirname "$0")"/../.local/xterm-tools/xterm/*
fi

arguments=$(for argument in "${@:4}"; do echo "\"$argument\""; done | paste -sd ,)
cd "$work"
pack -C root -cf layer.tar .
architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
cat >config.json <<END
{"architecture": "$architecture", "os": "linux",
 "config": {"User": "65532:65532", "Env": ["PATH=/bin"], "Entrypoint": ["$entry"], "Cmd": [$arguments]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d ' ' -f 1)"]}}
END
echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$name\"], \"Layers\": [\"layer.tar\"]}]" >manifest.json
mkdir -p "$(dirname "$archive")"
pack -cf "$archive" manifest.json config.json layer.tar
