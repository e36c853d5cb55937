apiVersion: apps/v1
kind: Deployment
metadata:
  name: maitre
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app: maitre}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: maitre}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service named maitre would set MAITRE_PORT to a URL in every pod.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: maitre}
      containers:
        - name: maitre
          image: maitre
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: MAITRE_API_KEYS
              valueFrom:
                secretKeyRef: {name: maitre, key: api-keys, optional: true}
          resources:
            # One CPU makes one worker. The memory limit leaves room for the largest image allowed.
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "1", memory: 2Gi}
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Keep serving until the Service has stopped sending requests here.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
