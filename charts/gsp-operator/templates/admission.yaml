{{- if include "gsp.admission" . }}
# Each replica of the operator adds its own certificate to caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gsp-operator
  labels: {{- include "gsp.selector" "operator" | nindent 4 }}
webhooks:
  - name: validate.gsp.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {name: gsp-operator, namespace: {{ .Release.Namespace | quote }}, port: 443, path: /{{ include "gsp.admission" . }}}
    rules:
      - {apiGroups: [gsp.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [sites, gsptemplates], scope: "*"}
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
{{- end }}
