name: the server is named after the Site
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: m1.small, image: debian-12, availability_zone: nova, keypair: laptop, private_network: private}
contains:
  - kind: Stack
    metadata: {name: stack}
    spec:
      template:
        resources:
          server:
            properties: {name: demo}
---
name: a keypair must be chosen
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: m1.small}
refused: parameter `keypair` is required
