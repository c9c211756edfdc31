parameter_groups:
  - label: "${lang.basicInfo}"
    parameters: [flavor]
  - label: "${lang.advanced}"
    parameters: [env]

create_site:
  - parameter: flavor
    label: "${lang.flavor}"
  - parameter: env
    label: "${lang.env}"
    required: false
