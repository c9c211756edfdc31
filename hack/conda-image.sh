#!/usr/bin/env bash
# conda-image.sh GROUP BASE IMAGE [OPTION...]: pushes one of tools.sh's groups as an image, on a base with /bin/busybox.
# The options are those of crane mutate.
set -euo pipefail
base=${2:?usage: $0 GROUP BASE IMAGE [OPTION...]} image=$3
prefix=$(realpath "$(dirname "$0")/../.local/$1-tools")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# conda-forge's programs take only the C library from the system.
for library in "$(dirname "$(ldd /bin/sh | grep -o '/\S*/libc\.so\S*')")"/lib{c,m,dl,pthread,rt,util,resolv}.so.? $(ldd /bin/sh | grep -o '/\S*/ld-\S*'); do
  install -D "$library" "$work/root$library"
done
install -d -m 1777 "$work/root/tmp"
mkdir "$work/root/bin"
for program in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "$work/root/bin/$program"; done
ln -s "$prefix/bin/bash" "$work/root/bin/bash"
install -D -m 644 /dev/stdin "$work/root/etc/passwd" <<<'jovyan:x:1000:100::/home/jovyan:/bin/sh'
tar -C "$work/root" --owner=0 --group=0 --mode=a+rX -cf "$work/layer.tar" .
# At the path that it was installed at, which conda has written into it.
tar -C / --owner=0 --group=0 --mode=a+rX -rf "$work/layer.tar" "${prefix#/}"/{bin,lib,share,etc}
crane mutate "$base" --append "$work/layer.tar" --tag "$image" --env "PATH=$prefix/bin:/bin" "${@:4}"
