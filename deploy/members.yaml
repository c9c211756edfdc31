# Everyone who is signed in may read the catalog, as `gsp form` and `gsp create` do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-catalog
rules:
  - apiGroups: [gsp.io]
    resources: [gspflavors, gspplatforms, gsptemplaterevisions, gsptemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gsp-catalog
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-catalog}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
---
# Bind this in a project's namespace for each of its members.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gsp-member
rules:
  - apiGroups: [gsp.io]
    resources: [sites]
    verbs: [get, list, watch, create, update, patch, delete]
