apiVersion: v1
kind: Namespace
metadata:
  name: berth
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Keep this one for Agents alone: Berth may read every Secret and enter every Pod in it.
apiVersion: v1
kind: Namespace
metadata:
  name: berth-agents
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
