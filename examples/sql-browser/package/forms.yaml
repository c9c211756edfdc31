create_site:
  - parameter: database
    label: PostgreSQL Site
