apiVersion: v1
kind: Service
metadata:
  name: maitre
spec:
  selector: {app: maitre}
  ports:
    - {name: http, port: 80, targetPort: http}
