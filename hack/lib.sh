# shellcheck shell=bash
# Starts and stops the processes of a local cluster. Callers set DIR.
# A process is only ever stopped by the id that was recorded when it started.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# With KUBERNETES=oldest, the servers are the oldest that the chart allows.
PATH=$ROOT/.local/${KUBERNETES:-cluster}-tools/bin:$ROOT/.local/cluster-tools/bin:$ROOT/.local/deploy-tools/bin:$PATH

fail() {
  echo "$1" >&2
  exit 1
}

answers() { curl --fail --silent --noproxy '*' --max-time 2 "$1"; }

# A port on loopback that nothing listens on, below the range that the kernel gives to clients. One that was given
# lately is passed over, since its server may not have started yet.
free_port() {
  local port given=$ROOT/.local/given-ports
  mkdir -p "$ROOT/.local" && touch "$given"
  while port=$(shuf -i 20000-31999 -n 1); do
    grep -qx "$port" <(tail -n 100 "$given") || (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null || break
  done
  echo "$port" | tee -a "$given"
}

# Nothing once it has ended. It is called a zombie before that, while its other threads still hold its ports.
started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" || $18 > 1 {print $20}'; }

spawn() { # NAME COMMAND...
  local name=$1
  shift
  setsid "$@" </dev/null >>"$DIR/$name.log" 2>&1 &
  echo "$! $(started_at $!)" >"$DIR/$name.pid"
}

alive() { # NAME; the start time guards against an id that has been used again
  local pid started
  [ -f "$DIR/$1.pid" ] && read -r pid started <"$DIR/$1.pid" && [ -n "$started" ] &&
    [ "$(started_at "$pid")" = "$started" ]
}

halt() { # NAME...: SIGNAL (TERM by default), then KILL after 5 s
  local name pid
  for name; do
    if alive "$name"; then
      read -r pid _ <"$DIR/$name.pid"
      kill "-${SIGNAL:-TERM}" -- "-$pid" || true
      for _ in {1..100}; do
        alive "$name" || break
        sleep 0.05
      done
      if alive "$name"; then kill -KILL -- "-$pid" || true; fi
    fi
    rm -f "$DIR/$name.pid"
  done
}

await() { # NAME COMMAND...: until COMMAND succeeds, while NAME lives, for PATIENCE (90) seconds at most
  local name=$1 end=$((SECONDS + ${PATIENCE:-90}))
  shift
  until "$@" >/dev/null 2>&1; do
    if ! alive "$name" || ((SECONDS > end)); then
      echo "$name: gave up waiting for: $*" >&2
      tail -n 15 "$DIR/$name.log" >&2
      return 1
    fi
    sleep 0.1
  done
}

# Points kubectl and gsp at this cluster, and away from the user's own files.
use_cluster() { export KUBECONFIG=$DIR/kubeconfig KUBECACHEDIR=$DIR/cache KUBERC=off GSP_CONFIG_DIR=$DIR/gsp; }
