#!/usr/bin/env bash
# operator.sh start DIR GSP | stop DIR | kill DIR: the operator, with only its own rights, against the cluster in DIR.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start DIR GSP | stop DIR | kill DIR}")

case $1 in
  start)
    halt operator
    address=127.0.0.1:$(free_port)
    spawn operator "$3" operator --kubeconfig "$DIR/operator.kubeconfig" --listen "$address"
    await operator curl --fail --noproxy '*' --max-time 2 "http://$address/readyz"
    ;;
  stop) halt operator ;;
  kill) SIGNAL=KILL halt operator ;;
  *) echo "usage: $0 start DIR GSP | stop DIR | kill DIR" >&2; exit 2 ;;
esac
