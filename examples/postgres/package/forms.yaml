create:
  - label: "${lang.basicInfo}"
    components:
      - key: database
        type: text
        label: Database
        description: Lower-case letters, digits and underscores, not starting with a digit.
        format: "/^[a-z_][a-z0-9_]{0,62}$/"
        default: app
        # PostgreSQL reads this and the password only when it first fills its volume.
        immutable: true
      - key: password
        # It has no box, since PostgreSQL would ignore a later change.
        reveal: true
        options: {type: generated_secret}
      - key: login
        type: select
        label: Secret with the key `password`
        description: Without one a password is generated, and the Site's page shows it to you.
        required: false
        immutable: true
        options:
          type: native_resource
          description:
            - allowed_values: [Secret]
  - label: Size
    components:
      - key: storage_gib
        type: number
        label: Storage in GiB
        default: 10
        min: 1
        max: 500
        integer: true
      - key: max_connections
        type: number
        label: Connections
        default: 100
        min: 10
        max: 1000
        integer: true

list:
  - key: name
    type: String
    label: "${lang.name}"
    {% if raw is mapping %}
    value: "{{ raw.metadata.name }}"
    {% endif %}
  - key: ready
    type: String
    label: Ready
    {% if raw is mapping %}
    value: "{{ raw.status.readyReplicas | default(0) }}/{{ raw.spec.replicas }}"
    {% endif %}
