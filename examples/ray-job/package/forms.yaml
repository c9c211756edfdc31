create:
  - label: "${lang.basicInfo}"
    components:
      - key: script
        type: text
        label: Script
        description: Its path in the project's shared folder, as in train.py.
        # A shell runs it, so it may hold nothing that a shell reads.
        format: "/^\\w[\\w./-]*\\.py$/"
      - key: image
        type: select
        label: "${lang.image}"
        default: rayproject/ray:2.52.0-gpu
        options: [rayproject/ray:2.52.0-gpu, rayproject/ray:2.52.0]
      - key: project_volume
        options: {type: ceph_project}
  - label: "${lang.resources}"
    components:
      - key: flavor
        type: select
        label: "${lang.flavor}"
        options: {type: public_flavor}
      - key: workers
        type: number
        label: Workers
        format: "/^\\d+$/"
        default: 2
        min: 1
        max: 32
