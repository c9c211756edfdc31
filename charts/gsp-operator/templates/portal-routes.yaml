{{- if .Values.portal.enabled }}
{{- $labels := include "gsp.selector" "portal" }}
{{- $portal := .Values.portal }}
{{- $apps := $portal.apps | default dict }}
{{- $route := $portal.httpRoute | default dict }}
{{- $domain := $apps.domain | default (dig "portal" "appsDomain" "" (.Values.platform | default dict)) }}
{{- if and $portal.ingress.enabled $domain }}
# Apart from the portal's own, whose annotations may put a sign-in proxy or a limit on size before it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: gsp-apps
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with $apps.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $portal.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ print "*." $domain | quote }}]
      {{- with $apps.tlsSecretName }}
      secretName: {{ . | quote }}
      {{- end }}
  rules:
    - host: {{ print "*." $domain | quote }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: gsp-portal, port: {name: http}}}}
{{- end }}
{{- if $route.enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  parentRefs: {{- $route.parentRefs | default nil | required "portal.httpRoute.parentRefs is required" | toYaml | nindent 4 }}
  hostnames:
    - {{ required "portal.httpRoute.host is required" $route.host | quote }}
    {{- with $domain }}
    - {{ print "*." . | quote }}
    {{- end }}
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      # No limit, for uploads and streams.
      timeouts: {request: 0s}
      backendRefs: [{group: "", kind: Service, name: gsp-portal, port: 80, weight: 1}]
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $labels | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.portalFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
