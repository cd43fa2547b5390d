apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: holdfast
  labels:
    app.kubernetes.io/name: holdfast
spec:
  serviceName: holdfast-peers
  replicas: 3
  # No node needs another to start, and one that cannot start must not hold up the rest.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast
    spec:
      automountServiceAccountToken: false
      # The Service named holdfast would add variables that look like settings, such as HOLDFAST_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Else each start would walk every repository.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          # Else a machine that takes no pods, such as the control plane's, counts as one that has none yet.
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: holdfast
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: holdfast
      containers:
        - name: holdfast
          image: holdfast:0.2.0
          ports:
            - name: http
              containerPort: 8080
            - name: management
              containerPort: 9000
          envFrom:
            - configMapRef:
                name: holdfast-settings
          env:
            - name: QUARKUS_HTTP_HOST
              value: 0.0.0.0
            - name: QUARKUS_HTTP_PORT
              value: "8080"
            - name: QUARKUS_MANAGEMENT_HOST
              value: 0.0.0.0
            - name: QUARKUS_MANAGEMENT_PORT
              value: "9000"
            - name: HOLDFAST_DATA_DIR
              value: /var/lib/holdfast/data
            - name: HOLDFAST_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            # A node publishes its URL at each start. Its DNS name would lead to the old pod for as long as it is cached.
            - name: HOLDFAST_NODE_URL
              value: http://$(POD_IP):8080
            - name: HOLDFAST_ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: admin-token
            - name: HOLDFAST_CLUSTER_SECRET
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: cluster-secret
            - name: HOLDFAST_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: database-url
            - name: HOLDFAST_REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: redis-url
          # Passes once a restarted node has caught up, so a rollout stops the next one only then. minReadySeconds cannot
          # do that: before 1.34, Kubernetes ignores it in a Parallel rollout.
          startupProbe:
            httpGet:
              path: /q/health/started
              port: management
            periodSeconds: 2
            timeoutSeconds: 4
            failureThreshold: 150
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: management
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: management
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              cpu: "4"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/holdfast
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
