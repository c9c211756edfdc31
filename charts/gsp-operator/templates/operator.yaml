{{- $hasWebhook := include "gsp.admission" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "operator" | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "gsp.selector" "operator" | nindent 6 }}
  template:
    metadata: {{- include "gsp.podMetadata" (dict "root" . "component" "operator") | nindent 6 }}
    spec:
      serviceAccountName: gsp-operator
      {{- include "gsp.pod" (dict "root" . "component" "operator") | nindent 6 }}
      containers:
        - name: operator
          args:
            - operator
            - --listen=0.0.0.0:8080
            - --log-format={{ .Values.log.format }}
            {{- if $hasWebhook }}
            - --admission-listen=0.0.0.0:9443
            {{- end }}
            {{- if include "gsp.projects" . }}
            - --projects
            - {{ print "--image=" (include "gsp.image" .) | quote }}
            {{- end }}
            {{- if .Values.portal.enabled }}
            - --bind-portal
            {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- /* Renders move between threads, and glibc would keep a heap of its own for each. */}}
          {{- $env := list (dict "name" "MALLOC_ARENA_MAX" "value" "1") }}
          {{- range .Values.env }}{{ if eq .name "MALLOC_ARENA_MAX" }}{{ $env = list }}{{ end }}{{ end }}
          {{- include "gsp.container" (dict "Values" .Values "Chart" .Chart "moreEnv" $env) | nindent 10 }}
          {{- include "gsp.probes" (dict "hasWebhook" $hasWebhook) | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "operator" | nindent 4 }}
spec:
  selector: {{- include "gsp.selector" "operator" | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: http}
    {{- if $hasWebhook }}
    - {name: admission, port: 443, targetPort: admission}
    {{- end }}
{{- if .Values.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "operator" | nindent 4 }}
spec:
  # Unlike minAvailable, this never blocks a drain when there is one replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "gsp.selector" "operator" | nindent 6 }}
{{- end }}
