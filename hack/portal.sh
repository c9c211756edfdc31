#!/usr/bin/env bash
# portal.sh start DIR GSP [private] | stop DIR: the portal for the cluster in DIR, whose address goes to DIR/portal.address.
# It has just the chart's rights. The log of a private one has a link that signs in with the token in GSP_LINK_TOKEN.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start DIR GSP [private] | stop DIR}")
use_cluster
halt portal
if [ "$1" = stop ]; then exit 0; fi

address=127.0.0.1:$(free_port)
account=system:serviceaccount:gsp-system:gsp-portal
await apiserver kubectl auth can-i list namespaces --as $account
sed "s/user: {client/user: {as: '$account', client/; s/user: admin}/user: admin, namespace: gsp-system}/" "$KUBECONFIG" >"$DIR/portal.kubeconfig"
options=(--listen "$address" --kubeconfig "$DIR/portal.kubeconfig" --cookie-secret gsp-portal-cookies --secrets-namespace gsp-system-portal)
[ "${4:-}" = private ] || options+=(--host portal.example.com)
: >"$DIR/portal.log"
spawn portal "$3" portal "${options[@]}"
await portal answers "$address/readyz"
echo "$address" >"$DIR/portal.address"
