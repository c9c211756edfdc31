parameter_groups:
  - label: "${lang.basicInfo}"
    parameters: [flavor, image]
  - label: "${lang.advanced}"
    parameters: [password, env]

create_site:
  - parameter: flavor
    label: "${lang.flavor}"
  - parameter: image
    label: "${lang.image}"
  - parameter: password
    label: "${lang.password}"
    description: You need none to open the notebook from here. If you leave it empty one is generated.
    format: password
  - parameter: env
    label: "${lang.env}"
    required: false
