{{- if .Values.portal.enabled }}
{{- $labels := include "gsp.selector" "portal" }}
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
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gsp-portal
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
---
# What it may do in the whole cluster: read the catalog and the Sites, and find who has which project.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-portal-cluster
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [gsp.io]
    resources: [gspflavors, gspkinds, gspmemberships, gspplatforms, gsppolicies, gsppools, gspprojects, gsptemplaterevisions, gsptemplates, sites]
    verbs: [get, list, watch]
  - {apiGroups: [gsp.io], resources: [gspusages], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, persistentvolumes], verbs: [get, list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
# What it may do in a project. The operator binds this in each namespace that has the label gsp.io/project.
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
  # Which pods are a Site's own.
  - {apiGroups: [""], resources: [pods, services], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  # For a Site's owner: its logs, shells and ports, and the record of who came in or saw a hidden value.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [pods/exec, pods/portforward], verbs: [get, create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [events, limitranges, persistentvolumeclaims, resourcequotas], verbs: [get, list]}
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
        || (request.resource.resource == 'configmaps' && request.namespace == '{{ .Release.Namespace }}' && request.name in ['gsp-visits', 'gsp-no-notices'])))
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
# And here who wants no notices.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gsp-no-notices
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
  - {apiGroups: [""], resources: [configmaps], resourceNames: [gsp-no-notices], verbs: [get, patch]}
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
# Sign-ins are Secrets. In the operator's namespace, the right to make one would give the portal the operator's token.
apiVersion: v1
kind: Namespace
metadata:
  name: {{ print .Release.Namespace "-portal" | quote }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gsp-portal
  namespace: {{ print .Release.Namespace "-portal" | quote }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gsp-portal
  namespace: {{ print .Release.Namespace "-portal" | quote }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gsp-portal}
subjects: [{kind: ServiceAccount, name: gsp-portal, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gsp-portal-cluster
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-portal-cluster}
subjects: [{kind: ServiceAccount, name: gsp-portal, namespace: {{ .Release.Namespace | quote }}}]
{{- end }}
