# spec.owner decides whose home directory and Secrets a Site may use, so nobody may claim another's name, or change or
# delete another's Site, unless they hold the verb act-as on sites. A Site with no owner may use any of the project's
# Secrets, so it is only for those who could read them. It stays as long as Sites can be written.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gsp-site-owner
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
  annotations: {{- include "gsp.keep" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [gsp.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [sites]}
  matchConditions:
    # An added owner reference would have the garbage collector do the deleting, and a tracking label Argo CD. A
    # finalizer can keep a Site from going, or orphan its objects. The operator sets one, and is known by writing statuses.
    - name: matters
      expression: >-
        object == null || oldObject == null || object.spec != oldObject.spec
        || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
        || !object.metadata.?managedFields.orValue([]).all(it, string(it.?time.orValue('2')).matches('^[12][0-9]{3}-'))
        || object.metadata.?labels != oldObject.metadata.?labels
        || object.metadata.?annotations != oldObject.metadata.?annotations
        || (object.metadata.?finalizers != oldObject.metadata.?finalizers
        && !authorizer.group('gsp.io').resource('sites').subresource('status').namespace(request.namespace)
        .check('patch').allowed())
    - name: not-kubernetes-clearing-up
      expression: >-
        !(request.userInfo.username in ['system:kube-controller-manager',
        'system:serviceaccount:kube-system:generic-garbage-collector',
        'system:serviceaccount:kube-system:namespace-controller'])
  variables:
    # The CRD keeps the owner from changing, so the stored one is the one that counts.
    - name: site
      expression: "oldObject == null ? object : oldObject"
    - name: actAs
      expression: >-
        authorizer.group('gsp.io').resource('sites').namespace(request.namespace)
        .name(variables.site.metadata.name).check('act-as').allowed()
    - name: isTrusted
      expression: >-
        variables.actAs || authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
    - name: orphans
      expression: {{ include "gsp.orphans" . | quote }}
  validations:
    - expression: >-
        !has(variables.site.spec.owner) || variables.site.spec.owner.username == request.userInfo.username
        || variables.actAs
      message: spec.owner.username is not your own name; that needs the verb act-as on sites
      reason: Forbidden
    - expression: >-
        oldObject != null || !object.spec.?owner.?id.hasValue()
        || object.spec.owner.id == request.userInfo.?uid.orValue('') || variables.actAs
      message: spec.owner.id is not your own uid; that needs the verb act-as on sites
      reason: Forbidden
    - expression: has(variables.site.spec.owner) || variables.isTrusted
      messageExpression: >-
        oldObject != null ? "a Site with no owner is the project's; only its admins may change or delete it"
        : 'only the admins of a project may make a Site with no owner; add spec.owner: {username: "' + request.userInfo.username + '"}'
      reason: Forbidden
    - expression: >-
        object == null || object.spec.?priority.orValue('') != 'High' || variables.actAs
        || (oldObject != null && oldObject.spec.?priority.orValue('') == 'High')
      message: the priority High needs the verb act-as on sites; ask a project admin
      reason: Forbidden
    - expression: "!variables.orphans || variables.isTrusted"
      message: only the admins of a project may orphan a Site's objects, which would run on with nothing to stop or count them
      reason: Forbidden
    - expression: >-
        object == null || variables.actAs
        || [size(object.metadata.?labels.orValue({})), size(object.metadata.?annotations.orValue({})),
        size(object.metadata.?finalizers.orValue([]))].all(count, count <= 256)
      message: a Site may have at most 256 labels, 256 annotations and 256 finalizers
    # Clients that cannot read such a time would fail to list any Site of the project.
    - expression: >-
        object == null || object.metadata.?managedFields.orValue([]).all(it, string(it.?time.orValue('2')).matches('^[12][0-9]{3}-'))
      message: a time in metadata.managedFields is out of range
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gsp-site-owner
  labels: {{- include "gsp.selector" "api" | nindent 4 }}
  annotations: {{- include "gsp.keep" . | nindent 4 }}
spec:
  policyName: gsp-site-owner
  validationActions: [Deny]
