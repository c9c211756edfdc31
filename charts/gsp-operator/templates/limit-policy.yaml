# The operator gives a Lease to each owner who has stored as much as they may in a project. This refuses more from them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gsp-site-limit
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
spec:
  # Or an API server would refuse every Site until it had listed the Leases.
  failurePolicy: Ignore
  paramKind: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  matchConstraints:
    resourceRules:
      - {apiGroups: [gsp.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [sites]}
  matchConditions:
    - name: from-the-holder
      expression: params.spec.holderIdentity == request.namespace + '/' + request.userInfo.username
  variables:
    # Starting and stopping stay possible.
    - name: storesMore
      expression: >-
        oldObject == null || object.spec.?parameters != oldObject.spec.?parameters
        || object.spec.?parametersFrom != oldObject.spec.?parametersFrom || object.metadata.?labels != oldObject.metadata.?labels
        || object.metadata.?finalizers.orValue([]).exists(it, !(it in oldObject.metadata.?finalizers.orValue([])))
        || object.metadata.?annotations.orValue({}).exists(key, object.metadata.annotations[key] != oldObject.metadata.?annotations[?key].orValue('')
          && (size(object.metadata.annotations[key]) > 64 || !(key in ['gsp.io/start-requested-at', 'gsp.io/restart-requested-at'])))
  validations:
    - expression: "!variables.storesMore"
      message: an owner may store 2,000 Sites in a project, with 8 MiB of values in all; delete some of yours first
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gsp-site-limit
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
spec:
  policyName: gsp-site-limit
  paramRef:
    namespace: {{ .Release.Namespace | quote }}
    selector: {matchLabels: {gsp.io/owner-at-limit: "true"}}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
