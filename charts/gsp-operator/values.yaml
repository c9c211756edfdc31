# No image is published. Push your own, and name it here.
image:
  repository: localhost/gsp-operator
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:... If set, it is used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by with their caches filled.
replicas: 2

log:
  # text or json
  format: json
  # A level, or a filter such as "info,gsp_operator=debug".
  level: info

resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 1Gi}

# More variables for the container, such as HTTPS_PROXY.
env: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty: replicas prefer different nodes.
affinity: {}

# These meet the Pod Security level restricted. The image sets the user.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

disruptionBudget:
  enabled: true

# Gives the leader's Lease the API server's priority for elections.
flowSchema:
  enabled: true

# The webhook that checks Sites and templates as they are applied.
admission:
  # Warn, Deny (which refuses what can never work) or Off.
  mode: Warn

# The spec of GspPlatform/default, and of each GspFlavor by name. A hook applies these, and never deletes one.
platform: {}
flavors: {}

rbac:
  # The kinds that templates may make. Add readOnly: true where only templates with a serviceAccountName do.
  kinds:
    - {apiGroups: [""], resources: [configmaps, persistentvolumeclaims, pods, secrets, serviceaccounts, services]}
    - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets]}
    - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers]}
    - {apiGroups: [batch], resources: [cronjobs, jobs]}
    - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies]}
    - {apiGroups: [policy], resources: [poddisruptionbudgets]}
    - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles]}
    - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates]}
  # More of them, so that you need not repeat the list above.
  extraKinds: []
  # Custom kinds that have built-in rules, by project. Any of: cert-manager, cloudnative-pg, gateway, jobset, keda,
  # kserve, kubeflow, kubevirt, lws, ray, volcano.
  families: []
  # The names that a template's serviceAccountName may have.
  impersonate: []
  # Whether the cluster's view, edit and admin roles cover Sites.
  aggregateToDefaultRoles: true

# GspProjects, for which the operator may make namespaces, quotas and volumes, and bind the chart's own roles.
projects:
  # true or false. Absent: as portal.enabled.
  enabled: null

metrics:
  # These two need the Prometheus Operator's kinds.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# For the operator's and the portal's own pods. The metrics name every project's Sites.
networkPolicy:
  enabled: true
  # The peers that may read /metrics. Empty: nobody.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # The API server's addresses, which call the webhook. Empty: anyone.
  admissionFrom: []
  # The peers that may reach the portal, such as your Ingress controller. Empty: anyone.
  portalFrom: []
  # The operator's egress rules for the API server, DNS and the platform's services. Empty: egress is not limited.
  egress: []

# The web portal and the REST API. Its pods share the image, the log and the pod settings above.
portal:
  enabled: false
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 1Gi}
  # Names that people reach it by, beside the Ingress's and the Service's own.
  hosts: []
  ingress:
    enabled: false
    host: ""
    className: ""
    annotations: {}
    # Empty: the Ingress controller's default certificate.
    tlsSecretName: ""
  # In place of an Ingress. It has the portal's host and the apps' wildcard.
  httpRoute:
    enabled: false
    host: ""
    parentRefs: []
  # The wildcard that Sites are opened under. It needs a wildcard DNS record and certificate.
  apps:
    # Empty: platform.portal.appsDomain.
    domain: ""
    tlsSecretName: ""
    # Of the wildcard's Ingress: no limit on uploads, no buffering, and patience with quiet connections.
    annotations:
      nginx.ingress.kubernetes.io/proxy-body-size: "0"
      nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
  # The provider and client that the API server trusts. Empty: people bring a token.
  oidc:
    issuerUrl: ""
    clientId: ""
    # A Secret with the key client-secret. Empty: a public client.
    clientSecretName: ""
    # Beside openid. docs/admin/signing-in.md has these two for each common provider.
    scopes: [email, profile]
    authParams: {}
    caBundle: ""
  # Where a sign-in proxy ends its session, such as /oauth2/sign_out, or the provider if not at its usual page.
  signOutUrl: ""
  # How long a sign-in lasts after it was last used.
  sessionLifetime: 12h
  # The networks whose X-Forwarded-For is believed, such as your Ingress controller's. Members' pods must not be in them.
  trustedProxies: []
  # On each replica: bad tokens from one address, and writes by one user.
  signInsPerMinute: 600
  writesPerMinute: 300
