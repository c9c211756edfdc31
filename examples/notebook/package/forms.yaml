parameter_groups:
  - label: "${lang.basicInfo}"
    parameters: [flavor, image, password]
  - label: "${lang.advanced}"
    parameters: [env]

create_site:
  - parameter: flavor
    label: "${lang.flavor}"
  - parameter: image
    label: "${lang.image}"
  - parameter: password
    label: "${lang.password}"
    description: Leave it empty to have one generated.
    format: password
  - parameter: env
    label: "${lang.env}"
    required: false
