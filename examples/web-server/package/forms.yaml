parameter_groups:
  - label: Server
    parameters: [serves, folder, image, replicas, registry_login]
  - label: Access
    parameters: [password_file, secrets]
  - label: Storage
    parameters: [volumes]

create_site:
  - parameter: serves
    label: Part of the project's volume
    description: A notebook sees shared as /project. Only an admin writes to www.
  - parameter: folder
    label: Folder
    description: A folder within that, if only that is to be served.
    required: false
  - parameter: image
    label: Image
  - parameter: replicas
    label: Replicas
    format: number
  - parameter: registry_login
    label: Registry login
    required: false
  - parameter: secrets
    label: Secrets to mount
    required: false
  - parameter: password_file
    label: Password file
    description: An htpasswd file in a mounted Secret. Without one, whoever may open the Site reads the pages.
    required: false
  - parameter: volumes
    label: More volumes
    description: A volume mounted below /srv/www is served too.
    required: false
