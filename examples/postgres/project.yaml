apiVersion: v1
kind: Secret
metadata:
  name: orders-login
stringData:
  password: change-me
