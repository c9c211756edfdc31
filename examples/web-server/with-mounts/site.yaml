apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: docs
spec:
  templateRef:
    name: web-server
  parameters:
    replicas: 2
    secrets:
      - {secret: docs-readers, mountPath: /etc/readers, readOnly: true}
    password_file: /etc/readers/htpasswd
    volumes:
      - {persistent_volume: datasets, mountPath: /srv/www/datasets}
