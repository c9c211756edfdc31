parameter_groups:
  - label: Model
    parameters: [model, flavor, api_key]
  - label: Scaling
    parameters: [most_replicas, scale_on]

create_site:
  - parameter: model
    label: Model
    description: A folder within the project's shared/models.
  - parameter: flavor
    label: "${lang.flavor}"
  - parameter: api_key
    label: API key
    description: If you leave it empty one is generated, and the Site's page shows it to you.
    format: password
  - parameter: most_replicas
    label: Most replicas
    format: number
  - parameter: scale_on
    label: Add replicas for
    description: Waiting requests are the better sign for a GPU, and need KEDA and Prometheus in the cluster.
