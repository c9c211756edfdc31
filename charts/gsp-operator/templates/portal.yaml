{{- if .Values.portal.enabled }}
{{- $labels := include "gsp.selector" "portal" }}
{{- $portal := .Values.portal }}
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
# Nothing on Sites: those are read and written with each caller's own token.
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
  - apiGroups: [""]
    resources: [events, namespaces, nodes, persistentvolumeclaims, persistentvolumes, resourcequotas]
    verbs: [get, list]
  # Choices, the projects' logins to outside services, and hidden values.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
  # Columns, and choices among objects.
  {{- range concat (.Values.rbac.kinds | default list) (.Values.rbac.extraKinds | default list) }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list]
  {{- end }}
  {{- $families := .Files.Get "files/families.yaml" | fromYaml }}
  {{- range .Values.rbac.families }}
  {{- range $group, $resources := (get $families .).makes }}
  - {apiGroups: [{{ $group }}], resources: {{ toJson $resources }}, verbs: [get, list]}
  {{- end }}
  {{- end }}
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
            {{- $hosts := list "gsp-portal" $service (print $service ".svc") (print $service ".svc.cluster.local") $portal.ingress.host }}
            {{- range concat $hosts ($portal.hosts | default list) | compact }}
            - {{ print "--host=" . | quote }}
            {{- end }}
          resources: {{- toYaml $portal.resources | nindent 12 }}
          {{- include "gsp.container" . | nindent 10 }}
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
