apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth
  namespace: berth
