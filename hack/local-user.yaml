# On a local control plane the operator signs in with a certificate for the user gsp-operator.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gsp-operator-local}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gsp-operator}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: gsp-operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gsp-operator-local, namespace: gsp-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gsp-operator}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: gsp-operator}]
