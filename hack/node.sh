#!/usr/bin/env bash
# node.sh start DIR | exec DIR COMMAND... | stop DIR: an empty cluster with one real node. It needs root, cgroup v1
# and `controllers-build.sh node`.
# It lives in its own network, mount, pid and cgroup namespaces, with no link to the host, so clients run through `exec`.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath -m "${2:?usage: $0 start|exec|stop DIR}")
use_cluster
ADDRESS=10.200.0.1
# Every hierarchy of cgroup v1. With one left unmounted, containerd does not notice a kill for lack of memory.
# Not by process substitution: that can leave a child behind, which would be taken for the node's first process.
mapfile -t CONTROLLERS <<<"$(awk -F: '$2 != "" {print $2}' /proc/self/cgroup)"

first_process() {
  local pid
  alive node && read -r pid _ <"$DIR/node.pid" && awk '{print $NF}' "/proc/$pid/task/$pid/children"
}

start() {
  [ "$EUID" = 0 ] && [ -d /sys/fs/cgroup/pids ] || fail "the local node needs root and cgroup v1; name a cluster instead"
  if alive node; then fail "already running in $DIR"; fi
  rm -rf "$DIR"
  mkdir -p "$DIR"
  trap stop EXIT
  # Below our own groups, so that the caller's limits hold for the pods too.
  for controller in "${CONTROLLERS[@]}"; do
    parent=/sys/fs/cgroup/${controller#name=}$(awk -F: -v name="$controller" '$2 == name {print $3}' /proc/self/cgroup)
    group=${parent%/}/gsp-node-$$
    mkdir "$group"
    echo "$group" >>"$DIR/cgroups"
    if [ "$controller" = cpuset ]; then cp "$parent"/cpuset.{cpus,mems} "$group"; fi
  done
  spawn node "$ROOT/hack/node.sh" isolate "$DIR"
  await node test -f "$DIR/ready"
  trap - EXIT
}

stop() {
  local pid
  # When a namespace's first process ends, the kernel ends the others, and their mounts and links go too.
  if pid=$(first_process) && [ -n "$pid" ]; then
    kill -KILL "$pid"
    timeout 20 tail --pid "$pid" --sleep-interval 0.1 --follow /dev/null
  fi
  halt node
  if [ -f "$DIR/cgroups" ]; then
    while read -r group; do [ ! -d "$group" ] || find "$group" -depth -type d -delete; done <"$DIR/cgroups"
  fi
  rm -f "$DIR"/{cgroups,ready,*.pid}
}

isolate() {
  while read -r group; do echo $$ >"$group/cgroup.procs"; done <"$DIR/cgroups"
  exec unshare --net --mount --pid --uts --ipc --cgroup --mount-proc --propagation private --kill-child \
    "$ROOT/hack/node.sh" boot "$DIR"
}

prepare_machine() {
  hostname local-node
  umount --lazy /sys
  mount -t sysfs sysfs /sys
  for folder in /sys/fs/cgroup /run /var/lib /var/log; do mount -t tmpfs tmpfs "$folder"; done
  for controller in "${CONTROLLERS[@]}"; do mount --mkdir -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/${controller#name=}"; done
  # The kubelet would set these for the whole host unless it saw them so already.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  ip link set lo up
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip addr add $ADDRESS/24 dev cni0
  ip link set cni0 up
  ip route add 10.96.0.0/16 dev cni0
  sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

start_containerd() {
  mkdir cni
  cat >cni/10-local.conflist <<END
{"cniVersion": "1.0.0", "name": "local", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.200.0.0/24", "gateway": "$ADDRESS"}}]}
END
  cat >containerd.toml <<END
version = 2
root = "$DIR/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:local"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni = {bin_dir = "/usr/lib/cni", conf_dir = "$DIR/cni"}
END
  spawn containerd containerd --config containerd.toml
  await containerd ctr version
  cp /bin/busybox sleep
  "$ROOT/hack/image.sh" pause.tar localhost/pause:local sleep 2147483647
  ctr --namespace k8s.io images import pause.tar
}

start_kubelet() {
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $ADDRESS
authentication: {x509: {clientCAFile: $DIR/ca.crt}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
resolvConf: ""
clusterDomain: cluster.local
clusterDNS: [$ADDRESS]
volumePluginDir: $DIR/flex
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END
  printf '%s\n' '.:53 {' "bind $ADDRESS" 'kubernetes cluster.local {' "kubeconfig $KUBECONFIG local" '}' '}' >Corefile
  spawn kubelet kubelet --config kubelet.yaml --kubeconfig kubeconfig --root-dir "$DIR/kubelet" \
    --cert-dir "$DIR/kubelet/pki" --node-ip $ADDRESS
  # It can miss that a claim has just been bound, and by default tries that pod again only after five minutes.
  spawn scheduler kube-scheduler --kubeconfig kubeconfig --secure-port 0 --leader-elect=false \
    --pod-max-in-unschedulable-pods-duration 30s
  spawn coredns coredns -conf Corefile
  await kubelet kubectl get node local-node
  spawn proxy kube-proxy --kubeconfig kubeconfig --proxy-mode iptables --cluster-cidr 10.200.0.0/24 \
    --conntrack-max-per-core 0 --oom-score-adj 0
  await kubelet kubectl wait node/local-node --for condition=Ready --timeout 5s
  await proxy sh -c 'iptables-save -t nat | grep -q default/kubernetes'
  # Of kube-router, only the part that enforces NetworkPolicies.
  spawn policies "$ROOT/.local/controllers/kube-router" --kubeconfig kubeconfig --hostname-override local-node \
    --run-firewall --run-router=false --run-service-proxy=false --enable-cni=false --service-cluster-ip-range 10.96.0.0/16
  await policies sh -c 'iptables-save | grep -q KUBE-ROUTER-FORWARD'
}

boot() {
  [ $$ = 1 ] || fail "use start"
  cd "$DIR"
  prepare_machine
  start_containerd
  NODE_ADDRESS=$ADDRESS "$ROOT/hack/control-plane.sh" start "$DIR"
  start_kubelet
  touch ready
  # As the first process, it must reap orphans.
  while :; do
    sleep 3600 &
    wait || true
  done
}

case $1 in
  start | stop | isolate | boot) "$1" ;;
  exec) exec nsenter --target "$(first_process)" --net --mount --pid --uts --ipc --cgroup --wdns="$PWD" "${@:3}" ;;
  *) fail "usage: $0 start|exec|stop DIR" ;;
esac
