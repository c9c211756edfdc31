#!/usr/bin/env bash
# release.sh build TAG DIR PROGRAM: puts the program's archive and its image for this architecture in DIR.
# release.sh publish TAG DIR REGISTRY: pushes DIR's images under one tag, and the chart; then adds the chart, the plain
# manifests and every file's checksum to DIR. It signs in if REGISTRY_USER and REGISTRY_PASSWORD are set.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
usage="usage: $0 build TAG DIR PROGRAM | publish TAG DIR REGISTRY"
[ $# = 4 ] && [ -n "$4" ] || fail "$usage"
version=${2#v} out=$(realpath -m "$3") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for key in version appVersion; do
  grep -qx "$key: $version" "$ROOT/charts/gsp-operator/Chart.yaml" || fail "the tag is $2, but the chart's $key is not $version"
done

build() {
  [ "$("$1" --version)" = "gsp $version" ] || fail "$1 is not version $version; set it in Cargo.toml"
  mkdir -p "$out"
  install --strip "$1" "$work/gsp"
  cp "$ROOT/LICENSE" "$work"
  tar -C "$work" --mtime=@0 --owner=0 --group=0 -czf "$out/gsp-$version-linux-$(uname -m).tar.gz" gsp LICENSE
  "$ROOT/hack/image.sh" "$out/gsp-operator-$version-image-$(uname -m).tar" "localhost/gsp-operator:$version" "$work/gsp" operator
}

publish() {
  local image=$1/gsp-operator archive images=() plain=()
  export DOCKER_CONFIG=$work HELM_REGISTRY_CONFIG=$work/config.json
  [ -z "${REGISTRY_USER:-}" ] || crane auth login "${1%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
  for archive in "$out/gsp-operator-$version-image-"*.tar; do
    images+=(--manifest "$(crane push "$archive" "$image:$version-$(basename "${archive##*-}" .tar)")")
  done
  crane index append "${images[@]}" --tag "$image:$version"

  cp -r "$ROOT/charts/gsp-operator" "$work/chart"
  sed -i "/^# No image is published/d; s|localhost/gsp-operator|$image|" "$work/chart/values.yaml"
  helm package "$work/chart" --destination "$out"
  # crane, but not Helm, assumes this of a registry on loopback.
  [[ $1 != 127.0.0.1:* ]] || plain=(--plain-http)
  helm push "$out/gsp-operator-$version.tgz" "oci://$1/charts" "${plain[@]}"
  kubectl kustomize "$ROOT/deploy" | sed "s|localhost/gsp-operator|$image|" >"$out/gsp-operator-$version.yaml"
  (cd "$out" && sha256sum gsp* >SHA256SUMS)
}

case $1 in
  build | publish) "$1" "$4" ;;
  *) fail "$usage" ;;
esac
