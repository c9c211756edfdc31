{{- $projects := include "gsp.projects" . }}
{{- if or $projects .Values.portal.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator-projects
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
    gsp.io/aggregate-to-operator: "true"
rules:
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list, watch, create, patch, delete]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [bind]
    resourceNames:
      {{- if .Values.portal.enabled }}
      - gsp-portal
      {{- end }}
      {{- if $projects }}
      - gsp-member
      - gsp-project-admin
      - gsp-viewer
  # A GspProject itself only for its finalizer. It may delete no namespace.
  - {apiGroups: [gsp.io], resources: [gspprojects], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [create, patch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [create, patch, delete]}
  # Those of a dataset that has left its project, whose files stay.
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [delete]}
  # To erase a home or a volume when a project's admin asks.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gsp-project
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [gsp.io], apiVersions: ["*"], operations: [CREATE], resources: [gspprojects]}
      - {apiGroups: [gsp.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [gspmemberships]}
  validations:
    - expression: >-
        request.resource.resource != 'gspprojects'
        || !(object.metadata.name in ['{{ .Release.Namespace }}', '{{ .Release.Namespace }}-portal'])
      message: that namespace is the operator's own, and cannot be a project
    # Or someone who had been given only this kind could make themselves an admin.
    - expression: >-
        request.resource.resource != 'gspmemberships'
        || authorizer.group('gsp.io').resource('sites').namespace(request.namespace).check('act-as').allowed()
      message: only a project's admins may change its members; that needs the verb act-as on sites
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gsp-project
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
spec:
  policyName: gsp-project
  validationActions: [Deny]
      {{- end }}
{{- end }}
