# quotalog on the Postgres of codex-lb's Helm chart, for a release named codex-lb.
# Set the image and Loki's URL, and apply it in that release's namespace. See docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quotalog
  labels:
    app.kubernetes.io/name: quotalog
spec:
  # One tail at a time can hold the state folder.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: quotalog
  template:
    metadata:
      labels:
        app.kubernetes.io/name: quotalog
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: quotalog
          image: registry.example.com/quotalog
          args:
            - tail
            - --state.dir=/var/lib/quotalog
            - --http.listen=0.0.0.0:9464
            - --loki.url=http://loki:3100
          env:
            - name: CODEX_LB_DATABASE_URL
              value: postgresql://quotalog@codex-lb-postgresql:5432/codexlb
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: quotalog
                  key: database-password
          ports:
            - name: http
              containerPort: 9464
          # There is no liveness probe: a restart would cure no outage of Postgres or Loki.
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/quotalog
      volumes:
        - name: state
          persistentVolumeClaim:
            claimName: quotalog
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quotalog
  labels:
    app.kubernetes.io/name: quotalog
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: quotalog
  labels:
    app.kubernetes.io/name: quotalog
spec:
  selector:
    app.kubernetes.io/name: quotalog
  ports:
    - name: http
      port: 9464
      targetPort: http
