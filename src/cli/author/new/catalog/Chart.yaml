apiVersion: v2
name: gsp-catalog
description: A GspTemplate for each folder of packages/, and the files of manifests/ as they are.
# Only a registry needs this raised. Argo CD follows Git.
version: 0.1.0
