# The operator's rights. To let templates make another kind, add a ClusterRole with the label below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {gsp.io/aggregate-to-operator: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator-core
  labels: {gsp.io/aggregate-to-operator: "true"}
rules:
  - apiGroups: [gsp.io]
    resources: [sites, gsptemplates, gspflavors, gspplatforms]
    verbs: [get, list, watch]
  - apiGroups: [gsp.io]
    resources: [sites/status, gsptemplates/status]
    verbs: [patch]
  - apiGroups: [gsp.io]
    resources: [gsptemplaterevisions]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, resourcequotas, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-operator-kinds
  labels: {gsp.io/aggregate-to-operator: "true"}
rules:
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, pods, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, roles]
    verbs: [get, list, watch, create, patch, delete]
---
# The operator's own namespace holds a Lease for each port that is given out.
apiVersion: v1
kind: Namespace
metadata:
  name: gsp-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gsp-operator
  namespace: gsp-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, delete]
