# What a Site may set. A parameter that has a default may be left out.
create_site:
  - parameter: message
    label: Message
  - parameter: replicas
    label: Replicas
    format: number
