parameter_groups:
  - label: "${lang.basicInfo}"
    parameters: [command, image, flavor]
  - label: "${lang.advanced}"
    parameters: [workers, env, arguments, index]

create_site:
  - parameter: command
    label: "${lang.command}"
    description: A line for the shell, as in python train.py. It starts in your home folder.
  - parameter: image
    label: "${lang.image}"
  - parameter: flavor
    label: "${lang.flavor}"
  - parameter: workers
    label: "${lang.workers}"
  - parameter: env
    label: "${lang.env}"
    required: false
  - parameter: arguments
    label: "${lang.arguments}"
    description: A JSON list. With one, the command is a program's name, and no shell is used.
    required: false
  - parameter: index
    label: "${lang.index}"
    description: The command finds it in GSP_ARRAY_INDEX.
    required: false
