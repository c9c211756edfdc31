{{/* A cluster has one operator, so names do not depend on the release. */}}

{{- define "gsp.selector" -}}
app.kubernetes.io/name: gsp-operator
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* For what Sites depend on, which must survive an uninstall and a prune. */}}
{{- define "gsp.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}

{{- define "gsp.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* This and the next take the root and the component. */}}
{{- define "gsp.podMetadata" -}}
labels: {{- merge (include "gsp.selector" .component | fromYaml) (.root.Values.podLabels | default dict) | toYaml | nindent 2 }}
{{- with .root.Values.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "gsp.pod" -}}
{{- $values := .root.Values -}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- if not $values.affinity }}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {{- include "gsp.selector" .component | nindent 14 }}
{{- end }}
{{- end }}

{{- define "gsp.container" -}}
image: {{ include "gsp.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
env: {{- concat (list (dict "name" "RUST_LOG" "value" .Values.log.level)) (.Values.env | default list) (.moreEnv | default list) | toYaml | nindent 2 }}
{{- end }}

{{- define "gsp.probes" -}}
ports:
  - {name: http, containerPort: 8080}
  {{- if .hasWebhook }}
  - {name: admission, containerPort: 9443}
  {{- end }}
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* warn, deny, or nothing. YAML reads a bare Off as false, and `helm upgrade --reuse-values` brings no `admission`. */}}
{{- define "gsp.admission" -}}
{{- $mode := dig "mode" "Warn" (.Values.admission | default dict) }}
{{- if has $mode (list "Warn" "Deny") }}{{ lower $mode }}{{ end }}
{{- end }}

{{/* CEL: the request would leave a Site's objects behind when it goes. */}}
{{- define "gsp.orphans" -}}
object == null
? request.?options.?propagationPolicy.orValue('') == 'Orphan' || request.?options.?orphanDependents.orValue(false)
  || (!request.?options.?propagationPolicy.hasValue() && 'orphan' in oldObject.metadata.?finalizers.orValue([]))
: 'orphan' in object.metadata.?finalizers.orValue([])
  && (oldObject == null || !('orphan' in oldObject.metadata.?finalizers.orValue([])))
{{- end }}

{{/* true, or nothing. */}}
{{- define "gsp.projects" -}}
{{- $asked := (.Values.projects | default dict).enabled }}
{{- if kindIs "bool" $asked | ternary $asked .Values.portal.enabled }}true{{ end }}
{{- end }}
