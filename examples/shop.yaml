# kubectl get -o yaml of a small namespace. Preview it with: kubectl cfg-gc -f examples/shop.yaml
apiVersion: v1
items:
- apiVersion: v1
  data:
    APP: web
    VERSION: "1"
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","data":{"APP":"web","VERSION":"1"},"kind":"ConfigMap","metadata":{"annotations":{},"labels":{"cfg-gc/managed":"true"},"name":"web-config-56949h77b4","namespace":"shop"}}
    creationTimestamp: "2026-12-25T04:41:06Z"
    labels:
      cfg-gc/managed: "true"
    name: web-config-56949h77b4
    namespace: shop
    resourceVersion: "220"
    uid: eff08b81-d8d7-47f5-8d0a-e3758690509e
- apiVersion: v1
  data:
    APP: web
    VERSION: "3"
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","data":{"APP":"web","VERSION":"3"},"kind":"ConfigMap","metadata":{"annotations":{},"labels":{"cfg-gc/managed":"true"},"name":"web-config-5m2867277d","namespace":"shop"}}
    creationTimestamp: "2026-12-25T04:41:06Z"
    labels:
      cfg-gc/managed: "true"
    name: web-config-5m2867277d
    namespace: shop
    resourceVersion: "259"
    uid: 552a5c98-5497-4b52-9d0f-a3f0d5546f78
- apiVersion: v1
  data:
    APP: web
    VERSION: "4"
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","data":{"APP":"web","VERSION":"4"},"kind":"ConfigMap","metadata":{"annotations":{},"labels":{"cfg-gc/managed":"true"},"name":"web-config-d28t44hdtf","namespace":"shop"}}
    creationTimestamp: "2026-12-25T04:41:07Z"
    labels:
      cfg-gc/managed: "true"
    name: web-config-d28t44hdtf
    namespace: shop
    resourceVersion: "283"
    uid: 2b1f95f4-0348-4833-b788-af734c06565f
- apiVersion: v1
  data:
    APP: web
    VERSION: "5"
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","data":{"APP":"web","VERSION":"5"},"kind":"ConfigMap","metadata":{"annotations":{},"labels":{"cfg-gc/managed":"true"},"name":"web-config-h7hkb8mc47","namespace":"shop"}}
    creationTimestamp: "2026-12-25T04:41:07Z"
    labels:
      cfg-gc/managed: "true"
    name: web-config-h7hkb8mc47
    namespace: shop
    resourceVersion: "308"
    uid: c7869e12-aae3-4506-a789-b42d2a2449f7
- apiVersion: v1
  data:
    APP: web
    VERSION: "2"
  kind: ConfigMap
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","data":{"APP":"web","VERSION":"2"},"kind":"ConfigMap","metadata":{"annotations":{},"labels":{"cfg-gc/managed":"true"},"name":"web-config-m4mc8tfdbb","namespace":"shop"}}
    creationTimestamp: "2026-12-25T04:41:06Z"
    labels:
      cfg-gc/managed: "true"
    name: web-config-m4mc8tfdbb
    namespace: shop
    resourceVersion: "235"
    uid: d2562c9d-3ed1-48c7-ba83-106110b81df2
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T04:41:07Z"
    generateName: web-9cb54d576-
    generation: 1
    labels:
      app: web
      pod-template-hash: 9cb54d576
    name: web-9cb54d576-hfnz8
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-9cb54d576
      uid: 2f0c2b67-ed76-43c9-a50e-dbc98b7d058d
    resourceVersion: "318"
    uid: 2e6f77c6-af5a-46a5-91bc-1ac10bcf81d1
  spec:
    containers:
    - envFrom:
      - configMapRef:
          name: web-config-h7hkb8mc47
      image: app
      imagePullPolicy: Always
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-wl8g9
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: stand-in
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-wl8g9
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T04:41:06Z"
      status: "True"
      type: Ready
    phase: Running
    qosClass: BestEffort
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "5"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"web","namespace":"shop"},"spec":{"replicas":1,"revisionHistoryLimit":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"envFrom":[{"configMapRef":{"name":"web-config-h7hkb8mc47"}}],"image":"app","name":"app"}]}}}}
    creationTimestamp: "2026-12-25T04:41:06Z"
    generation: 5
    name: web
    namespace: shop
    resourceVersion: "331"
    uid: 205ea084-544f-45cf-89c8-05748f39df24
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 2
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-config-h7hkb8mc47
          image: app
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-25T04:41:06Z"
      lastUpdateTime: "2026-12-25T04:41:06Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-25T04:41:06Z"
      lastUpdateTime: "2026-12-25T04:41:07Z"
      message: ReplicaSet "web-9cb54d576" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 5
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "4"
    creationTimestamp: "2026-12-25T04:41:07Z"
    generation: 2
    labels:
      app: web
      pod-template-hash: 5988b699cc
    name: web-5988b699cc
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 205ea084-544f-45cf-89c8-05748f39df24
    resourceVersion: "330"
    uid: 50a31ee0-e6c2-4702-90ca-b7bcc2b074bb
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 5988b699cc
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 5988b699cc
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-config-d28t44hdtf
          image: app
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    observedGeneration: 2
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "3"
    creationTimestamp: "2026-12-25T04:41:06Z"
    generation: 2
    labels:
      app: web
      pod-template-hash: 7cf86846c6
    name: web-7cf86846c6
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 205ea084-544f-45cf-89c8-05748f39df24
    resourceVersion: "305"
    uid: 2d52379b-9e09-4fe1-81ea-f31825c41d58
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 7cf86846c6
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 7cf86846c6
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-config-5m2867277d
          image: app
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    observedGeneration: 2
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "5"
    creationTimestamp: "2026-12-25T04:41:07Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 9cb54d576
    name: web-9cb54d576
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 205ea084-544f-45cf-89c8-05748f39df24
    resourceVersion: "321"
    uid: 2f0c2b67-ed76-43c9-a50e-dbc98b7d058d
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 9cb54d576
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 9cb54d576
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web-config-h7hkb8mc47
          image: app
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T04:41:05Z"
    name: default
    namespace: shop
    resourceVersion: "208"
    uid: 62de1bf0-35dd-4394-b077-52774b101d64
- apiVersion: v1
  data:
    ca.crt: (left out)
  kind: ConfigMap
  metadata:
    name: kube-root-ca.crt
    namespace: shop
# An empty list shows that the namespace has none of a kind, and not that it was left out of the file.
- {apiVersion: apps/v1, kind: ControllerRevisionList, items: []}
- {apiVersion: apps/v1, kind: DaemonSetList, items: []}
- {apiVersion: apps/v1, kind: StatefulSetList, items: []}
- {apiVersion: batch/v1, kind: CronJobList, items: []}
- {apiVersion: batch/v1, kind: JobList, items: []}
- {apiVersion: networking.k8s.io/v1, kind: IngressList, items: []}
- {apiVersion: v1, kind: ReplicationControllerList, items: []}
- {apiVersion: v1, kind: SecretList, items: []}
kind: List
metadata:
  resourceVersion: ""
