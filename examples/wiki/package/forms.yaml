create_site:
  - parameter: flavor
    label: "${lang.flavor}"
    description: For the wiki, and again for its database.
  - parameter: storage_gib
    label: Storage in GiB
    format: number
