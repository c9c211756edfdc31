apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspflavors.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspFlavor
    plural: gspflavors
    singular: gspflavor
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.resources.cpu
      name: CPU
      type: string
    - jsonPath: .spec.resources.memory
      name: Memory
      type: string
    - jsonPath: .spec.resources.gpu
      name: GPU
      type: string
    - jsonPath: .spec.public
      name: Public
      type: boolean
    - jsonPath: .spec.retired
      name: Retired
      type: boolean
    - jsonPath: .spec.displayName
      name: Display-Name
      type: string
    - jsonPath: .spec.resources.gpuResource
      name: GPU-Resource
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A size that project members pick for a container.
        properties:
          spec:
            description: The size, and who may pick it. Only `public` and `retired` may change, so that no edit restarts running pods.
            properties:
              displayName:
                description: The name that forms show. A parameter gives this, or the object's name.
                maxLength: 253
                minLength: 1
                nullable: true
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                default: {}
                description: Added to the pod's node selector.
                maxProperties: 32
                type: object
                x-kubernetes-map-type: atomic
              public:
                default: false
                description: Whether the label `public_flavor` offers it.
                type: boolean
              resources:
                description: What a container of this flavor requests, and is limited to.
                properties:
                  cpu:
                    description: Cores.
                    maxLength: 64
                    minimum: 0.0
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  deviceClassName:
                    description: For GPUs that are claimed through DRA, their DeviceClass, such as gpu.nvidia.com. It comes before gpuResource.
                    maxLength: 253
                    minLength: 1
                    nullable: true
                    type: string
                  gpu:
                    default: "0"
                    description: GPUs. A fraction, such as "0.5", needs the module KubeShare.
                    maxLength: 64
                    minimum: 0.0
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  gpuResource:
                    description: "The extended resource that `gpu` counts, such as nvidia.com/mig-1g.10gb. Absent: the platform's gpu.resource."
                    maxLength: 317
                    nullable: true
                    pattern: ^[a-z0-9][-.a-z0-9]*/[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                  memory:
                    description: Memory, which includes what is used of the shared memory.
                    maxLength: 64
                    minimum: 0.0
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  sharedMemory:
                    default: "0"
                    description: The size of a memory-backed /dev/shm.
                    maxLength: 64
                    minimum: 0.0
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                required:
                - cpu
                - memory
                type: object
              retired:
                default: false
                description: A retired flavor is no longer offered. Sites that have it keep it.
                type: boolean
              tolerations:
                default: []
                description: Added to the pod's tolerations.
                items:
                  description: The pod this Toleration is attached to tolerates any taint that matches the triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: Effect indicates the taint effect to match. Empty means match all taint effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Key is the taint key that the toleration applies to. Empty means match all taint keys. If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                      type: string
                    operator:
                      description: Operator represents a key's relationship to the value. Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal. Exists is equivalent to wildcard for value, so that a pod can tolerate all taints of a particular category. Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                      type: string
                    tolerationSeconds:
                      description: TolerationSeconds represents the period of time the toleration (which must be of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default, it is not set, which means tolerate the taint forever (do not evict). Zero and negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: Value is the taint value the toleration matches to. If the operator is Exists, the value should be empty, otherwise just a regular string.
                      type: string
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            required:
            - resources
            type: object
            x-kubernetes-validations:
            - message: only public and retired may change; retire this flavor and add another
              rule: "(has(self.displayName) ? has(oldSelf.displayName) && self.displayName == oldSelf.displayName : !has(oldSelf.displayName)) && self.resources == oldSelf.resources && self.nodeSelector == oldSelf.nodeSelector && self.tolerations == oldSelf.tolerations"
        required:
        - spec
        title: GspFlavor
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspkinds.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspKind
    plural: gspkinds
    singular: gspkind
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How to judge, stop and count a custom kind. It is named as the kind's CustomResourceDefinition is.
        properties:
          spec:
            description: The rule. Its expressions are CEL over an object's `kind`, `metadata`, `spec` and `status`.
            properties:
              health:
                description: The first of failed, completed and ready that is true decides. With none of them, the object's conditions do.
                nullable: true
                properties:
                  completed:
                    description: "CEL: it has run to its end. A kind with this gives its quota back, and is not made again once it has ended."
                    maxLength: 4096
                    nullable: true
                    type: string
                  failed:
                    description: "CEL: it has failed. For a kind that can complete, that is its end too."
                    maxLength: 4096
                    nullable: true
                    type: string
                  ignoreObservedGeneration:
                    description: True for a kind whose status.observedGeneration does not follow its own generation.
                    type: boolean
                  message:
                    description: "CEL giving the words that say why it is not ready. Absent: those of its conditions."
                    maxLength: 4096
                    nullable: true
                    type: string
                  ready:
                    description: "CEL: it serves, or its work runs."
                    maxLength: 4096
                    nullable: true
                    type: string
                  removesItself:
                    description: "CEL: its controller deletes it some time after its end. If it goes while no operator runs, it is not made again."
                    maxLength: 4096
                    nullable: true
                    type: string
                type: object
              ignore:
                description: What others change in its spec, which is not repaired as drift.
                nullable: true
                properties:
                  fields:
                    description: CEL giving JSON pointers to fields that are set at creation and then left to others. * stands for each item of a list.
                    maxLength: 4096
                    nullable: true
                    type: string
                  managers:
                    description: Field managers whose edits stay until the template renders another spec.
                    items:
                      maxLength: 128
                      minLength: 1
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              pods:
                description: |-
                  CEL giving a list of {template, count}: the pods that it runs at once. Absent: each pod template in its spec,
                  times the replicas beside it. An item has atLeast: true if it may come to take more, by an unknown amount.
                maxLength: 4096
                nullable: true
                type: string
              stop:
                description: "What stops its pods. Absent: its Site cannot be stopped while it runs."
                nullable: true
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations that are set while the Site is stopped, and removed on starting.
                    maxProperties: 16
                    type: object
                  delete:
                    description: "True: the object is deleted, and made again on starting."
                    type: boolean
                  done:
                    description: "CEL: it has stopped. Only for a kind whose pods the operator cannot trace through their owners."
                    maxLength: 4096
                    nullable: true
                    type: string
                  otherwise:
                    description: Other ways, for objects of which `when` is not true. The first that fits is taken.
                    items:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations that are set while the Site is stopped, and removed on starting.
                          maxProperties: 16
                          type: object
                        delete:
                          description: "True: the object is deleted, and made again on starting."
                          type: boolean
                        spec:
                          description: Fields of the spec that are set while the Site is stopped, and let go on starting.
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        when:
                          description: "CEL: this way is safe for the object. Absent: always."
                          maxLength: 4096
                          nullable: true
                          type: string
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                  resume:
                    description: Fields of the spec that are set on starting, for a kind that does not resume when the stopping ones only go.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: Fields of the spec that are set while the Site is stopped, and let go on starting.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  when:
                    description: "CEL: this way is safe for the object. Absent: always."
                    maxLength: 4096
                    nullable: true
                    type: string
                type: object
            type: object
          status:
            description: Whether the rule can be used.
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the rule.
                format: int64
                type: integer
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspKind
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspmemberships.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspMembership
    plural: gspmemberships
    singular: gspmembership
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The people whom a GspProject's own admins have added and removed. Its namespace has one, named default.
        properties:
          spec:
            description: These count together with the people that the GspProject names.
            properties:
              admins:
                description: They manage the members, and act for any of them.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              erase:
                description: Requests to delete files from the project's volume for good.
                items:
                  properties:
                    requestedAt:
                      description: It is not begun more than a day after this, so that an old request erases no new files.
                      format: date-time
                      maxLength: 64
                      type: string
                    user:
                      description: "The removed user whose home is emptied. Absent: the whole volume of a project that has ended."
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      type: string
                  required:
                  - requestedAt
                  type: object
                maxItems: 12000
                type: array
                x-kubernetes-list-type: atomic
              extraHours:
                description: Hours for single people, beyond the budget that a policy gives each owner.
                items:
                  properties:
                    gpuHours:
                      description: They are added to each budget that a policy gives this person.
                      maxLength: 64
                      minimum: 0.0
                      pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                      x-kubernetes-int-or-string: true
                    grantedAt:
                      description: They lapse when the budget is next renewed after this.
                      format: date-time
                      maxLength: 64
                      type: string
                    user:
                      description: Whose they are.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - gpuHours
                  - grantedAt
                  - user
                  type: object
                maxItems: 12000
                type: array
                x-kubernetes-list-type: atomic
              members:
                description: They make and run Sites of their own.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              removed:
                description: Users who have no role, and whose Sites are stopped. The GspProject's own admins cannot be removed here.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 12000
                type: array
                x-kubernetes-list-type: atomic
              viewers:
                description: They see the project's Sites, and change nothing.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              erased:
                description: The requests in spec.erase that have been carried out.
                items:
                  properties:
                    requestedAt:
                      description: It is not begun more than a day after this, so that an old request erases no new files.
                      format: date-time
                      maxLength: 64
                      type: string
                    user:
                      description: "The removed user whose home is emptied. Absent: the whole volume of a project that has ended."
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      type: string
                  required:
                  - requestedAt
                  type: object
                maxItems: 12000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen it.
                format: int64
                type: integer
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspMembership
        type: object
        x-kubernetes-validations:
        - message: the GspMembership must be named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspplatforms.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspPlatform
    plural: gspplatforms
    singular: gspplatform
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.modules
      name: Modules
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What this cluster offers to templates. Optional; there is one, named default.
        properties:
          spec:
            description: The platform's features and addresses. The operator calls no address but these, and those in OpenStack's catalog.
            properties:
              ceph:
                default: {}
                description: Storage in Ceph.
                properties:
                  bucketVolume:
                    description: |-
                      The spec of a bucket's PersistentVolume, as Jinja that sees `project_name` and `bucket`. The shorthand
                      `buckets` needs it.
                    maxLength: 16384
                    nullable: true
                    type: string
                  caBundle:
                    description: PEM certificates to trust for the gateway, in place of the system's.
                    maxLength: 65536
                    nullable: true
                    type: string
                  projectVolume:
                    description: |-
                      The spec of each project's PersistentVolume, as Jinja that sees `project_name`. The label `ceph_project`
                      needs it, or projectStorage.
                    maxLength: 16384
                    nullable: true
                    type: string
                  s3Endpoint:
                    description: The S3 gateway that the label `bucket_list` asks.
                    maxLength: 512
                    nullable: true
                    pattern: ^https?://[^/@?#\s]+/?$
                    type: string
                type: object
              gpu:
                default:
                  resource: nvidia.com/gpu
                  productLabel: nvidia.com/gpu.product
                  names: {}
                description: How nodes tell of their GPUs.
                properties:
                  names:
                    additionalProperties:
                      type: string
                    default: {}
                    description: The short name to show for each value of that label. Any other card shows as Unknown.
                    maxProperties: 256
                    type: object
                  productLabel:
                    default: nvidia.com/gpu.product
                    description: The node label that names the card.
                    maxLength: 317
                    minLength: 1
                    type: string
                  resource:
                    default: nvidia.com/gpu
                    description: The extended resource that counts GPUs.
                    maxLength: 317
                    minLength: 1
                    type: string
                type: object
              metrics:
                description: Where the use of GPUs is read, for idle stops and for the portal's charts.
                nullable: true
                properties:
                  caBundle:
                    description: PEM certificates to trust in place of the system's.
                    maxLength: 65536
                    nullable: true
                    type: string
                  gpuQuery:
                    description: "PromQL giving one series for each GPU in use, in percent, with the labels namespace and pod. Absent: DCGM's series."
                    maxLength: 4096
                    minLength: 1
                    nullable: true
                    type: string
                  prometheusUrl:
                    description: Prometheus' address, without /api/v1.
                    maxLength: 512
                    pattern: ^https?://[^/@?#\s]+(/[^?#\s]*)?$
                    type: string
                required:
                - prometheusUrl
                type: object
              modules:
                default:
                - IaaSVM
                - NativeResource
                description: The modules that packages may ask for in metadata.yaml.
                items:
                  enum:
                  - IaaSVM
                  - KubeShare
                  - NativeResource
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              network:
                description: Who else may connect to Sites' pods.
                nullable: true
                properties:
                  allowFrom:
                    default: []
                    description: Selectors of namespaces whose pods every Site admits, such as that of Prometheus.
                    items:
                      description: A label selector is a label query over a set of resources. The result of matchLabels and matchExpressions are ANDed. An empty label selector matches all objects. A null label selector matches no objects.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                          items:
                            description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              notices:
                description: Where people are told that their work has started, has ended or stops soon.
                nullable: true
                properties:
                  mail:
                    description: To each person.
                    nullable: true
                    properties:
                      caBundle:
                        description: PEM certificates to trust in place of the system's.
                        maxLength: 65536
                        nullable: true
                        type: string
                      domain:
                        description: "Makes an address of a user name that is none. Absent: such a person gets no mail."
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        type: string
                      from:
                        description: The sender's address.
                        maxLength: 320
                        minLength: 3
                        type: string
                      secretName:
                        description: "A Secret in the operator's namespace, with the keys username and password. Absent: no login."
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        type: string
                      server:
                        description: The SMTP server's host and port. Port 465 starts with TLS, and any other with STARTTLS.
                        maxLength: 260
                        pattern: ^[^/@\s]+:[0-9]{1,5}$
                        type: string
                    required:
                    - from
                    - server
                    type: object
                  webhook:
                    description: To one channel of Slack, Mattermost or Teams.
                    nullable: true
                    properties:
                      caBundle:
                        description: PEM certificates to trust in place of the system's.
                        maxLength: 65536
                        nullable: true
                        type: string
                      format:
                        default: Text
                        description: Text, for Slack and Mattermost, or Card, for Teams.
                        enum:
                        - Text
                        - Card
                        type: string
                      secretName:
                        description: A Secret in the operator's namespace, with the key url.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - secretName
                    type: object
                type: object
              openstack:
                description: The cloud that runs `vm` packages, and that some labels list from.
                nullable: true
                properties:
                  authUrl:
                    description: Keystone's address, with or without /v3.
                    maxLength: 512
                    pattern: ^https?://[^/@?#\s]+(/[^?#\s]*)?$
                    type: string
                  caBundle:
                    description: PEM certificates to trust for all of the cloud's services, in place of the system's.
                    maxLength: 65536
                    nullable: true
                    type: string
                  interface:
                    default: Public
                    description: "Which of each service's addresses in the catalog to call: Public or Internal."
                    enum:
                    - Public
                    - Internal
                    type: string
                  region:
                    description: The region. It may be left out where there is only one.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  zoneGPUs:
                    additionalProperties:
                      items:
                        pattern: ^[^(),]{1,64}$
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    default: {}
                    description: The GPU types in each availability zone, such as V100. OpenStack does not show them to a project.
                    maxProperties: 256
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - authUrl
                type: object
              portal:
                description: Where people reach the portal.
                nullable: true
                properties:
                  appsDomain:
                    description: The portal serves each exposed Site at one label under this domain, with the scheme and port of its own url.
                    maxLength: 189
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  url:
                    description: Its scheme, host and port. The command line sends a member's token there for what they may not read themselves.
                    maxLength: 512
                    pattern: ^https?://[^/@?#\s]+/?$
                    type: string
                required:
                - url
                type: object
              ports:
                default:
                  first: 50000
                  last: 60000
                  perProject: 500
                description: The ports that the label `ipvs` gives out.
                properties:
                  first:
                    default: 50000
                    description: The lowest port.
                    format: int32
                    maximum: 65535.0
                    minimum: 1.0
                    type: integer
                  last:
                    default: 60000
                    description: The highest port.
                    format: int32
                    maximum: 65535.0
                    minimum: 1.0
                    type: integer
                  perProject:
                    default: 500
                    description: How many ports one project may hold.
                    format: int32
                    maximum: 65535.0
                    minimum: 0.0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: first may not be above last
                  rule: self.first <= self.last
              projectStorage:
                description: Gives each project's volume from a StorageClass, in place of ceph.projectVolume. A project keeps the one it has.
                nullable: true
                properties:
                  accessMode:
                    default: ReadWriteMany
                    description: ReadWriteMany, or ReadWriteOnce in a cluster of one node.
                    enum:
                    - ReadWriteMany
                    - ReadWriteOnce
                    type: string
                  size:
                    description: Of each new project's claim, which holds its homes and its shared folder.
                    maxLength: 64
                    minimum: 0.0
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    description: A class whose volumes several nodes can mount at once, such as one of NFS.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - size
                - storageClassName
                type: object
              publicIPs:
                default: []
                description: The addresses that the label `public_ip` gives out.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 1024
                type: array
                x-kubernetes-list-type: set
              registries:
                default: []
                description: Where images are listed from. The first is the default.
                items:
                  properties:
                    authUrl:
                      description: The scheme, host and port of the registry's token service, if that is elsewhere.
                      maxLength: 512
                      nullable: true
                      pattern: ^https?://[^/@?#\s]+/?$
                      type: string
                    caBundle:
                      description: PEM certificates to trust in place of the system's.
                      maxLength: 65536
                      nullable: true
                      type: string
                    kind:
                      default: Harbor
                      description: Harbor, for its own API, or Oci, for the distribution API with its catalog.
                      enum:
                      - Harbor
                      - Oci
                      type: string
                    repositories:
                      description: The only repositories to offer, as in `ml/torch`. An Oci registry that has no catalog, or hides it, needs them.
                      items:
                        maxLength: 255
                        pattern: ^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*$
                        type: string
                      maxItems: 1000
                      type: array
                    url:
                      description: The registry's scheme, host and port.
                      maxLength: 512
                      pattern: ^https?://[^/@?#\s]+/?$
                      type: string
                  required:
                  - url
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: It is absent until a notice has been sent.
            nullable: true
            properties:
              conditions:
                default: []
                description: "MailDelivered and WebhookDelivered: how the last attempt went."
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        title: GspPlatform
        type: object
        x-kubernetes-validations:
        - message: the GspPlatform must be named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gsppolicies.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspPolicy
    plural: gsppolicies
    singular: gsppolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.sites
      name: Sites
      type: integer
    - jsonPath: .spec.dryRun
      name: Dry-Run
      type: boolean
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.unreadableSignals
      name: Unreadable
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Limits on what each person may run at once, for how long, and for how long it may be idle.
        properties:
          spec:
            description: Which Sites it covers, and its limits. Where several policies cover a Site, the strictest of each limit holds.
            properties:
              dryRun:
                default: false
                description: If true, statuses and events say what the policy would do, and it does nothing.
                type: boolean
              idle:
                description: A Site is stopped once all of its signals have stayed below their marks for a time.
                nullable: true
                properties:
                  after:
                    description: For how long, as in 1h.
                    maxLength: 19
                    minLength: 2
                    pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                    type: string
                  cpu:
                    default: 50m
                    description: The mark for the cores that all of a Site's pods use together.
                    maxLength: 64
                    minimum: 0.0
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  gpuPercent:
                    description: "The mark for the busiest of a Site's GPUs. Absent: GPU use is not looked at."
                    format: uint8
                    maximum: 100.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                required:
                - after
                type: object
              maxRunTime:
                description: A Site is stopped this long after one of its pods first ran, as in 8h or 1h30m.
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
              namespaceSelector:
                description: "The projects that it covers. Absent: all."
                nullable: true
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                    items:
                      description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              perOwner:
                description: What one owner may run at once in one project. Sites that have no owner share one allowance.
                nullable: true
                properties:
                  budget:
                    description: The GPU-hours that their Sites may spend.
                    nullable: true
                    properties:
                      from:
                        description: Hours count from this time, and until then there is no limit.
                        format: date-time
                        maxLength: 64
                        nullable: true
                        type: string
                      gpuHours:
                        description: Each GPU-hour counts at its pool's rate, and outside the pools as one.
                        maxLength: 64
                        minimum: 0.0
                        pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                        x-kubernetes-int-or-string: true
                      period:
                        description: "It is whole again each Week or Month: on Monday or on the first, at midnight UTC."
                        enum:
                        - Week
                        - Month
                        nullable: true
                        type: string
                    required:
                    - gpuHours
                    type: object
                    x-kubernetes-validations:
                    - message: give from, or the period Week or Month
                      rule: has(self.from) || has(self.period)
                  hard:
                    additionalProperties:
                      maxLength: 64
                      minimum: 0.0
                      pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                      x-kubernetes-int-or-string: true
                    description: How much their pods may ask for, by a ResourceQuota's names, such as requests.nvidia.com/gpu.
                    maxProperties: 64
                    type: object
                  sites:
                    description: How many Sites.
                    format: uint32
                    maximum: 1000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              templates:
                description: "The templates that it covers. Absent: all."
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 256
                minItems: 1
                nullable: true
                type: array
                x-kubernetes-list-type: set
            type: object
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the policy.
                format: int64
                type: integer
              sites:
                default: 0
                description: How many Sites it covers, running or not.
                format: uint32
                minimum: 0.0
                type: integer
              unreadableSignals:
                description: "The signals of idleness that cannot be read for some running Site: CPU, GPU or Portal. The Ready condition says why."
                items:
                  maxLength: 64
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gsppools.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspPool
    plural: gsppools
    singular: gsppool
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.capacity
      name: Capacity
      type: integer
    - jsonPath: .status.held
      name: Held
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One kind of GPU, shared between projects through one queue.
        properties:
          spec:
            description: Which GPUs these are, and how they are lent.
            properties:
              deviceClassName:
                description: For GPUs that pods claim through DRA, their DeviceClass.
                maxLength: 253
                minLength: 1
                nullable: true
                type: string
              halfLife:
                description: "Past use counts half after this time. Absent: 168h."
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                description: "The labels of its nodes. Absent: every node that has such GPUs."
                maxProperties: 32
                type: object
                x-kubernetes-map-type: atomic
              rate:
                description: "What one GPU-hour costs, in a budget's hours. Absent: 1."
                maxLength: 64
                minimum: 0.0
                nullable: true
                pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                x-kubernetes-int-or-string: true
              reclaimWithin:
                description: "A guarantee is honoured within this time. Absent: 1h."
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
              resource:
                description: The extended resource that counts its GPUs, such as nvidia.com/gpu.
                maxLength: 317
                nullable: true
                pattern: ^[a-z0-9][-.a-z0-9]*/[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$
                type: string
              startWithin:
                description: "The time that a Site has for starting, beside its time limit. Absent: 5m, or a quarter of reclaimWithin if that is less."
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
              warning:
                description: "How long before an interruption its Site is warned. Absent: 10m, or a quarter of reclaimWithin if that is less."
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
            type: object
            x-kubernetes-validations:
            - message: give either resource, such as nvidia.com/gpu, or deviceClassName
              rule: has(self.resource) != has(self.deviceClassName)
            - message: the warning must be shorter than reclaimWithin
              rule: "!has(self.warning) || duration(self.warning) < duration(has(self.reclaimWithin) ? self.reclaimWithin : '1h')"
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              capacity:
                default: 0
                description: The GPUs of its ready, schedulable nodes, less those of pods that it does not queue.
                format: int64
                type: integer
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              held:
                default: 0
                description: Those that Sites hold.
                format: int64
                type: integer
              nodes:
                additionalProperties:
                  format: int64
                  type: integer
                description: The capacity of each of its nodes, from which a form works out a start.
                maxProperties: 5000
                type: object
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the pool.
                format: int64
                type: integer
              projects:
                description: Each project that has a share of it, or holds or awaits some.
                items:
                  properties:
                    guaranteed:
                      default: 0
                      description: Its guarantee, which shrinks while the capacity is less than all guarantees together.
                      format: int64
                      type: integer
                    held:
                      default: 0
                      description: The GPUs that its Sites hold.
                      format: int64
                      type: integer
                    idle:
                      default: 0
                      description: How many of those that it holds have been idle for a quarter of an hour, where that is measured.
                      format: int64
                      type: integer
                    limit:
                      description: Its limit.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                    name:
                      default: ""
                      description: The project.
                      maxLength: 63
                      type: string
                    recentUse:
                      default: 0.0
                      description: Its GPU-hours as the order counts them, when this status last changed.
                      format: double
                      type: number
                    waiting:
                      default: 0
                      description: The GPUs that its waiting Sites ask for.
                      format: int64
                      type: integer
                    weight:
                      description: Its weight, unless that is 1.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              reservations:
                description: The present and the next periods of its reservations, the soonest first.
                items:
                  properties:
                    from:
                      description: When the period begins.
                      format: date-time
                      type: string
                    gpus:
                      description: Its GPUs.
                      format: int64
                      type: integer
                    lacking:
                      default: 0
                      description: How many of its GPUs cannot be had by then.
                      format: int64
                      type: integer
                    name:
                      description: The GspReservation.
                      maxLength: 253
                      type: string
                    project:
                      description: Its project.
                      maxLength: 63
                      type: string
                    releaseTime:
                      description: When what is unused goes back.
                      format: date-time
                      type: string
                    until:
                      description: When it ends.
                      format: date-time
                      type: string
                  required:
                  - from
                  - gpus
                  - name
                  - project
                  - releaseTime
                  - until
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              waiting:
                default: 0
                description: The GPUs that waiting Sites ask for.
                format: int64
                type: integer
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspPool
        type: object
        x-kubernetes-validations:
        - message: a GspPool's name is at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspprojects.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspProject
    plural: gspprojects
    singular: gspproject
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.displayName
      name: Title
      type: string
    - jsonPath: .status.people
      name: People
      type: integer
    - jsonPath: .spec.endsAt
      name: Ends
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "A lab or a course: a namespace of the same name, with its people, its quota and its storage."
        properties:
          spec:
            description: What the project has. Its name is that of its namespace.
            properties:
              admins:
                description: They manage the members, and act for any of them.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              budget:
                description: The GPU-hours that all its Sites may spend.
                nullable: true
                properties:
                  from:
                    description: Hours count from this time, and until then there is no limit.
                    format: date-time
                    maxLength: 64
                    nullable: true
                    type: string
                  gpuHours:
                    description: Each GPU-hour counts at its pool's rate, and outside the pools as one.
                    maxLength: 64
                    minimum: 0.0
                    pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                    x-kubernetes-int-or-string: true
                  period:
                    description: "It is whole again each Week or Month: on Monday or on the first, at midnight UTC."
                    enum:
                    - Week
                    - Month
                    nullable: true
                    type: string
                required:
                - gpuHours
                type: object
                x-kubernetes-validations:
                - message: give from, or the period Week or Month
                  rule: has(self.from) || has(self.period)
              datasets:
                description: Volumes that its Sites may read, and not change.
                items:
                  properties:
                    name:
                      description: The folder that it is seen as.
                      maxLength: 48
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    volume:
                      description: "Where it is, as in a PersistentVolume's spec: csi, nfs or another source, and any mountOptions or nodeAffinity."
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - volume
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              displayName:
                description: What the portal calls it.
                maxLength: 256
                nullable: true
                type: string
              endsAt:
                description: From this time its Sites are stopped, and none starts. Its data stays.
                format: date-time
                maxLength: 64
                nullable: true
                type: string
              labels:
                additionalProperties:
                  type: string
                description: Put on the namespace, for policies and templates to select.
                maxProperties: 64
                type: object
                x-kubernetes-map-type: atomic
              members:
                description: They make and run Sites of their own.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              podSecurity:
                description: "The Pod Security level that is enforced. Absent: baseline, or restricted if the namespace has that already."
                enum:
                - privileged
                - baseline
                - restricted
                nullable: true
                type: string
              pools:
                description: Its part of each GspPool. In any other it has no guarantee, no limit and the weight 1.
                items:
                  description: A project's part of one pool.
                  properties:
                    guaranteed:
                      default: 0
                      description: The GPUs that the project gets within the pool's reclaimWithin, whoever has borrowed them.
                      format: uint32
                      maximum: 1000000.0
                      minimum: 0.0
                      type: integer
                    limit:
                      description: "The most that it may hold at once. Absent: no limit."
                      format: uint32
                      maximum: 1000000.0
                      minimum: 0.0
                      nullable: true
                      type: integer
                    name:
                      description: The GspPool.
                      maxLength: 63
                      minLength: 1
                      type: string
                    weight:
                      description: "Beyond their guarantees, projects get GPUs in proportion to this. Absent: 1."
                      format: uint32
                      maximum: 1000000.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: guaranteed is more than limit
                    rule: "!has(self.limit) || !has(self.guaranteed) || self.guaranteed <= self.limit"
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quota:
                additionalProperties:
                  maxLength: 64
                  minimum: 0.0
                  pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                  x-kubernetes-int-or-string: true
                description: A ResourceQuota's hard limits, such as requests.nvidia.com/gpu.
                maxProperties: 64
                type: object
                x-kubernetes-map-type: atomic
              viewers:
                description: They see the project's Sites, and change nothing.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              admins:
                description: They manage the members, and act for any of them.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              members:
                description: They make and run Sites of their own.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the project.
                format: int64
                type: integer
              people:
                default: 0
                description: How many users have a role. The people in its groups cannot be counted.
                format: uint32
                minimum: 0.0
                type: integer
              podSecurity:
                description: The Pod Security level that the namespace enforces now.
                maxLength: 63
                nullable: true
                type: string
              used:
                additionalProperties:
                  maxLength: 64
                  minimum: 0.0
                  pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                  x-kubernetes-int-or-string: true
                description: How much of each limit in spec.quota is in use.
                maxProperties: 64
                type: object
              viewers:
                description: They see the project's Sites, and change nothing.
                properties:
                  groups:
                    description: The same for groups.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: By the names that the cluster knows them by, with any prefix.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 24000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              warnedAt:
                description: When the last warning of its end was due.
                format: date-time
                nullable: true
                type: string
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspProject
        type: object
        x-kubernetes-validations:
        - message: "a GspProject is named as its namespace is: up to 63 of a to z, digits and inner hyphens"
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - message: a namespace that starts with kube- is Kubernetes' own, and cannot be a project
          rule: "!self.metadata.name.startsWith('kube-')"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspqueues.gsp.io
spec:
  group: gsp.io
  names:
    kind: GspQueue
    plural: gspqueues
    singular: gspqueue
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.waiting
      name: Waiting
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The places and expected starts of a project's waiting Sites. Only the operator writes it, and it goes when none waits.
        properties:
          spec:
            description: The first of the Sites that wait, in their order.
            properties:
              places:
                default: []
                description: The first 500 of them.
                items:
                  properties:
                    causes:
                      default: []
                      description: Why it waits, as data for the portal's and gsp's own words.
                      items:
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    expectedStartTime:
                      description: "If nobody else comes, and each run is as long as its owner's usually are. Absent: there is no basis for a time."
                      format: date-time
                      nullable: true
                      type: string
                    pool:
                      description: The GspPool that it waits in.
                      maxLength: 63
                      nullable: true
                      type: string
                    position:
                      default: 0
                      description: "From 1: among all that wait in that pool, or else among its project's other Sites."
                      format: uint
                      minimum: 0.0
                      type: integer
                    site:
                      default: ""
                      description: The Site.
                      maxLength: 63
                      type: string
                    sooner:
                      description: Each change with which it would start now.
                      properties:
                        gpus:
                          description: This many GPUs.
                          format: int64
                          nullable: true
                          type: integer
                        interruptible:
                          description: Being interruptible.
                          type: boolean
                        timeLimit:
                          description: A time limit of this or less.
                          maxLength: 19
                          minLength: 2
                          nullable: true
                          pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                          type: string
                      type: object
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              recentUse:
                additionalProperties:
                  additionalProperties:
                    format: double
                    type: number
                  type: object
                description: "By pool, or by an empty name for quotas: the recent use of each owner of those Sites, from which a form works out a place."
                type: object
                x-kubernetes-map-type: atomic
              waiting:
                default: 0
                description: How many of the project's Sites wait.
                format: uint
                minimum: 0.0
                type: integer
            type: object
        required:
        - spec
        title: GspQueue
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspreservations.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspReservation
    plural: gspreservations
    singular: gspreservation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.project
      name: Project
      type: string
    - jsonPath: .spec.pool
      name: Pool
      type: string
    - jsonPath: .spec.gpus
      name: GPUs
      type: integer
    - jsonPath: .status.held
      name: Held
      type: integer
    - jsonPath: .status.from
      name: From
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: GPUs of a pool that are kept for one project, once or on a schedule.
        properties:
          spec:
            description: Whose GPUs they are, and when.
            properties:
              from:
                description: Nothing is reserved before this time.
                format: date-time
                maxLength: 64
                nullable: true
                type: string
              gpus:
                description: How many.
                format: uint32
                maximum: 1000000.0
                minimum: 1.0
                type: integer
              pool:
                description: The GspPool.
                maxLength: 63
                minLength: 1
                type: string
              project:
                description: The namespace whose Sites get them.
                maxLength: 63
                minLength: 1
                type: string
              releaseAfter:
                description: "What is unused this long into a period goes back to the pool. Absent: 30m."
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
              schedule:
                description: "Each period lasts from a start until the next stop. Absent: there is one period."
                nullable: true
                properties:
                  start:
                    description: "When the Site is started, as five fields of cron. Absent: it is never started for you."
                    maxLength: 256
                    nullable: true
                    type: string
                  stop:
                    description: When the Site is stopped, as five fields of cron.
                    maxLength: 256
                    nullable: true
                    type: string
                  timeZone:
                    description: "A name from the IANA database, such as Asia/Taipei. Absent: UTC."
                    maxLength: 64
                    nullable: true
                    type: string
                type: object
              until:
                description: Nor after this.
                format: date-time
                maxLength: 64
                nullable: true
                type: string
            required:
            - gpus
            - pool
            - project
            type: object
            x-kubernetes-validations:
            - message: give from and until, or a schedule with both start and stop
              rule: "has(self.schedule) ? has(self.schedule.start) && has(self.schedule.stop) : has(self.from) && has(self.until)"
            - message: until must come after from
              rule: "!has(self.from) || !has(self.until) || self.from < self.until"
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              from:
                description: When the present period began, or the next begins.
                format: date-time
                nullable: true
                type: string
              held:
                default: 0
                description: The GPUs that Sites hold on it now.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the reservation.
                format: int64
                type: integer
              until:
                description: When that ends.
                format: date-time
                nullable: true
                type: string
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspReservation
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gsptemplates.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspTemplate
    plural: gsptemplates
    singular: gsptemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.sites.total
      name: Sites
      type: integer
    - jsonPath: .status.sites.ready
      name: Ready-Sites
      type: integer
    - jsonPath: .status.sites.updated
      name: Updated
      type: integer
    - jsonPath: .status.sites.deferred
      name: Deferred
      type: integer
    - jsonPath: .status.sites.heldBack
      name: Held-Back
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A GSP package, published for projects to run as Sites.
        properties:
          spec:
            description: The package, and who may use it.
            properties:
              files:
                additionalProperties:
                  type: string
                description: |-
                  The package's files, verbatim, by path: metadata.yaml, site.yaml, usually forms.yaml, and any that those
                  include. At most 64 files and 1 MiB.
                type: object
                x-kubernetes-map-type: atomic
              namespaceSelector:
                description: "The projects that may use the template. Absent: all."
                nullable: true
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                    items:
                      description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              reachableFrom:
                description: |-
                  Which pods may connect to a Site's pods: Owner, Project or Cluster. Absent: Owner for a Site with an owner,
                  Project once that is shared, and any for a Site with no owner.
                enum:
                - Owner
                - Project
                - Cluster
                nullable: true
                type: string
              revisionHistoryLimit:
                default: 10
                description: How many earlier versions to keep, besides those that Sites use.
                format: int32
                maximum: 1000.0
                minimum: 0.0
                type: integer
              rollout:
                default:
                  strategy: Progressive
                  maxUnavailable: 25%
                description: How Sites that are not pinned move to a new version.
                properties:
                  maxUnavailable:
                    default: 25%
                    description: "The size of a batch: a number of Sites, or a percentage, rounded down but at least one."
                    maxLength: 4
                    maximum: 1000000.0
                    minimum: 1.0
                    nullable: true
                    pattern: ^([1-9][0-9]?|100)%$
                    x-kubernetes-int-or-string: true
                  minVersion:
                    description: No Site is made, started or moved to run an older version than this, pinned or not. Running Sites are left alone.
                    maxLength: 128
                    minLength: 1
                    nullable: true
                    type: string
                  restartOwnedSites:
                    description: |-
                      If true, a rollout also replaces the running pods of Sites that have an owner. Otherwise such a Site takes the
                      version when it is next started or restarted.
                    type: boolean
                  strategy:
                    default: Progressive
                    description: |-
                      Progressive moves Sites a batch at a time, while those that moved are Ready again. `OnRestart` moves a Site
                      only when it starts.
                    enum:
                    - Progressive
                    - OnRestart
                    type: string
                type: object
              serviceAccountName:
                description: Writes each Site's objects as this account of the Site's own namespace, and not with the operator's rights.
                maxLength: 253
                minLength: 1
                nullable: true
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              siteDefaults:
                description: What the form, the commands and the REST API write into a new Site, unless its maker says otherwise.
                nullable: true
                properties:
                  interruptible:
                    description: Whether a new Site is interruptible.
                    type: boolean
                  timeLimit:
                    description: A new Site's timeLimit, as in 4h.
                    maxLength: 19
                    minLength: 2
                    nullable: true
                    pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                    type: string
                type: object
            required:
            - files
            type: object
          status:
            description: What the operator made of the package.
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the template.
                format: int64
                type: integer
              rollout:
                description: Present while the rollout waits for a Site that has moved to be Ready again.
                nullable: true
                properties:
                  lastGoodVersion:
                    description: While a Site has failed on the newest version, the one that new Sites get instead.
                    maxLength: 128
                    nullable: true
                    type: string
                  message:
                    description: The message of its Ready condition.
                    maxLength: 32768
                    type: string
                  reason:
                    description: The reason of its Ready condition.
                    maxLength: 1024
                    type: string
                  waitingFor:
                    description: The Site, as namespace/name.
                    maxLength: 127
                    type: string
                required:
                - message
                - reason
                - waitingFor
                type: object
              sites:
                default:
                  total: 0
                  ready: 0
                  updated: 0
                  deferred: 0
                  heldBack: 0
                description: How many Sites run the template.
                properties:
                  deferred:
                    default: 0
                    description: Those that wait, as they should, for a start, a restart or the end of their work.
                    format: int32
                    type: integer
                  heldBack:
                    default: 0
                    description: Those that the last accepted version does not fit.
                    format: int32
                    type: integer
                  ready:
                    description: Those that are Ready.
                    format: int32
                    type: integer
                  total:
                    description: All of the template's Sites.
                    format: int32
                    type: integer
                  updated:
                    description: Those on the last accepted version.
                    format: int32
                    type: integer
                required:
                - ready
                - total
                - updated
                type: object
              version:
                description: The last accepted version. It keeps serving when an edit is refused.
                maxLength: 128
                nullable: true
                type: string
              warnings:
                description: What `gsp lint` warns of.
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: GspTemplate
        type: object
        x-kubernetes-validations:
        - message: a GspTemplate's name is at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gsptemplaterevisions.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: GspTemplateRevision
    plural: gsptemplaterevisions
    singular: gsptemplaterevision
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template
      name: Template
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One accepted version of a GspTemplate. The operator writes it, and keeps it while any Site uses it.
        properties:
          spec:
            description: The package as it was accepted. It cannot be changed.
            properties:
              files:
                additionalProperties:
                  type: string
                description: The package's files, by path.
                maxProperties: 64
                type: object
                x-kubernetes-map-type: atomic
              template:
                description: The name of the GspTemplate.
                maxLength: 253
                minLength: 1
                type: string
              version:
                description: The version in the package's metadata.yaml.
                maxLength: 128
                minLength: 1
                type: string
            required:
            - files
            - template
            - version
            type: object
            x-kubernetes-validations:
            - message: a revision cannot be changed
              rule: self == oldSelf
        required:
        - spec
        title: GspTemplateRevision
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gspusages.gsp.io
spec:
  group: gsp.io
  names:
    kind: GspUsage
    plural: gspusages
    singular: gspusage
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.project
      name: Project
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One page of the record behind gsp usage. Only the operator writes it.
        properties:
          spec:
            description: A project, and some of the spans of time in which its Sites held resources.
            properties:
              project:
                description: The namespace, which may since have gone.
                maxLength: 63
                minLength: 1
                type: string
              spans:
                description: Where two spans of one Site overlap, in any pages, the later one ends the earlier.
                items:
                  properties:
                    flavor:
                      description: Its flavor, or several joined with +.
                      maxLength: 1024
                      nullable: true
                      type: string
                    from:
                      description: When the span began.
                      format: date-time
                      type: string
                    holds:
                      description: What the Site held throughout.
                      properties:
                        cpu:
                          description: Cores.
                          maxLength: 64
                          type: string
                        gpu:
                          description: GPUs, shared ones and slices included.
                          maxLength: 64
                          type: string
                        gpuResources:
                          additionalProperties:
                            type: string
                          description: Those of the GPUs that another resource than the platform's counts, by its name.
                          type: object
                        memory:
                          description: Memory.
                          maxLength: 64
                          type: string
                      required:
                      - cpu
                      - gpu
                      - memory
                      type: object
                    owner:
                      description: Its owner's username. Absent if it had none.
                      maxLength: 256
                      nullable: true
                      type: string
                    pools:
                      additionalProperties:
                        maxLength: 64
                        minimum: 0.0
                        pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                        x-kubernetes-int-or-string: true
                      description: How many of its GPUs were of each GspPool.
                      maxProperties: 64
                      type: object
                    rates:
                      additionalProperties:
                        maxLength: 64
                        minimum: 0.0
                        pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                        x-kubernetes-int-or-string: true
                      description: The rate that each of those pools had, unless it was 1.
                      maxProperties: 64
                      type: object
                    site:
                      description: The Site's name.
                      maxLength: 63
                      type: string
                    template:
                      description: Its template.
                      maxLength: 253
                      type: string
                    unknown:
                      description: True if no operator was watching, so that the Site may have held that for any part of the span.
                      type: boolean
                    until:
                      description: When it ended. Absent while it lasts.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - from
                  - holds
                  - site
                  - template
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
            required:
            - project
            - spans
            type: object
        required:
        - spec
        title: GspUsage
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.gsp.io
spec:
  group: gsp.io
  names:
    categories:
    - gsp
    kind: Site
    plural: sites
    singular: site
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.templateRef.name
      name: Template
      type: string
    - jsonPath: .status.templateVersion
      name: Version
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One running instance of a GspTemplate in a project.
        properties:
          spec:
            description: The template to run, and the values of its form.
            properties:
              interruptible:
                description: If true, it may use GPUs that others will need. It is then warned, stopped and queued again when they do.
                type: boolean
              owner:
                description: Whose Site this is. Only they may change or delete it, and it may use what is theirs. It cannot be changed.
                nullable: true
                properties:
                  id:
                    description: The user's id, which the label `userid` gives.
                    maxLength: 256
                    minLength: 1
                    nullable: true
                    type: string
                  username:
                    description: The name that the API server knows the user by, which the label `gpfs_user` gives.
                    maxLength: 256
                    minLength: 1
                    type: string
                required:
                - username
                type: object
              parameters:
                description: The values of the template's form, by name. At most 128 KiB.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              parametersFrom:
                description: Values kept in the project's Secrets. They are hidden, and a changed one is rendered in.
                items:
                  properties:
                    name:
                      description: The parameter's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    secretKeyRef:
                      description: Where its value is.
                      properties:
                        key:
                          description: The key in its data.
                          maxLength: 253
                          minLength: 1
                          type: string
                        name:
                          description: A Secret in the Site's namespace.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - key
                      - name
                      type: object
                  required:
                  - name
                  - secretKeyRef
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              paused:
                default: false
                description: While true, the operator leaves the Site's objects alone, unless a limit or the queue stops it.
                type: boolean
              priority:
                description: "Low, Normal or High: its order among its project's waiting Sites. High needs the verb act-as."
                enum:
                - Low
                - Normal
                - High
                nullable: true
                type: string
              schedule:
                description: Starts and stops the Site at set times.
                nullable: true
                properties:
                  start:
                    description: "When the Site is started, as five fields of cron. Absent: it is never started for you."
                    maxLength: 256
                    nullable: true
                    type: string
                  stop:
                    description: When the Site is stopped, as five fields of cron.
                    maxLength: 256
                    nullable: true
                    type: string
                  timeZone:
                    description: "A name from the IANA database, such as Asia/Taipei. Absent: UTC."
                    maxLength: 64
                    nullable: true
                    type: string
                type: object
              share:
                description: "Who may open it through the portal, beside project admins: Owner, the default, or Project. With no owner, the project may."
                enum:
                - Owner
                - Project
                nullable: true
                type: string
              state:
                default: Running
                description: "Running, or Stopped: no pods, or a suspended stack, with data and ports kept."
                enum:
                - Running
                - Stopped
                type: string
              stopAt:
                description: The Site counts as Stopped from this time on.
                format: date-time
                maxLength: 64
                nullable: true
                type: string
              templateRef:
                description: The template that this Site runs.
                properties:
                  name:
                    description: The name of a GspTemplate. It cannot be changed.
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: a Site's template cannot be changed; make a new Site
                      rule: self == oldSelf
                  version:
                    description: Pins the Site to this version. Without it the Site follows the template.
                    maxLength: 128
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - name
                type: object
              timeLimit:
                description: It is stopped this long after one of its pods first ran, as in 4h or 1h30m. With a limit it may start sooner.
                maxLength: 19
                minLength: 2
                nullable: true
                pattern: ^([1-9][0-9]{0,4}h)?([1-9][0-9]{0,4}m)?([1-9][0-9]{0,5}s)?$
                type: string
            required:
            - templateRef
            type: object
            x-kubernetes-validations:
            - message: a Site's owner cannot be changed; make a new Site
              rule: "has(self.owner) ? has(oldSelf.owner) && self.owner == oldSelf.owner : !has(oldSelf.owner)"
          status:
            description: What the operator last saw and did.
            nullable: true
            properties:
              admittedFor:
                additionalProperties:
                  maxLength: 64
                  minimum: 0.0
                  pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                  x-kubernetes-int-or-string: true
                description: What counts against its owner's allowance, while a GspPolicy gives them one.
                nullable: true
                type: object
                x-kubernetes-map-type: atomic
              availableVersion:
                description: A version that the Site has yet to take, because it waits for a restart or for its running work.
                maxLength: 128
                nullable: true
                type: string
              causes:
                description: The lines of the Ready condition as data, for the portal's and gsp's own words. Programs should read the conditions.
                items:
                  type: object
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              clocks:
                description: The operator's own notes, from which it works these times out.
                properties:
                  awaitsPod:
                    description: True from when it is admitted until one of its pods first runs. Its run time does not count meanwhile.
                    type: boolean
                  dryRunLimit:
                    description: The same among policies that are dry runs.
                    nullable: true
                    properties:
                      deadline:
                        description: When the run ends.
                        format: date-time
                        type: string
                      policy:
                        description: The GspPolicy with the shortest maxRunTime. Absent if the Site's own timeLimit is shorter.
                        maxLength: 253
                        nullable: true
                        type: string
                      seconds:
                        description: That time.
                        format: int64
                        type: integer
                      since:
                        description: When a limit first covered this run.
                        format: date-time
                        type: string
                    required:
                    - deadline
                    - seconds
                    - since
                    type: object
                  hold:
                    description: What keeps it stopped until a start, whatever its spec says.
                    nullable: true
                    properties:
                      by:
                        description: Any cause but StopAt.
                        enum:
                        - Request
                        - StopAt
                        - Schedule
                        - MaxRunTime
                        - Idle
                        - ProjectEnd
                        - OwnerRemoved
                        - TimeLimit
                        - Interruption
                        - Reservation
                        - Budget
                        type: string
                      policy:
                        description: The GspPolicy, for MaxRunTime and Idle.
                        maxLength: 253
                        nullable: true
                        type: string
                    required:
                    - by
                    type: object
                  requeuedFrom:
                    description: While it is being interrupted, the time from which its next wait counts.
                    format: date-time
                    nullable: true
                    type: string
                  runLimit:
                    description: The limit on this run.
                    nullable: true
                    properties:
                      deadline:
                        description: When the run ends.
                        format: date-time
                        type: string
                      policy:
                        description: The GspPolicy with the shortest maxRunTime. Absent if the Site's own timeLimit is shorter.
                        maxLength: 253
                        nullable: true
                        type: string
                      seconds:
                        description: That time.
                        format: int64
                        type: integer
                      since:
                        description: When a limit first covered this run.
                        format: date-time
                        type: string
                    required:
                    - deadline
                    - seconds
                    - since
                    type: object
                  saved:
                    description: A digest of the copy that a backup takes along, of these notes and of the work that has ended.
                    maxLength: 64
                    nullable: true
                    type: string
                  schedule:
                    description: How far its schedule has been followed.
                    nullable: true
                    properties:
                      digest:
                        description: Of the schedule, so that a changed one is noticed.
                        maxLength: 64
                        type: string
                      until:
                        description: Its starts and stops up to this time have been acted on.
                        format: date-time
                        type: string
                    required:
                    - digest
                    - until
                    type: object
                  startRequestedAt:
                    description: The last time in the annotation gsp.io/start-requested-at that has been acted on.
                    maxLength: 64
                    nullable: true
                    type: string
                  stopRequestedAt:
                    description: The same for gsp.io/stop-requested-at.
                    maxLength: 64
                    nullable: true
                    type: string
                  terms:
                    description: What the queue has admitted this run on.
                    nullable: true
                    properties:
                      admittedAt:
                        description: When it was admitted.
                        format: date-time
                        type: string
                      borrows:
                        description: Whether it took its project past its guarantee.
                        type: boolean
                      cannotStop:
                        description: True if one of its kinds has no way to be stopped. Then it has no end.
                        type: boolean
                      end:
                        description: When its pods will have gone. Other Sites are planned by this.
                        format: date-time
                        nullable: true
                        type: string
                      extensionRefused:
                        description: True while a later end has been asked for, and cannot be given.
                        type: boolean
                      graceSeconds:
                        default: 0
                        description: Its pods' longest grace period.
                        format: int64
                        type: integer
                      interruptAt:
                        description: When it is interrupted.
                        format: date-time
                        nullable: true
                        type: string
                      interruptible:
                        description: Whether it had agreed to be interrupted.
                        type: boolean
                      nodes:
                        description: The nodes on which its pods were found to fit. They prefer those.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      passed:
                        description: Since when each Site had waited that it has passed by being interruptible.
                        items:
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      pool:
                        description: What it has of a pool.
                        nullable: true
                        properties:
                          gpus:
                            description: How many of its GPUs.
                            format: int64
                            type: integer
                          name:
                            description: The GspPool.
                            maxLength: 63
                            type: string
                          pods:
                            description: In how many pods.
                            format: int64
                            type: integer
                        required:
                        - gpus
                        - name
                        - pods
                        type: object
                      prepaid:
                        description: Whether the hours of its whole run are set aside in its budgets.
                        type: boolean
                      queuedAt:
                        description: When it had begun to wait. It has that place again after an interruption.
                        format: date-time
                        type: string
                      reservedUntil:
                        description: The end of the reservation that it was admitted on.
                        format: date-time
                        nullable: true
                        type: string
                      startBy:
                        description: Until a pod of it has run, when its time for starting ends.
                        format: date-time
                        nullable: true
                        type: string
                      stop:
                        description: A stop that the queue has decided on, after which it does not start again by itself.
                        nullable: true
                        properties:
                          at:
                            description: When.
                            format: date-time
                            type: string
                          by:
                            description: Budget or Reservation.
                            enum:
                            - Request
                            - StopAt
                            - Schedule
                            - MaxRunTime
                            - Idle
                            - ProjectEnd
                            - OwnerRemoved
                            - TimeLimit
                            - Interruption
                            - Reservation
                            - Budget
                            type: string
                        required:
                        - at
                        - by
                        type: object
                    required:
                    - admittedAt
                    - queuedAt
                    type: object
                  warnedOf:
                    description: The stop that an event has warned of.
                    format: date-time
                    nullable: true
                    type: string
                  wokenAt:
                    description: When it was last started or kept awake. Its wait in the queue and its idle clock start no earlier.
                    format: date-time
                    nullable: true
                    type: string
                  wokenBySchedule:
                    description: True if that was the doing of its schedule or of the queue, which do not retry failed work.
                    type: boolean
                type: object
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause and its cure, for people. One line for each fault.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that this was judged from.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      maxLength: 1024
                      type: string
                    status:
                      description: True or False.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 316
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              entrances:
                description: Where its owner may run commands, and which ports they may forward.
                items:
                  description: An object within a known namespace. The version is no part of its identity.
                  properties:
                    apiVersion:
                      description: The object's API group and version.
                      maxLength: 317
                      type: string
                    forward:
                      description: For a Service, the port that its annotation gsp.io/forward names.
                      maxLength: 63
                      nullable: true
                      type: string
                    kind:
                      description: The object's kind.
                      maxLength: 63
                      type: string
                    name:
                      description: The object's name, in the Site's namespace.
                      maxLength: 253
                      type: string
                    shell:
                      description: For a workload, the container that its annotation gsp.io/shell names.
                      maxLength: 63
                      nullable: true
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              estimate:
                description: What the Site takes from its project's quota.
                nullable: true
                properties:
                  cpu:
                    description: Cores.
                    maxLength: 64
                    type: string
                  gpu:
                    description: GPUs, shared ones and slices included.
                    maxLength: 64
                    type: string
                  gpuResources:
                    additionalProperties:
                      type: string
                    description: Those of the GPUs that another resource than the platform's counts, by its name.
                    type: object
                  memory:
                    description: Memory.
                    maxLength: 64
                    type: string
                required:
                - cpu
                - gpu
                - memory
                type: object
              exposed:
                description: What people open through the portal, and where.
                nullable: true
                properties:
                  authorization:
                    description: What the portal sends as the header Authorization.
                    nullable: true
                    properties:
                      key:
                        description: The key in its data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: A Secret in the Site's namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  cookie:
                    description: What the portal sends as a cookie.
                    nullable: true
                    properties:
                      key:
                        description: The key in its data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: A Secret in the Site's namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  label:
                    description: The first label of its host name.
                    maxLength: 63
                    type: string
                  port:
                    description: The name of its port.
                    maxLength: 63
                    type: string
                  service:
                    description: The Service that has the annotation gsp.io/expose.
                    maxLength: 253
                    type: string
                  url:
                    description: Where people open it. Absent while the platform has no portal.appsDomain.
                    maxLength: 1024
                    nullable: true
                    type: string
                required:
                - label
                - port
                - service
                type: object
              exposesProjectVolume:
                description: True if one of its values chooses a folder of the project's volume. A new or starting Site may not do that.
                type: boolean
              failedVersion:
                description: The version that broke the Site in a rollout. That stays halted even if the Site is stopped.
                maxLength: 128
                nullable: true
                type: string
              heldBack:
                description: A newer version that the Site has not moved to, because it does not fit.
                nullable: true
                properties:
                  message:
                    description: What is wrong.
                    maxLength: 32768
                    type: string
                  reason:
                    description: The reason that the Site's Ready condition would have on it.
                    maxLength: 1024
                    type: string
                  version:
                    description: The version that does not fit.
                    maxLength: 128
                    type: string
                required:
                - message
                - reason
                - version
                type: object
              holdsHiddenValues:
                description: True while the Site's objects may hold a hidden value, so that events do not show their old text.
                type: boolean
              idleGpus:
                description: How many of its GPUs have been under 5 % busy for a quarter of an hour, where that is measured.
                format: int64
                nullable: true
                type: integer
              lastIncident:
                description: The last time that a container failed or a pod was evicted, since the Site was last started or changed.
                nullable: true
                properties:
                  at:
                    description: When it happened.
                    format: date-time
                    type: string
                  cause:
                    description: |-
                      `Exited`, `OutOfMemory` or `Evicted`, by the pod's own doing. `NodePressure`, `Drained`, `Preempted`, `NodeLost`
                      or `PodRemoved`, by the cluster's.
                    enum:
                    - Exited
                    - OutOfMemory
                    - Evicted
                    - PodRemoved
                    - NodePressure
                    - NodeLost
                    - Preempted
                    - Drained
                    type: string
                  container:
                    description: The container whose log is saved.
                    maxLength: 63
                    type: string
                  count:
                    description: How many times in a row this has been the cause.
                    format: int32
                    type: integer
                  exitCode:
                    description: What that container ended with, if it ended by itself.
                    format: int64
                    nullable: true
                    type: integer
                  pod:
                    description: The pod. Empty if no operator saw it go.
                    maxLength: 253
                    type: string
                required:
                - at
                - cause
                - container
                - count
                - pod
                type: object
              movedAtGeneration:
                description: Set from a rollout's move until the Site is Ready again or its spec changes. The rollout waits meanwhile.
                format: int64
                nullable: true
                type: integer
              nextStartTime:
                description: When its schedule starts it again.
                format: date-time
                nullable: true
                type: string
              nextStopBy:
                description: "What stops it then: StopAt, Schedule, MaxRunTime, Idle, ProjectEnd, TimeLimit, Interruption, Reservation or Budget."
                enum:
                - Request
                - StopAt
                - Schedule
                - MaxRunTime
                - Idle
                - ProjectEnd
                - OwnerRemoved
                - TimeLimit
                - Interruption
                - Reservation
                - Budget
                nullable: true
                type: string
              nextStopTime:
                description: The earliest known stop.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the Site.
                format: int64
                type: integer
              outputs:
                description: The template's outputs, without any that holds a hidden value.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              parameters:
                description: The values that were last applied, as resolved, without the hidden ones.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              phase:
                description: The state in one word, for display. Programs should read the conditions.
                enum:
                - Queueing
                - Initializing
                - Ready
                - Running
                - Updating
                - Completed
                - Stopped
                - Error
                - Deleting
                nullable: true
                type: string
              queued:
                description: Its place in the queue, while it waits for room.
                nullable: true
                properties:
                  pool:
                    description: What it asks of a pool.
                    nullable: true
                    properties:
                      gpus:
                        description: How many of its GPUs.
                        format: int64
                        type: integer
                      name:
                        description: The GspPool.
                        maxLength: 63
                        type: string
                      pods:
                        description: In how many pods.
                        format: int64
                        type: integer
                    required:
                    - gpus
                    - name
                    - pods
                    type: object
                  since:
                    description: When it began to wait.
                    format: date-time
                    type: string
                  wants:
                    additionalProperties:
                      maxLength: 64
                      minimum: 0.0
                      pattern: ^[0-9]+(\.[0-9]+)?(m|k|Ki|[MGTPE]i?)?$
                      x-kubernetes-int-or-string: true
                    description: The most that it asks to take. Asking for more than this sends it to the back.
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - since
                - wants
                type: object
              reachableFrom:
                description: The template's reachableFrom, which still holds if the template is deleted.
                enum:
                - Owner
                - Project
                - Cluster
                nullable: true
                type: string
              resources:
                description: The Site's objects, in the order in which they are applied.
                items:
                  description: An object of the Site.
                  properties:
                    apiVersion:
                      description: The object's API group and version.
                      maxLength: 317
                      type: string
                    asked:
                      description: For work, a digest of the version and the values that asked for it. No other change runs it again.
                      maxLength: 64
                      nullable: true
                      type: string
                    cause:
                      description: Why it is not healthy, as the Ready condition says.
                      maxLength: 1024
                      nullable: true
                      type: string
                    changedAt:
                      description: For a custom kind that serves, when it was changed or restarted, until its pods have shown how that went.
                      format: date-time
                      nullable: true
                      type: string
                    fields:
                      description: A digest of which fields the operator holds, to notice edits without asking the API server.
                      maxLength: 64
                      nullable: true
                      type: string
                    first:
                      description: True for the first object that the template wrote, which the `list` columns of its form describe.
                      type: boolean
                    health:
                      description: Healthy, Progressing, Pending (a claim not yet bound, or a load balancer with no address), Completed, Unhealthy or Missing.
                      enum:
                      - Healthy
                      - Progressing
                      - Pending
                      - Completed
                      - Unhealthy
                      - Missing
                      type: string
                    interrupted:
                      description: For work, true if the cluster has taken a pod from this run. If the run then fails, it is run again.
                      type: boolean
                    kind:
                      description: The object's kind.
                      maxLength: 63
                      type: string
                    name:
                      description: The object's name, in the Site's namespace.
                      maxLength: 253
                      type: string
                    progress:
                      description: For a StatefulSet or DaemonSet that is not healthy, when it last made progress.
                      nullable: true
                      properties:
                        counts:
                          description: Its generation, and how many of its pods were ready and updated.
                          maxLength: 64
                          type: string
                        since:
                          description: When those last changed.
                          format: date-time
                          type: string
                      required:
                      - counts
                      - since
                      type: object
                    revision:
                      description: For a Secret that a workload uses, how many contents it has had.
                      format: int32
                      nullable: true
                      type: integer
                    uid:
                      description: The object's UID. Absent until it has been made.
                      maxLength: 128
                      nullable: true
                      type: string
                    work:
                      description: For work that runs to an end, such as a Job, a digest of what it ran, so that finished work is not run again.
                      maxLength: 64
                      nullable: true
                      type: string
                  required:
                  - apiVersion
                  - health
                  - kind
                  - name
                  type: object
                maxItems: 5000
                type: array
                x-kubernetes-list-type: atomic
              restartedAt:
                description: The last time in the annotation gsp.io/restart-requested-at that has been acted on.
                maxLength: 64
                nullable: true
                type: string
              revealable:
                description: The hidden parameters that its owner may ask to see.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              serviceAccountName:
                description: The account that the Site's objects are written as.
                maxLength: 253
                nullable: true
                type: string
              siteId:
                description: For a restored Site, the UID that it first had, which its template still sees as `site_id`.
                maxLength: 128
                nullable: true
                type: string
              stack:
                description: For a package for OpenStack, its Heat stack, from when one may exist.
                nullable: true
                properties:
                  changeFailed:
                    description: True if its last create or update failed. Suspending and resuming it would hide that.
                    type: boolean
                  id:
                    description: The stack's id. Absent until it has been made.
                    maxLength: 255
                    nullable: true
                    type: string
                  name:
                    description: The stack's name.
                    maxLength: 255
                    type: string
                  projectId:
                    description: The OpenStack project that holds it. Credentials for another are refused.
                    maxLength: 255
                    nullable: true
                    type: string
                  readyWith:
                    description: The choices that it was last Ready with. The Site may go back to them, even if they are no longer offered.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  region:
                    description: The region that holds it.
                    maxLength: 255
                    nullable: true
                    type: string
                  requestedAt:
                    description: When Heat was asked to make it, until its answer is known.
                    format: date-time
                    nullable: true
                    type: string
                  reserved:
                    description: The part of that which Heat is still making, and the cloud may not count yet.
                    nullable: true
                    properties:
                      cores:
                        default: 0
                        description: Cores.
                        format: int64
                        type: integer
                      floatingIPs:
                        default: 0
                        description: Floating IPs.
                        format: int64
                        type: integer
                      instances:
                        default: 0
                        description: Servers.
                        format: int64
                        type: integer
                      memoryMiB:
                        default: 0
                        description: Memory.
                        format: int64
                        type: integer
                      resourceClasses:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: What its flavors ask of Placement, by resource class, such as VGPU.
                        type: object
                    type: object
                  resources:
                    description: Its resources, and those of the stacks within it. The first 500 are listed.
                    items:
                      properties:
                        health:
                          description: Healthy, Progressing, Unhealthy or Missing.
                          enum:
                          - Healthy
                          - Progressing
                          - Pending
                          - Completed
                          - Unhealthy
                          - Missing
                          type: string
                        name:
                          description: Its name in the template, after those of the groups that hold it.
                          maxLength: 4096
                          type: string
                        type:
                          description: Its type, such as `OS::Nova::Server`.
                          maxLength: 4096
                          type: string
                      required:
                      - health
                      - name
                      - type
                      type: object
                    maxItems: 500
                    type: array
                    x-kubernetes-list-type: atomic
                  serversSuspended:
                    description: True while its servers are suspended one by one, because Heat cannot suspend a stack with a failed resource.
                    type: boolean
                  state:
                    description: Heat's own word, such as `CREATE_COMPLETE`. Absent while the cloud cannot be asked.
                    maxLength: 255
                    nullable: true
                    type: string
                  takes:
                    description: What it takes of the project's OpenStack limits.
                    nullable: true
                    properties:
                      cores:
                        default: 0
                        description: Cores.
                        format: int64
                        type: integer
                      floatingIPs:
                        default: 0
                        description: Floating IPs.
                        format: int64
                        type: integer
                      instances:
                        default: 0
                        description: Servers.
                        format: int64
                        type: integer
                      memoryMiB:
                        default: 0
                        description: Memory.
                        format: int64
                        type: integer
                      resourceClasses:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: What its flavors ask of Placement, by resource class, such as VGPU.
                        type: object
                    type: object
                required:
                - name
                type: object
              startTime:
                description: When it was admitted to run. Absent while it is stopped or queued to start, and once its work has ended.
                format: date-time
                nullable: true
                type: string
              stopped:
                description: True from when the Site is stopped until it has been started.
                type: boolean
              stoppedBy:
                description: "What has stopped it: Request, OwnerRemoved, or one of the causes in nextStopBy."
                enum:
                - Request
                - StopAt
                - Schedule
                - MaxRunTime
                - Idle
                - ProjectEnd
                - OwnerRemoved
                - TimeLimit
                - Interruption
                - Reservation
                - Budget
                nullable: true
                type: string
              templateVersion:
                description: The version of the template that was last applied.
                maxLength: 128
                nullable: true
                type: string
              uses:
                description: The Sites of its project whose outputs it runs on.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
        title: Site
        type: object
        x-kubernetes-validations:
        - message: a Site's name is at most 63 lower-case letters, digits and hyphens, and starts with a letter
          rule: self.metadata.name.size() <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
