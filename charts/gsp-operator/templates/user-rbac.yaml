# Everyone who is signed in may read the catalog, as `gsp form` and `gsp create` do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-catalog
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
rules:
  - apiGroups: [gsp.io]
    resources: [gspflavors, gspkinds, gspplatforms, gsppolicies, gsppools, gsptemplaterevisions, gsptemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gsp-catalog
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-catalog}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
{{- $read := list "get" "list" "watch" }}
{{- $write := concat $read (list "create" "update" "patch" "delete" "deletecollection") }}
{{- range list
  (dict "name" "gsp-viewer" "into" "view" "verbs" $read)
  (dict "name" "gsp-member" "into" "edit" "verbs" $write)
  (dict "name" "gsp-project-admin" "into" "admin" "verbs" (append $write "act-as")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
    {{- if $.Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-{{ .into }}: "true"
    {{- end }}
rules:
  - apiGroups: [gsp.io]
    resources: [sites]
    verbs: {{ toJson .verbs }}
  - {apiGroups: [gsp.io], resources: [gspqueues], verbs: [get, list, watch]}
  {{- if has "act-as" .verbs }}
  # To add and remove members, and to see who has a role.
  - {apiGroups: [gsp.io], resources: [gspmemberships], verbs: [get, list, watch, create, update, patch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list]}
  {{- end }}
{{- end }}
