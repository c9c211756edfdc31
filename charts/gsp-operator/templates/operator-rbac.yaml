apiVersion: v1
kind: ServiceAccount
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
---
# To let templates make another kind, add a ClusterRole with the label that this selects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {gsp.io/aggregate-to-operator: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gsp-operator
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-operator}
subjects: [{kind: ServiceAccount, name: gsp-operator, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator-core
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
    gsp.io/aggregate-to-operator: "true"
rules:
  - apiGroups: [gsp.io]
    resources: [sites, gsptemplates, gspflavors, gspkinds, gspmemberships, gspplatforms, gsppolicies, gsppools, gspprojects, gspreservations]
    verbs: [get, list, watch]
  # A Site itself only for the finalizer that guards its Heat stack.
  - apiGroups: [gsp.io]
    resources: [sites, sites/status, gspkinds/status, gspmemberships/status, gspplatforms/status, gsppolicies/status, gsppools/status, gspprojects/status, gspreservations/status, gsptemplates/status]
    verbs: [patch]
  - apiGroups: [gsp.io]
    resources: [gsptemplaterevisions]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [gsp.io]
    resources: [gspusages]
    verbs: [list, create, patch, deletecollection]
  - apiGroups: [gsp.io]
    resources: [gspqueues]
    verbs: [list, create, patch, delete]
  # A Job that starts again in a pool can be steered to other nodes only once its start time is cleared.
  - {apiGroups: [batch], resources: [jobs/status], verbs: [patch]}
  # The GPUs that nodes offer through DRA. They are watched only once a pool or a Site names some.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [events, limitranges, namespaces, nodes, pods, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  # A job that Kueue holds is stopped through its Workload.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list, watch, patch]
  # Only a Site's own pods: those that lack its labels, hold up an update, are to be restarted, or outlive work that has ended.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch, delete]
  # The end of a failed or evicted container's log, which is saved for the Site's owner.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To keep owners apart, and to tell a custom kind's controller from a pod that only has its labels.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # The copies of Sites' clocks, the projects' and buckets' volumes, and generated secrets.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- if include "gsp.admission" . }}
  # To have its webhook's certificates trusted.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [gsp-operator]
    verbs: [list, watch, patch]
  {{- end }}
  {{- with .Values.rbac.impersonate }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: {{ toJson . }}
    verbs: [impersonate]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator-kinds
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
    gsp.io/aggregate-to-operator: "true"
rules:
  {{- range concat (.Values.rbac.kinds | default list) (.Values.rbac.extraKinds | default list) }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list, watch{{ if not .readOnly }}, create, patch, delete{{ end }}]
  {{- end }}
  {{- $families := .Files.Get "files/families.yaml" | fromYaml }}
  {{- range .Values.rbac.families }}
  {{- $family := get $families . }}
  {{- range $group, $resources := $family.makes }}
  - {apiGroups: [{{ $group }}], resources: {{ toJson $resources }}, verbs: [get, list, watch, create, patch, delete]}
  {{- end }}
  {{- range $group, $resources := $family.follows }}
  - {apiGroups: [{{ $group }}], resources: {{ toJson $resources }}, verbs: [get, list, watch, delete]}
  {{- end }}
  {{- end }}
---
# The operator's namespace holds the leader's Lease, one for each port that is given out, and one for each owner at a limit.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gsp-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gsp.selector" "access" | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gsp-operator}
subjects: [{kind: ServiceAccount, name: gsp-operator, namespace: {{ .Release.Namespace | quote }}}]
