{{- if dig "flowSchema" "enabled" true .Values.AsMap }}
# Or the leader's renewals would queue behind its own writes while the API server throttles those, and its term would end.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: gsp-operator-leader-election
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: gsp-operator, namespace: {{ .Release.Namespace | quote }}}}]
      # The Leases of ports are only made and deleted.
      resourceRules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, patch], namespaces: [{{ .Release.Namespace | quote }}]}]
{{- end }}
