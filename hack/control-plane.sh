#!/usr/bin/env bash
# control-plane.sh start|stop DIR: etcd, kube-apiserver and kube-controller-manager on loopback, with our CRDs.
# The admin's kubeconfig is DIR/kubeconfig. DIR/audit.log has every request of the user gsp-operator.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath -m "${2:?usage: $0 start|stop DIR}")
use_cluster

cert() { # NAME SUBJECT [OPTION...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}" 2>/dev/null
}

leaf() { cert "$@" -CA ca.crt -CAkey ca.key -addext basicConstraints=critical,CA:FALSE; }

sign_in() { # NAME SUBJECT
  leaf "$1" "$2" -addext extendedKeyUsage=clientAuth
  cat <<END
apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: $1}}]
clusters: [{name: local, cluster: {server: "$server", certificate-authority-data: $(base64 -w0 ca.crt)}}]
users: [{name: $1, user: {client-certificate-data: $(base64 -w0 "$1.crt"), client-key-data: $(base64 -w0 "$1.key")}}]
END
}

start_etcd() {
  local peer
  etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port)
  spawn etcd etcd --data-dir etcd-data --logger zap --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
}

start_apiserver() {
  server=https://127.0.0.1:$(free_port)
  cert ca /CN=gsp-local-ca
  leaf server /CN=kube-apiserver -addext subjectAltName=IP:127.0.0.1,DNS:localhost
  openssl ecparam -name prime256v1 -genkey -noout -out sa.key
  sign_in admin /O=system:masters/CN=admin >kubeconfig
  sign_in manager /CN=system:kube-controller-manager >manager.kubeconfig
  sign_in operator /CN=gsp-operator >operator.kubeconfig
  cat >audit.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, users: [gsp-operator]}]
END
  # Endpoints may not hold a loopback address, hence no endpoint reconciler.
  spawn apiserver kube-apiserver --etcd-servers "$etcd" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "${server##*:}" \
    --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt \
    --authorization-mode Node,RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file sa.key --service-account-signing-key-file sa.key \
    --audit-policy-file audit.yaml --audit-log-path audit.log \
    --endpoint-reconciler-type none --shutdown-watch-termination-grace-period 1s
  await apiserver kubectl get --raw /readyz
}

start_controller_manager() {
  spawn controller-manager kube-controller-manager --kubeconfig manager.kubeconfig --secure-port 0 \
    --leader-elect=false --use-service-account-credentials --kube-api-qps 5000 --kube-api-burst 5000 \
    --service-account-private-key-file sa.key --root-ca-file ca.crt --flex-volume-plugin-dir "$DIR/flex" \
    --pvclaimbinder-sync-period 2s
  await controller-manager kubectl get serviceaccount/default configmap/kube-root-ca.crt
}

stop() { halt simulator second-operator operator controller-manager apiserver etcd; }

start() {
  if alive etcd; then
    echo "already running in $DIR" >&2
    exit 1
  fi
  umask 077
  mkdir -p "$DIR"
  cd "$DIR"
  rm -rf etcd-data cache ./*.log
  trap stop EXIT
  start_etcd
  start_apiserver
  # The garbage collector looks for new kinds only every 30 s, but knows at once those that came before it.
  kubectl apply --server-side -f "$ROOT/crds" >/dev/null
  kubectl wait --for condition=Established crd --all >/dev/null
  kubectl apply --server-side -f "$ROOT/deploy" -f "$ROOT/hack/local-user.yaml" >/dev/null
  start_controller_manager
  await controller-manager kubectl auth can-i watch deployments --all-namespaces --as gsp-operator
  trap - EXIT
}

case $1 in
  start | stop) "$1" ;;
  *) echo "usage: $0 start|stop DIR" >&2; exit 2 ;;
esac
