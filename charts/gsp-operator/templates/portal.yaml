{{- if .Values.portal.enabled }}
{{- $labels := include "gsp.selector" "portal" }}
{{- $portal := .Values.portal }}
{{- $oidc := $portal.oidc | default dict }}
{{- $route := $portal.httpRoute | default dict }}
{{- $service := printf "gsp-portal.%s" .Release.Namespace }}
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
            - --secrets-namespace={{ .Release.Namespace }}-portal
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
