#!/usr/bin/env bash
# tools.sh cluster|oldest|test|deploy|helm3|mail|postgres|go|openstack|web|jupyter|vscode|keycloak|ml|shell|xterm...: installs pinned programs from conda-forge,
# PyPI, npm and Maven Central into .local/ in the checkout.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
if (($# > 1)); then
  for group; do "$0" "$group"; done
  exit
fi
from_npm=() from_pypi=() from_maven=
case ${1:-} in
  cluster) packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 etcd=3.4.16 openssl=3 curl=8) ;;
  test) packages=(python=3.12 jinja2=3.1.6 pyyaml=6.0.3 shellcheck=0.11.0 ruff=0 mypy=1 types-pyyaml=6 pip typescript=5.9.3 biome=2.4.10
    cargo-deny=0.19.0 actionlint=1.7.12)
    from_pypi=('schemathesis==4.*' 'ansible-core==2.18.*') ;;
  deploy) packages=(argocd-cli=3.4.3 redis-server=8.8.0 coredns=1.8.4 crane=0.21.6 prometheus=2.34.0) ;;
  oldest) packages=(kubernetes-server=1.31.4) ;;
  helm3) packages=(kubernetes-helm=3.19.0) ;;
  mail) packages=(mailpit=1.29.5) ;;
  postgres) packages=(postgresql=17) ;;
  web) packages=(nodejs=24 oauth2-proxy=7.15.1 nginx=1.31.1 wrk=4.2.0) from_npm=(oidc-provider@9.16.1 axe-core@4.11.0) ;;
  jupyter) packages=(python=3.12 jupyterlab=4.6.4) ;;
  vscode) packages=(code-server=4.114 bash=5) ;;
  keycloak) packages=(openjdk=21) from_maven=org.keycloak:keycloak-quarkus-dist:26.5.6:tar.gz ;;
  ml) packages=(python=3.11 ray-default=2.54.0 'pytorch=2.10.0=cpu_generic*' bash=5 wget=1) ;;
  shell) packages=(bash=5 coreutils=9 findutils=4 tar=1 rsync=3) ;;
  xterm) packages=(nodejs=24) from_npm=(@xterm/xterm@6.0.0 @xterm/addon-fit@0.11.0) ;;
  go) packages=(go-nocgo=1.26) ;;
  openstack) packages=(python=3.11 pip mysql-server=9.6) ;;
  *) echo "usage: $0 cluster|oldest|test|deploy|helm3|mail|postgres|go|openstack|web|jupyter|vscode|keycloak|ml|shell|xterm" >&2; exit 2 ;;
esac
prefix=$root/.local/$1-tools
pins=$root/hack/$1/requirements.txt
wanted="$prefix ${packages[*]}${from_npm[*]}${from_pypi[*]}$from_maven$([ ! -f "$pins" ] || cksum <"$pins")"
if [ "$(cat "$prefix/installed" 2>/dev/null)" = "$wanted" ]; then exit 0; fi

installer=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "install micromamba or conda first: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
  exit 1
}
echo "Installing ${packages[*]} into $prefix" >&2
rm -rf "$prefix"
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
# conda-forge does not have these.
pip() { "$prefix/bin/python" -m pip install --quiet --root-user-action ignore "$@" >&2; }
npm_install() { PATH=$prefix/bin:$PATH npm install --silent --ignore-scripts --prefix "$prefix/npm" "${from_npm[@]}" >&2; }
case $1 in
  test) pip "${from_pypi[@]}" ;;
  web) npm_install ;;
  xterm)
    npm_install
    install -D -m 644 -t "$prefix/xterm" "$prefix"/npm/node_modules/@xterm/{xterm/{lib/xterm.mjs,css/xterm.css,LICENSE},addon-fit/lib/addon-fit.mjs}
    install -m 644 "$prefix/npm/node_modules/@xterm/addon-fit/LICENSE" "$prefix/xterm/LICENSE.addon-fit"
    ;;
  keycloak)
    mvn --quiet --batch-mode dependency:copy -Dartifact="$from_maven" -DoutputDirectory="$prefix/keycloak" >&2
    tar -C "$prefix/keycloak" --strip-components 1 -xf "$prefix"/keycloak/*.tar.gz
    ;;
  openstack) pip uv && "$prefix/bin/uv" pip install --quiet --python "$prefix/bin/python" --requirement "$pins" ;;
esac
echo "$wanted" >"$prefix/installed"
