{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "operator" | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "gsp.selector" "operator" | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  {{- if or .Values.networkPolicy.metricsFrom (include "gsp.admission" .) }}
  ingress:
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{port: http}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- if include "gsp.admission" . }}
    - ports: [{port: admission}]
      {{- with .Values.networkPolicy.admissionFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
