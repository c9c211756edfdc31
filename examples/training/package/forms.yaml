create:
  - label: "${lang.basicInfo}"
    components:
      - key: script
        type: text
        label: "${lang.script}"
        description: Its path in the project's shared folder, as in train.py.
        format: "/^\\w[\\w./-]*\\.py$/"
      - key: image
        type: select
        label: "${lang.image}"
        default: pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime
        options: [pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime, pytorch/pytorch:2.4.1-cuda12.1-cudnn9-runtime]
      - key: project_volume
        options: {type: ceph_project}
      - key: username
        options: {type: gpfs_user}
        # So that a Site with no owner runs too, with no home.
        default: ""
  - label: "${lang.resources}"
    components:
      - key: flavor
        type: select
        label: "${lang.flavor}"
        options: {type: public_flavor}
      - key: workers
        type: number
        label: "${lang.workers}"
        format: "/^\\d+$/"
        default: 2
        min: 1
        max: 32

list:
  - key: done
    type: String
    label: "${lang.workers}"
    {% if raw is mapping %}
    value: "{{ raw.status.succeeded | default(0) }}/{{ raw.spec.completions }}"
    {% endif %}
