# gsp-site-owner lets those who may read Secrets make a Site with no owner, which would be a second allowance, and orphan
# a Site's objects. Where a GspPolicy applies, both need the verb act-as.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gsp-site-policy
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
  annotations: {{- include "gsp.keep" . | nindent 4 }}
spec:
  # The API server learns of a new kind only every 30 s, and would refuse every Site until then.
  failurePolicy: Ignore
  paramKind: {apiVersion: gsp.io/v1alpha1, kind: GspPolicy}
  matchConstraints:
    resourceRules:
      - {apiGroups: [gsp.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [sites]}
  matchConditions:
    - name: not-kubernetes-clearing-up
      expression: >-
        !(request.userInfo.username in ['system:kube-controller-manager',
        'system:serviceaccount:kube-system:generic-garbage-collector',
        'system:serviceaccount:kube-system:namespace-controller'])
  variables:
    - name: site
      expression: "oldObject == null ? object : oldObject"
    - name: labels
      expression: "has(namespaceObject.metadata.labels) ? namespaceObject.metadata.labels : {}"
    - name: selector
      expression: params.spec.?namespaceSelector.orValue({})
    - name: covered
      expression: >-
        !params.spec.?dryRun.orValue(false)
        && (!has(params.spec.templates) || variables.site.spec.templateRef.name in params.spec.templates)
        && variables.selector.?matchLabels.orValue({}).all(key,
          key in variables.labels && variables.labels[key] == variables.selector.matchLabels[key])
        && variables.selector.?matchExpressions.orValue([]).all(term,
          term.operator in ['Exists', 'DoesNotExist'] ? (term.key in variables.labels) == (term.operator == 'Exists')
          : term.operator in ['In', 'NotIn'] && (term.operator == 'In')
            == (term.key in variables.labels && variables.labels[term.key] in term.?values.orValue([])))
    - name: mayEscape
      expression: >-
        !variables.covered || authorizer.group('gsp.io').resource('sites').namespace(request.namespace)
        .name(variables.site.metadata.name).check('act-as').allowed()
    - name: orphans
      expression: {{ include "gsp.orphans" . | quote }}
  validations:
    - expression: oldObject != null || has(object.spec.owner) || variables.mayEscape
      messageExpression: >-
        'GspPolicy/' + params.metadata.name + ' covers this Site, so it needs an owner; add spec.owner: {username: "'
        + request.userInfo.username + '"}'
      reason: Forbidden
    - expression: "!variables.orphans || variables.mayEscape"
      messageExpression: >-
        'GspPolicy/' + params.metadata.name + ' covers this Site, so orphaning its objects needs the verb act-as on sites'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gsp-site-policy
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
  annotations: {{- include "gsp.keep" . | nindent 4 }}
spec:
  policyName: gsp-site-policy
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
