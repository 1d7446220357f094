apiVersion: v1
kind: Service
metadata:
  name: berth
  namespace: berth
spec:
  selector:
    app.kubernetes.io/name: berth
  ports:
    - name: http
      port: 8700
      targetPort: http
