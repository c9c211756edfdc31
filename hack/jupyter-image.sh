#!/usr/bin/env bash
# jupyter-image.sh BASE IMAGE: pushes conda-forge's JupyterLab, on a base with /bin/busybox, as an image that starts as Jupyter's own do.
set -euo pipefail
base=${1:?usage: $0 BASE IMAGE} image=$2
prefix=$(realpath "$(dirname "$0")/../.local/jupyter-tools")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# conda-forge's programs take only the C library from the system.
for library in "$(dirname "$(ldd /bin/sh | grep -o '/\S*/libc\.so\S*')")"/lib{c,m,dl,pthread,rt,util,resolv}.so.? $(ldd /bin/sh | grep -o '/\S*/ld-\S*'); do
  install -D "$library" "$work/root$library"
done
install -d -m 1777 "$work/root/tmp"
mkdir "$work/root/bin"
ln -s busybox "$work/root/bin/sh"
install -D -m 644 /dev/stdin "$work/root/etc/passwd" <<<'jovyan:x:1000:100::/home/jovyan:/bin/sh'
tar -C "$work/root" --owner=0 --group=0 --mode=a+rX -cf "$work/layer.tar" .
# At the path that it was installed at, which conda has written into it.
tar -C / --owner=0 --group=0 --mode=a+rX -rf "$work/layer.tar" "${prefix#/}"/{bin,lib,share,etc}
crane mutate "$base" --append "$work/layer.tar" --tag "$image" --workdir /home/jovyan --env "PATH=$prefix/bin:/bin" --env HOME=/home/jovyan \
  --entrypoint "$prefix/bin/jupyter-lab,--ip=0.0.0.0,--no-browser,--LabApp.extension_manager=readonly,--LabApp.news_url=None"
