apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: maitre
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: maitre}
