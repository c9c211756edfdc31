{{- if .Values.portal.enabled }}
{{- $labels := include "gsp.selector" "portal" }}
{{- $portal := .Values.portal }}
{{- $oidc := $portal.oidc | default dict }}
{{- $route := $portal.httpRoute | default dict }}
{{- $families := .Files.Get "files/families.yaml" | fromYaml }}
{{- /* Not pods, so that the policy costs a cluster's most frequent writes nothing. */}}
{{- $tried := list }}
{{- range concat (.Values.rbac.kinds | default list) (.Values.rbac.extraKinds | default list) }}
{{- if and (without .resources "pods" "secrets") (not .readOnly) (not (has "rbac.authorization.k8s.io" .apiGroups)) }}
{{- $tried = append $tried (dict "apiGroups" .apiGroups "resources" (without .resources "pods" "secrets")) }}
{{- end }}
{{- end }}
{{- range .Values.rbac.families }}
{{- range $group, $resources := (get $families .).makes }}
{{- $tried = append $tried (dict "apiGroups" (list $group) "resources" $resources) }}
{{- end }}
{{- end }}
{{- $service := printf "gsp-portal.%s" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-portal
  labels: {{- $labels | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {gsp.io/aggregate-to-portal: "true"}
---
# It writes no Site: that is done with each caller's own token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-portal-core
  labels: {{- $labels | nindent 4 }}
    gsp.io/aggregate-to-portal: "true"
rules:
  - apiGroups: [gsp.io]
    resources: [gspflavors, gspkinds, gspplatforms, gsppolicies, gsptemplaterevisions, gsptemplates]
    verbs: [get, list, watch]
  - apiGroups: [gsp.io]
    resources: [gspusages]
    verbs: [list]
  # Which Site a host name leads to, who may open it, and which pods are its own.
  - {apiGroups: [gsp.io], resources: [sites], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [""], resources: [pods, services], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  # For a Site's owner: its logs, and the record that a hidden value was shown.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - apiGroups: [""]
    resources: [events, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, resourcequotas]
    verbs: [get, list]
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  # Kept data: what uses it, and removing it for its owner.
  - {apiGroups: [""], resources: [configmaps, persistentvolumeclaims], verbs: [list, delete]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  # Choices, the projects' logins to outside services, and hidden values.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
  # A form's dry run. The policy below refuses any real write.
  {{- range $tried }}
  - {apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [create, patch]}
  {{- end }}
  # Columns, and choices among objects.
  {{- range concat (.Values.rbac.kinds | default list) (.Values.rbac.extraKinds | default list) }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list]
  {{- end }}
  {{- range .Values.rbac.families }}
  {{- range $group, $resources := (get $families .).makes }}
  - {apiGroups: [{{ $group }}], resources: {{ toJson $resources }}, verbs: [get, list]}
  {{- end }}
  {{- range $group, $resources := (get $families .).follows }}
  - {apiGroups: [{{ $group }}], resources: {{ toJson $resources }}, verbs: [get]}
  {{- end }}
  {{- end }}
{{- if $tried }}
---
# RBAC asks the same rights for a dry run as for a write, so this tells them apart.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gsp-portal-dry-runs
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      {{- range $tried }}
      - {apiGroups: {{ toJson .apiGroups }}, apiVersions: ["*"], operations: [CREATE, UPDATE], resources: {{ toJson .resources }}}
      {{- end }}
  matchConditions:
    - name: from-the-portal
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:gsp-portal'
  validations:
    - expression: >-
        request.dryRun || (request.resource.group == '' && (request.resource.resource == 'secrets'
        || (request.resource.resource == 'configmaps' && request.namespace == '{{ .Release.Namespace }}' && request.name == 'gsp-visits')))
      message: the portal may only try this as a dry run
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gsp-portal-dry-runs
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: gsp-portal-dry-runs
  validationActions: [Deny]
{{- end }}
---
# The portal notes here which Sites people use, for idle stops.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gsp-visits
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [gsp-visits], verbs: [patch]}
  # So that each replica hears of a sign-out at once.
  - {apiGroups: [""], resources: [secrets], verbs: [watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gsp-portal}
subjects: [{kind: ServiceAccount, name: gsp-portal, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gsp-portal
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-portal}
subjects: [{kind: ServiceAccount, name: gsp-portal, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $portal.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata: {{- include "gsp.podMetadata" (dict "root" . "component" "portal") | nindent 6 }}
    spec:
      serviceAccountName: gsp-portal
      {{- include "gsp.pod" (dict "root" . "component" "portal") | nindent 6 }}
      containers:
        - name: portal
          args:
            - portal
            - --listen=0.0.0.0:8080
            - --log-format={{ .Values.log.format }}
            {{- $hosts := list "gsp-portal" $service (print $service ".svc") (print $service ".svc.cluster.local") $portal.ingress.host $route.host }}
            {{- range concat $hosts ($portal.hosts | default list) | compact }}
            - {{ print "--host=" . | quote }}
            {{- end }}
            - --cookie-secret=gsp-portal-cookies
            {{- $flags := dict "session-lifetime" $portal.sessionLifetime "sign-out-url" $portal.signOutUrl }}
            {{- $flags = merge $flags (dict "sign-ins-per-minute" (int $portal.signInsPerMinute) "writes-per-minute" (int $portal.writesPerMinute)) }}
            {{- $flags = merge $flags (dict "trusted-proxy" (join "," $portal.trustedProxies)) }}
            {{- range $name, $value := $oidc.authParams }}
            - {{ print "--oidc-auth-param=" $name "=" $value | quote }}
            {{- end }}
            {{- $env := list }}
            {{- if $oidc.issuerUrl }}
            {{- $flags = merge $flags (dict "oidc-issuer-url" $oidc.issuerUrl "oidc-client-id" (required "portal.oidc.clientId is required" $oidc.clientId)) }}
            {{- $flags = merge $flags (dict "oidc-scopes" (join "," $oidc.scopes)) }}
            {{- with $oidc.clientSecretName }}
            {{- $env = append $env (dict "name" "GSP_OIDC_CLIENT_SECRET" "valueFrom" (dict "secretKeyRef" (dict "name" . "key" "client-secret"))) }}
            {{- end }}
            {{- with $oidc.caBundle }}
            {{- $env = append $env (dict "name" "GSP_OIDC_CA_BUNDLE" "value" .) }}
            {{- end }}
            {{- end }}
            {{- range $flag, $value := $flags }}
            {{- with $value }}
            - {{ print "--" $flag "=" . | quote }}
            {{- end }}
            {{- end }}
          # Until the Service has stopped sending it connections.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {{- toYaml $portal.resources | nindent 12 }}
          {{- include "gsp.container" (dict "Values" .Values "Chart" .Chart "moreEnv" $env) | nindent 10 }}
          {{- include "gsp.probes" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if $portal.ingress.enabled }}
{{- with $portal.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: gsp-portal
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ required "portal.ingress.host is required" .host | quote }}]
      {{- with .tlsSecretName }}
      secretName: {{ . | quote }}
      {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: gsp-portal, port: {name: http}}}}
{{- end }}
{{- end }}
{{- end }}
