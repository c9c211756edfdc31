#!/usr/bin/env bash
# control-plane.sh start|stop|restart-api|restart-controller-manager DIR: etcd, kube-apiserver and kube-controller-manager on
# loopback, with the kinds and roles of deploy/, and the chart's roles for projects and the portal.
# The admin's kubeconfig is DIR/kubeconfig, and DIR/audit.log has every request of the operator.
# With OIDC, the API server trusts a provider whose address is in DIR/issuer; for OIDC=keycloak, keycloak.sh starts that. With CHART, Helm installs that chart instead.
# With SCHEDULER, kube-scheduler runs too.
# OWN_NETWORK says that this runs in a network namespace of its own. For a node, NODE_ADDRESS is where pods reach the API server, and nothing of ours is installed.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath -m "${2:?usage: $0 start|stop DIR}")
use_cluster
ADDRESS=${NODE_ADDRESS:-127.0.0.1}
OPERATOR_USER=system:serviceaccount:gsp-system:gsp-operator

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

prepare_apiserver() {
  server=https://$ADDRESS:$(free_port)
  echo "$server $etcd" >addresses
  cert ca /CN=gsp-local-ca
  leaf server /CN=kube-apiserver -addext "subjectAltName=IP:$ADDRESS,IP:10.96.0.1,DNS:localhost,DNS:kubernetes.default.svc"
  # An aggregated API, such as metrics-server, believes the names that the holder of this one passes on.
  cert front-proxy /CN=front-proxy -addext extendedKeyUsage=clientAuth
  openssl ecparam -name prime256v1 -genkey -noout -out sa.key
  sign_in admin /O=system:masters/CN=admin >kubeconfig
  sign_in manager /CN=system:kube-controller-manager >manager.kubeconfig
  sign_in operator "/CN=$OPERATOR_USER" >operator.kubeconfig
  cat >audit.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, users: ["$OPERATOR_USER"]}]
END
}

start_provider() {
  if [ "$OIDC" = keycloak ]; then
    echo "https://$ADDRESS:$(free_port)/realms/campus" >issuer
    return
  fi
  echo "https://$ADDRESS:$(free_port)" >issuer
  NODE_PATH=$ROOT/.local/web-tools/npm/node_modules spawn provider "$ROOT/.local/web-tools/bin/node" "$ROOT/tests/oidc-provider.cjs" "$(cat issuer)"
  await provider curl --fail --silent --noproxy '*' --cacert ca.crt "$(cat issuer)/.well-known/openid-configuration"
}

start_apiserver() {
  read -r server etcd <addresses
  # Endpoints may not hold a loopback address.
  local reconciler=${NODE_ADDRESS:+lease} oidc=() routing=true
  # A Service's cluster address may be dialled only in a network of our own. Routing by endpoints refuses an ExternalName.
  [ -z "${NODE_ADDRESS:-}${OWN_NETWORK:-}" ] || routing=false
  [ -z "${OIDC:-}" ] || oidc=(--oidc-issuer-url "$(cat issuer)" --oidc-client-id gsp --oidc-ca-file ca.crt --oidc-username-prefix -)
  [ "${OIDC:-}" != keycloak ] || oidc+=(--oidc-username-claim preferred_username --oidc-groups-claim groups)
  spawn apiserver kube-apiserver --etcd-servers "$etcd" "${oidc[@]}" \
    --bind-address "$ADDRESS" --advertise-address "$ADDRESS" --secure-port "${server##*:}" \
    --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt \
    --authorization-mode Node,RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file sa.key --service-account-signing-key-file sa.key \
    --audit-policy-file audit.yaml --audit-log-path audit.log --audit-log-maxsize 0 \
    --kubelet-client-certificate admin.crt --kubelet-client-key admin.key --kubelet-preferred-address-types InternalIP \
    --proxy-client-cert-file front-proxy.crt --proxy-client-key-file front-proxy.key --requestheader-client-ca-file front-proxy.crt \
    --requestheader-username-headers X-Remote-User --requestheader-group-headers X-Remote-Group --requestheader-extra-headers-prefix X-Remote-Extra- \
    --enable-aggregator-routing="$routing" --endpoint-reconciler-type "${reconciler:-none}" --shutdown-watch-termination-grace-period 1s
  await apiserver kubectl get --raw /readyz
}

start_controller_manager() {
  # Simulated nodes send no heartbeat.
  local patience=87600h
  [ -z "${NODE_ADDRESS:-}" ] || patience=50s
  spawn controller-manager kube-controller-manager --kubeconfig manager.kubeconfig --secure-port 0 --node-monitor-grace-period $patience \
    --leader-elect=false --use-service-account-credentials --kube-api-qps 5000 --kube-api-burst 5000 \
    --service-account-private-key-file sa.key --root-ca-file ca.crt --flex-volume-plugin-dir "$DIR/flex" \
    --pvclaimbinder-sync-period 2s
  await controller-manager kubectl get serviceaccount/default configmap/kube-root-ca.crt
}

install_ours() {
  # The garbage collector looks for new kinds only every 30 s, but knows at once those that came before it.
  if [ -n "${CHART:-}" ]; then
    helm install gsp-operator "$CHART" --namespace gsp-system --create-namespace >/dev/null
  else
    kubectl apply --server-side -k "$ROOT/deploy" --selector app.kubernetes.io/component!=operator >/dev/null
    helm template gsp "$ROOT/charts/gsp-operator" --namespace gsp-system --kube-version 1.31.0 --set portal.enabled=true \
      --show-only templates/projects.yaml --show-only templates/portal-rbac.yaml | kubectl apply --server-side -f - >/dev/null
    echo GSP_PROJECTS=true GSP_BIND_PORTAL=true GSP_IMAGE=localhost/gsp-operator >features
  fi
  kubectl wait --for condition=Established crd --all >/dev/null
  start_controller_manager
  await controller-manager kubectl auth can-i watch deployments --all-namespaces --as "$OPERATOR_USER"
}

stop() { halt portal simulator second-operator operator scheduler controller-manager apiserver provider etcd; }

start() {
  if alive etcd; then fail "already running in $DIR"; fi
  umask 077
  mkdir -p "$DIR"
  cd "$DIR"
  rm -rf etcd-data cache features
  # A node's folder is new, and already has containerd's log.
  [ -n "${NODE_ADDRESS:-}" ] || rm -f ./*.log
  trap stop EXIT
  start_etcd
  prepare_apiserver
  [ -z "${OIDC:-}" ] || start_provider
  start_apiserver
  if [ -n "${NODE_ADDRESS:-}" ]; then start_controller_manager; else install_ours; fi
  [ -z "${SCHEDULER:-}" ] || spawn scheduler kube-scheduler --kubeconfig kubeconfig --secure-port 0 --leader-elect=false
  trap - EXIT
}

case $1 in
  start | stop) "$1" ;;
  restart-api)
    cd "$DIR"
    SIGNAL=KILL halt apiserver
    start_apiserver
    ;;
  restart-controller-manager)
    cd "$DIR"
    halt controller-manager
    start_controller_manager
    ;;
  *) echo "usage: $0 start|stop|restart-api|restart-controller-manager DIR" >&2; exit 2 ;;
esac
