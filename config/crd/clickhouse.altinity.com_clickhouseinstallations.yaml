---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clickhouseinstallations.clickhouse.altinity.com
spec:
  group: clickhouse.altinity.com
  names:
    kind: ClickHouseInstallation
    listKind: ClickHouseInstallationList
    plural: clickhouseinstallations
    shortNames:
    - chi
    singular: clickhouseinstallation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: status
      type: string
    - jsonPath: .status.chop-version
      name: version
      priority: 1
      type: string
    - jsonPath: .status.clusters
      name: clusters
      type: integer
    - jsonPath: .status.shards
      name: shards
      priority: 1
      type: integer
    - jsonPath: .status.hosts
      name: hosts
      type: integer
    - jsonPath: .status.taskID
      name: taskID
      priority: 1
      type: string
    - jsonPath: .status.hostsCompleted
      name: hosts-completed
      type: integer
    - jsonPath: .status.hostsReady
      name: hosts-ready
      priority: 1
      type: integer
    - jsonPath: .status.endpoint
      name: endpoint
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: age
      type: date
    - jsonPath: .spec.suspend
      name: suspend
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: degraded
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: ClickHouseInstallation runs one or more ClickHouse clusters.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The clusters to run.
            properties:
              backup:
                description: Where backups go. Gatehouse's own.
                properties:
                  storage:
                    description: The bucket. Each backup gets the directory NAMESPACE/INSTALLATION/NAME-UID/
                      below its URL.
                    properties:
                      credentialsSecret:
                        description: A Secret in this namespace with the keys AWS_ACCESS_KEY_ID
                          and AWS_SECRET_ACCESS_KEY.
                        type: string
                      podIdentity:
                        description: Uses the IAM roles of the servers' pods and of
                          the reconciler's instead. Only for Amazon S3.
                        x-kubernetes-preserve-unknown-fields: true
                      url:
                        description: Such as https://s3.eu-central-1.amazonaws.com/BUCKET/PREFIX/.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              configuration:
                description: The clusters, their users and their settings.
                properties:
                  clusters:
                    description: 'The clusters. Default: one named "cluster", with
                      one host.'
                    items:
                      description: Cluster is a set of shards that distributed queries
                        span.
                      properties:
                        files:
                          description: Files by name, placed in conf.d on the hosts
                            at and below this level.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        insecure:
                          description: 'Whether the plain ports are open. Default:
                            yes. An empty string means no.'
                          x-kubernetes-preserve-unknown-fields: true
                        layout:
                          description: The shards and their replicas.
                          properties:
                            replicas:
                              description: Particulars of the nth host of every shard,
                                by position.
                              items:
                                description: Replica is the nth host of every shard.
                                properties:
                                  files:
                                    description: Files by name, placed in conf.d on
                                      the hosts at and below this level.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    description: 'The second half of its hosts'' names.
                                      Default: the replica''s position, from 0.'
                                    type: string
                                  settings:
                                    description: Server settings by path, such as
                                      logger/level, for the hosts at and below this
                                      level.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  shards:
                                    description: Particulars of this replica's host
                                      in each shard, by position.
                                    items:
                                      description: Host is one server.
                                      properties:
                                        files:
                                          description: Files by name, placed in conf.d
                                            on the hosts at and below this level.
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        httpPort:
                                          description: 'The HTTP port. Default: 8123.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        httpsPort:
                                          description: 'The HTTPS port. Default: 8443,
                                            if secure.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        insecure:
                                          description: 'Whether the plain ports are
                                            open. Default: yes. An empty string means
                                            no.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        interserverHTTPPort:
                                          description: 'The port from which replicas
                                            fetch parts. Default: 9009, or 9010 with
                                            spec.tls.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        name:
                                          description: 'The end of the names of the
                                            host''s objects. Default: <shard>-<replica>.'
                                          type: string
                                        secure:
                                          description: |-
                                            Whether the TLS ports are open and peers use them. Default: yes with spec.tls,
                                            else no. Without spec.tls, certificates go in the openSSL settings.
                                          x-kubernetes-preserve-unknown-fields: true
                                        settings:
                                          description: Server settings by path, such
                                            as logger/level, for the hosts at and
                                            below this level.
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        tcpPort:
                                          description: 'The native protocol''s port.
                                            Default: 9000.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        templates:
                                          description: The entries of spec.templates
                                            that apply at and below this level.
                                          properties:
                                            clusterServiceTemplate:
                                              description: The template of one Service
                                                for each cluster.
                                              type: string
                                            dataVolumeClaimTemplate:
                                              description: The claim template mounted
                                                at the data directory.
                                              type: string
                                            hostTemplate:
                                              description: The host template that
                                                gives hosts their ports.
                                              type: string
                                            logVolumeClaimTemplate:
                                              description: |-
                                                The claim template mounted at the log directory. ClickHouse pods also get a
                                                container named clickhouse-log, from which the files can be read.
                                              type: string
                                            podTemplate:
                                              description: The pod template that hosts
                                                run.
                                              type: string
                                            replicaServiceTemplate:
                                              description: The template of each host's
                                                own Service.
                                              type: string
                                            serviceTemplate:
                                              description: The template of the installation-wide
                                                Service. Only read under spec.defaults.
                                              type: string
                                            serviceTemplates:
                                              description: Templates of further installation-wide
                                                Services. Only read under spec.defaults.
                                              items:
                                                type: string
                                              type: array
                                            shardServiceTemplate:
                                              description: The template of one Service
                                                for each shard.
                                              type: string
                                            volumeClaimTemplate:
                                              description: An older name of dataVolumeClaimTemplate.
                                              type: string
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        tlsPort:
                                          description: 'The native protocol''s TLS
                                            port. Default: 9440, if secure.'
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  shardsCount:
                                    description: The least number of shards.
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  templates:
                                    description: The entries of spec.templates that
                                      apply at and below this level.
                                    properties:
                                      clusterServiceTemplate:
                                        description: The template of one Service for
                                          each cluster.
                                        type: string
                                      dataVolumeClaimTemplate:
                                        description: The claim template mounted at
                                          the data directory.
                                        type: string
                                      hostTemplate:
                                        description: The host template that gives
                                          hosts their ports.
                                        type: string
                                      logVolumeClaimTemplate:
                                        description: |-
                                          The claim template mounted at the log directory. ClickHouse pods also get a
                                          container named clickhouse-log, from which the files can be read.
                                        type: string
                                      podTemplate:
                                        description: The pod template that hosts run.
                                        type: string
                                      replicaServiceTemplate:
                                        description: The template of each host's own
                                          Service.
                                        type: string
                                      serviceTemplate:
                                        description: The template of the installation-wide
                                          Service. Only read under spec.defaults.
                                        type: string
                                      serviceTemplates:
                                        description: Templates of further installation-wide
                                          Services. Only read under spec.defaults.
                                        items:
                                          type: string
                                        type: array
                                      shardServiceTemplate:
                                        description: The template of one Service for
                                          each shard.
                                        type: string
                                      volumeClaimTemplate:
                                        description: An older name of dataVolumeClaimTemplate.
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            replicasCount:
                              description: 'The number of hosts in each shard that
                                does not say otherwise. Default: 1.'
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            shards:
                              description: Particulars of each shard, by position.
                              items:
                                description: Shard is a set of hosts that hold the
                                  same data.
                                properties:
                                  definitionType:
                                    description: 'No longer needed: the layout is
                                      inferred.'
                                    type: string
                                  files:
                                    description: Files by name, placed in conf.d on
                                      the hosts at and below this level.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  internalReplication:
                                    description: |-
                                      Whether the tables replicate by themselves, so that an insert goes to one
                                      host only. Default: yes, if the shard has several hosts.
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    description: 'The value of the {shard} macro.
                                      Default: the shard''s position, from 0.'
                                    type: string
                                  replicas:
                                    description: Particulars of each host, by position.
                                    items:
                                      description: Host is one server.
                                      properties:
                                        files:
                                          description: Files by name, placed in conf.d
                                            on the hosts at and below this level.
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        httpPort:
                                          description: 'The HTTP port. Default: 8123.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        httpsPort:
                                          description: 'The HTTPS port. Default: 8443,
                                            if secure.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        insecure:
                                          description: 'Whether the plain ports are
                                            open. Default: yes. An empty string means
                                            no.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        interserverHTTPPort:
                                          description: 'The port from which replicas
                                            fetch parts. Default: 9009, or 9010 with
                                            spec.tls.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        name:
                                          description: 'The end of the names of the
                                            host''s objects. Default: <shard>-<replica>.'
                                          type: string
                                        secure:
                                          description: |-
                                            Whether the TLS ports are open and peers use them. Default: yes with spec.tls,
                                            else no. Without spec.tls, certificates go in the openSSL settings.
                                          x-kubernetes-preserve-unknown-fields: true
                                        settings:
                                          description: Server settings by path, such
                                            as logger/level, for the hosts at and
                                            below this level.
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        tcpPort:
                                          description: 'The native protocol''s port.
                                            Default: 9000.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        templates:
                                          description: The entries of spec.templates
                                            that apply at and below this level.
                                          properties:
                                            clusterServiceTemplate:
                                              description: The template of one Service
                                                for each cluster.
                                              type: string
                                            dataVolumeClaimTemplate:
                                              description: The claim template mounted
                                                at the data directory.
                                              type: string
                                            hostTemplate:
                                              description: The host template that
                                                gives hosts their ports.
                                              type: string
                                            logVolumeClaimTemplate:
                                              description: |-
                                                The claim template mounted at the log directory. ClickHouse pods also get a
                                                container named clickhouse-log, from which the files can be read.
                                              type: string
                                            podTemplate:
                                              description: The pod template that hosts
                                                run.
                                              type: string
                                            replicaServiceTemplate:
                                              description: The template of each host's
                                                own Service.
                                              type: string
                                            serviceTemplate:
                                              description: The template of the installation-wide
                                                Service. Only read under spec.defaults.
                                              type: string
                                            serviceTemplates:
                                              description: Templates of further installation-wide
                                                Services. Only read under spec.defaults.
                                              items:
                                                type: string
                                              type: array
                                            shardServiceTemplate:
                                              description: The template of one Service
                                                for each shard.
                                              type: string
                                            volumeClaimTemplate:
                                              description: An older name of dataVolumeClaimTemplate.
                                              type: string
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        tlsPort:
                                          description: 'The native protocol''s TLS
                                            port. Default: 9440, if secure.'
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  replicasCount:
                                    description: 'The number of hosts in this shard.
                                      Default: the length of replicas, else the layout''s
                                      count.'
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  settings:
                                    description: Server settings by path, such as
                                      logger/level, for the hosts at and below this
                                      level.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  templates:
                                    description: The entries of spec.templates that
                                      apply at and below this level.
                                    properties:
                                      clusterServiceTemplate:
                                        description: The template of one Service for
                                          each cluster.
                                        type: string
                                      dataVolumeClaimTemplate:
                                        description: The claim template mounted at
                                          the data directory.
                                        type: string
                                      hostTemplate:
                                        description: The host template that gives
                                          hosts their ports.
                                        type: string
                                      logVolumeClaimTemplate:
                                        description: |-
                                          The claim template mounted at the log directory. ClickHouse pods also get a
                                          container named clickhouse-log, from which the files can be read.
                                        type: string
                                      podTemplate:
                                        description: The pod template that hosts run.
                                        type: string
                                      replicaServiceTemplate:
                                        description: The template of each host's own
                                          Service.
                                        type: string
                                      serviceTemplate:
                                        description: The template of the installation-wide
                                          Service. Only read under spec.defaults.
                                        type: string
                                      serviceTemplates:
                                        description: Templates of further installation-wide
                                          Services. Only read under spec.defaults.
                                        items:
                                          type: string
                                        type: array
                                      shardServiceTemplate:
                                        description: The template of one Service for
                                          each shard.
                                        type: string
                                      volumeClaimTemplate:
                                        description: An older name of dataVolumeClaimTemplate.
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  weight:
                                    description: 'The shard''s share of the rows inserted
                                      into a Distributed table. Default: 1.'
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            shardsCount:
                              description: 'The number of shards. Default: 1. A longer
                                list of shards wins.'
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: |-
                            The name in remote_servers and in the names of objects: up to 15 lower-case
                            letters, digits and hyphens, starting with a letter.
                          type: string
                        pdbManaged:
                          description: 'Whether the cluster gets PodDisruptionBudgets.
                            Default: yes.'
                          x-kubernetes-preserve-unknown-fields: true
                        pdbMaxUnavailable:
                          description: 'How many of the whole cluster''s pods may
                            be evicted at once. Default: one of each shard.'
                          x-kubernetes-preserve-unknown-fields: true
                        reconcile:
                          description: How changes are rolled out to this cluster.
                          properties:
                            hooks:
                              description: What to run around this cluster.
                              properties:
                                post:
                                  description: Actions after the change.
                                  items:
                                    description: Hook is one action around a change.
                                    properties:
                                      events:
                                        description: |-
                                          The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                          HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                          The last never fires, and draws a warning.
                                        items:
                                          description: HookEvent is a change that
                                            fires a hook.
                                          type: string
                                        type: array
                                      failurePolicy:
                                        description: Fail (default) or Ignore.
                                        type: string
                                      http:
                                        description: A request to send.
                                        properties:
                                          method:
                                            description: Its method.
                                            type: string
                                          url:
                                            description: Where it goes.
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      shell:
                                        description: A command to run.
                                        properties:
                                          command:
                                            description: The program and its arguments.
                                            items:
                                              type: string
                                            type: array
                                          container:
                                            description: The container in which it
                                              runs.
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      sql:
                                        description: Statements to run.
                                        properties:
                                          queries:
                                            description: The statements, in order.
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      target:
                                        description: 'Where a cluster''s hook runs:
                                          FirstHost (default), AllHosts or AllShards.'
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                pre:
                                  description: Actions before the change.
                                  items:
                                    description: Hook is one action around a change.
                                    properties:
                                      events:
                                        description: |-
                                          The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                          HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                          The last never fires, and draws a warning.
                                        items:
                                          description: HookEvent is a change that
                                            fires a hook.
                                          type: string
                                        type: array
                                      failurePolicy:
                                        description: Fail (default) or Ignore.
                                        type: string
                                      http:
                                        description: A request to send.
                                        properties:
                                          method:
                                            description: Its method.
                                            type: string
                                          url:
                                            description: Where it goes.
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      shell:
                                        description: A command to run.
                                        properties:
                                          command:
                                            description: The program and its arguments.
                                            items:
                                              type: string
                                            type: array
                                          container:
                                            description: The container in which it
                                              runs.
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      sql:
                                        description: Statements to run.
                                        properties:
                                          queries:
                                            description: The statements, in order.
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      target:
                                        description: 'Where a cluster''s hook runs:
                                          FirstHost (default), AllHosts or AllShards.'
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            host:
                              description: What to wait for and run around each host.
                              properties:
                                drop:
                                  description: When a host's metadata is removed from
                                    Keeper.
                                  properties:
                                    replicas:
                                      description: The metadata of its table replicas.
                                      properties:
                                        active:
                                          description: Even if the replica still looks
                                            active. Gatehouse waits until it does
                                            not.
                                          x-kubernetes-preserve-unknown-fields: true
                                        onDelete:
                                          description: 'When the host is removed,
                                            and its data with it. Default: yes.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        onLostVolume:
                                          description: 'When the host has lost its
                                            volume. Default: yes.'
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                hooks:
                                  description: Statements to run before and after
                                    a host changes.
                                  properties:
                                    post:
                                      description: Actions after the change.
                                      items:
                                        description: Hook is one action around a change.
                                        properties:
                                          events:
                                            description: |-
                                              The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                              HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                              The last never fires, and draws a warning.
                                            items:
                                              description: HookEvent is a change that
                                                fires a hook.
                                              type: string
                                            type: array
                                          failurePolicy:
                                            description: Fail (default) or Ignore.
                                            type: string
                                          http:
                                            description: A request to send.
                                            properties:
                                              method:
                                                description: Its method.
                                                type: string
                                              url:
                                                description: Where it goes.
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          shell:
                                            description: A command to run.
                                            properties:
                                              command:
                                                description: The program and its arguments.
                                                items:
                                                  type: string
                                                type: array
                                              container:
                                                description: The container in which
                                                  it runs.
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sql:
                                            description: Statements to run.
                                            properties:
                                              queries:
                                                description: The statements, in order.
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          target:
                                            description: 'Where a cluster''s hook
                                              runs: FirstHost (default), AllHosts
                                              or AllShards.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    pre:
                                      description: Actions before the change.
                                      items:
                                        description: Hook is one action around a change.
                                        properties:
                                          events:
                                            description: |-
                                              The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                              HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                              The last never fires, and draws a warning.
                                            items:
                                              description: HookEvent is a change that
                                                fires a hook.
                                              type: string
                                            type: array
                                          failurePolicy:
                                            description: Fail (default) or Ignore.
                                            type: string
                                          http:
                                            description: A request to send.
                                            properties:
                                              method:
                                                description: Its method.
                                                type: string
                                              url:
                                                description: Where it goes.
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          shell:
                                            description: A command to run.
                                            properties:
                                              command:
                                                description: The program and its arguments.
                                                items:
                                                  type: string
                                                type: array
                                              container:
                                                description: The container in which
                                                  it runs.
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sql:
                                            description: Statements to run.
                                            properties:
                                              queries:
                                                description: The statements, in order.
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          target:
                                            description: 'Where a cluster''s hook
                                              runs: FirstHost (default), AllHosts
                                              or AllShards.'
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                wait:
                                  description: What a rollout waits for.
                                  properties:
                                    exclude:
                                      description: 'For clients to learn that the
                                        host has left the Services, before it stops.
                                        Default: yes.'
                                      x-kubernetes-preserve-unknown-fields: true
                                    excludeSeconds:
                                      description: 'How many seconds that takes. Default:
                                        3. Clients that cache DNS answers need more.'
                                      x-kubernetes-preserve-unknown-fields: true
                                    include:
                                      description: For it to be back in the cluster
                                        afterwards. Gatehouse always waits.
                                      x-kubernetes-preserve-unknown-fields: true
                                    probes:
                                      description: For the pod's probes.
                                      properties:
                                        readiness:
                                          description: 'The readiness probe. Default:
                                            yes.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        startup:
                                          description: The startup probe. Gatehouse
                                            always waits for it.
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    queries:
                                      description: 'For its running queries to end.
                                        Default: yes.'
                                      x-kubernetes-preserve-unknown-fields: true
                                    queriesSeconds:
                                      description: 'The limit of that wait. Default:
                                        statefulSet.update.timeout.'
                                      x-kubernetes-preserve-unknown-fields: true
                                    replicas:
                                      description: For replication to catch up.
                                      properties:
                                        all:
                                          description: 'Every host that restarts,
                                            and those that stand in for it meanwhile.
                                            Default: yes.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        delay:
                                          description: 'The lag, in seconds, that
                                            counts as caught up. Default: 10.'
                                          x-kubernetes-preserve-unknown-fields: true
                                        new:
                                          description: 'New hosts. Default: yes.'
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            runtime:
                              description: How many of this cluster's shards are restarted
                                at once.
                              properties:
                                reconcileShardsMaxConcurrencyPercent:
                                  description: 'The limit as a share of the cluster''s
                                    shards. Default: 50.'
                                  x-kubernetes-preserve-unknown-fields: true
                                reconcileShardsThreadsNumber:
                                  description: 'The limit as a number. Default: 5.'
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        schemaPolicy:
                          description: What a new host copies from the others.
                          properties:
                            replica:
                              description: 'For a new replica: All (default) or None.'
                              type: string
                            shard:
                              description: 'For a new shard: All (default), DistributedTablesOnly
                                or None.'
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        secret:
                          description: A shared secret with which distributed queries
                            run as the user who began them.
                          properties:
                            auto:
                              description: |-
                                Whether to generate one. With yes, it is in the Secret <name>-<cluster>-auto-secret. With no, hosts
                                admit each other by name. Default: one for all clusters, in the Secret chi-<name>-common-credentials.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The secret itself.
                              type: string
                            valueFrom:
                              description: The Secret that holds it.
                              properties:
                                secretKeyRef:
                                  description: A key of a Secret in the resource's
                                    namespace.
                                  properties:
                                    key:
                                      description: The key within it.
                                      type: string
                                    name:
                                      description: The name of the Secret.
                                      type: string
                                    optional:
                                      description: The Secret is always required,
                                        since a missing value would weaken security
                                        in silence.
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        secure:
                          description: |-
                            Whether the TLS ports are open and peers use them. Default: yes with spec.tls,
                            else no. Without spec.tls, certificates go in the openSSL settings.
                          x-kubernetes-preserve-unknown-fields: true
                        security:
                          description: TLS for the operator's own connections to this
                            cluster.
                          properties:
                            clickhouse:
                              description: Connections to ClickHouse.
                              properties:
                                tls:
                                  description: How the server's certificate is checked.
                                  properties:
                                    minVersion:
                                      description: 'The oldest TLS version accepted:
                                        "1.2" or "1.3".'
                                      type: string
                                    rootCA:
                                      description: The trusted certificate authority,
                                        as PEM or as PEM in base64.
                                      type: string
                                    rootCASecretRef:
                                      description: A Secret that holds the trusted
                                        certificate authority.
                                      properties:
                                        key:
                                          description: The key within it.
                                          type: string
                                        name:
                                          description: The name of the Secret.
                                          type: string
                                        optional:
                                          description: The Secret is always required,
                                            since a missing value would weaken security
                                            in silence.
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    serverName:
                                      description: 'The name that the certificate
                                        must hold. Default: the host''s DNS name.'
                                      type: string
                                    verify:
                                      description: 'Strict or None. Default: Strict
                                        if an authority is given, else None.'
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            zookeeper:
                              description: Connections to Keeper or ZooKeeper.
                              properties:
                                tls:
                                  description: How the server's certificate is checked.
                                  properties:
                                    minVersion:
                                      description: 'The oldest TLS version accepted:
                                        "1.2" or "1.3".'
                                      type: string
                                    rootCA:
                                      description: The trusted certificate authority,
                                        as PEM or as PEM in base64.
                                      type: string
                                    rootCASecretRef:
                                      description: A Secret that holds the trusted
                                        certificate authority.
                                      properties:
                                        key:
                                          description: The key within it.
                                          type: string
                                        name:
                                          description: The name of the Secret.
                                          type: string
                                        optional:
                                          description: The Secret is always required,
                                            since a missing value would weaken security
                                            in silence.
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    serverName:
                                      description: 'The name that the certificate
                                        must hold. Default: the host''s DNS name.'
                                      type: string
                                    verify:
                                      description: 'Strict or None. Default: Strict
                                        if an authority is given, else None.'
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        settings:
                          description: Server settings by path, such as logger/level,
                            for the hosts at and below this level.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        templates:
                          description: The entries of spec.templates that apply at
                            and below this level.
                          properties:
                            clusterServiceTemplate:
                              description: The template of one Service for each cluster.
                              type: string
                            dataVolumeClaimTemplate:
                              description: The claim template mounted at the data
                                directory.
                              type: string
                            hostTemplate:
                              description: The host template that gives hosts their
                                ports.
                              type: string
                            logVolumeClaimTemplate:
                              description: |-
                                The claim template mounted at the log directory. ClickHouse pods also get a
                                container named clickhouse-log, from which the files can be read.
                              type: string
                            podTemplate:
                              description: The pod template that hosts run.
                              type: string
                            replicaServiceTemplate:
                              description: The template of each host's own Service.
                              type: string
                            serviceTemplate:
                              description: The template of the installation-wide Service.
                                Only read under spec.defaults.
                              type: string
                            serviceTemplates:
                              description: Templates of further installation-wide
                                Services. Only read under spec.defaults.
                              items:
                                type: string
                              type: array
                            shardServiceTemplate:
                              description: The template of one Service for each shard.
                              type: string
                            volumeClaimTemplate:
                              description: An older name of dataVolumeClaimTemplate.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        zookeeper:
                          description: This cluster's own ensemble. With nodes or
                            keeper, it replaces the top-level block.
                          properties:
                            identity:
                              description: Digest credentials, as user:password.
                              type: string
                            keeper:
                              description: A ClickHouseKeeperInstallation whose hosts
                                are added to nodes.
                              properties:
                                name:
                                  description: The resource's name.
                                  type: string
                                namespace:
                                  description: 'The resource''s namespace. Default:
                                    the installation''s.'
                                  type: string
                                serviceType:
                                  description: Replicas (default) lists each host;
                                    Service lists only the installation-wide Service.
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            nodes:
                              description: The ensemble's members.
                              items:
                                description: ZooKeeperNode is one member of an ensemble.
                                properties:
                                  availabilityZone:
                                    description: Its zone, so that servers can prefer
                                      a member nearby.
                                    type: string
                                  host:
                                    description: Its DNS name or address.
                                    type: string
                                  port:
                                    description: 'Its client port. Default: 2181.'
                                    x-kubernetes-preserve-unknown-fields: true
                                  secure:
                                    description: Whether that port speaks TLS.
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            operation_timeout_ms:
                              description: How long one operation may take.
                              x-kubernetes-preserve-unknown-fields: true
                            root:
                              description: The path under which all of the installation's
                                nodes live.
                              type: string
                            session_timeout_ms:
                              description: How long a session survives without contact.
                              x-kubernetes-preserve-unknown-fields: true
                            use_compression:
                              description: Whether traffic to Keeper is compressed.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  files:
                    description: Files by name. The prefix config.d/ (default), users.d/
                      or conf.d/ picks the directory.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  profiles:
                    description: Settings profiles by path, such as default/max_threads.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  quotas:
                    description: Quotas by path, such as default/interval/duration.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  settings:
                    description: Server settings by path, such as logger/level.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  users:
                    description: Users by path, such as app/password or app/networks/ip.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  zookeeper:
                    description: The Keeper or ZooKeeper ensemble through which tables
                      replicate.
                    properties:
                      identity:
                        description: Digest credentials, as user:password.
                        type: string
                      keeper:
                        description: A ClickHouseKeeperInstallation whose hosts are
                          added to nodes.
                        properties:
                          name:
                            description: The resource's name.
                            type: string
                          namespace:
                            description: 'The resource''s namespace. Default: the
                              installation''s.'
                            type: string
                          serviceType:
                            description: Replicas (default) lists each host; Service
                              lists only the installation-wide Service.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodes:
                        description: The ensemble's members.
                        items:
                          description: ZooKeeperNode is one member of an ensemble.
                          properties:
                            availabilityZone:
                              description: Its zone, so that servers can prefer a
                                member nearby.
                              type: string
                            host:
                              description: Its DNS name or address.
                              type: string
                            port:
                              description: 'Its client port. Default: 2181.'
                              x-kubernetes-preserve-unknown-fields: true
                            secure:
                              description: Whether that port speaks TLS.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      operation_timeout_ms:
                        description: How long one operation may take.
                        x-kubernetes-preserve-unknown-fields: true
                      root:
                        description: The path under which all of the installation's
                          nodes live.
                        type: string
                      session_timeout_ms:
                        description: How long a session survives without contact.
                        x-kubernetes-preserve-unknown-fields: true
                      use_compression:
                        description: Whether traffic to Keeper is compressed.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              defaults:
                description: What every cluster inherits.
                properties:
                  distributedDDL:
                    description: How ON CLUSTER statements run. ClickHouse only.
                    properties:
                      profile:
                        description: The settings profile under which queued statements
                          run.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicasUseFQDN:
                    description: 'Whether hosts name each other by full DNS name.
                      Default: no.'
                    x-kubernetes-preserve-unknown-fields: true
                  storageManagement:
                    description: Applies to the claim templates that do not say otherwise.
                    properties:
                      provisioner:
                        description: |-
                          StatefulSet (default) lists the claim among the StatefulSet's volumeClaimTemplates;
                          Operator mounts it as a plain volume, as is always done for a Keeper. The claim has the same name either way.
                        type: string
                      reclaimPolicy:
                        description: |-
                          Retain keeps a claim when its host or resource is removed; Delete does not. Default:
                          Delete, except that deleting the resource keeps its claims.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  templates:
                    description: The entries of spec.templates that apply unless a
                      lower level names another.
                    properties:
                      clusterServiceTemplate:
                        description: The template of one Service for each cluster.
                        type: string
                      dataVolumeClaimTemplate:
                        description: The claim template mounted at the data directory.
                        type: string
                      hostTemplate:
                        description: The host template that gives hosts their ports.
                        type: string
                      logVolumeClaimTemplate:
                        description: |-
                          The claim template mounted at the log directory. ClickHouse pods also get a
                          container named clickhouse-log, from which the files can be read.
                        type: string
                      podTemplate:
                        description: The pod template that hosts run.
                        type: string
                      replicaServiceTemplate:
                        description: The template of each host's own Service.
                        type: string
                      serviceTemplate:
                        description: The template of the installation-wide Service.
                          Only read under spec.defaults.
                        type: string
                      serviceTemplates:
                        description: Templates of further installation-wide Services.
                          Only read under spec.defaults.
                        items:
                          type: string
                        type: array
                      shardServiceTemplate:
                        description: The template of one Service for each shard.
                        type: string
                      volumeClaimTemplate:
                        description: An older name of dataVolumeClaimTemplate.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              namespaceDomainPattern:
                description: 'The DNS suffix of Services, with %s for the namespace.
                  Default: %s.svc. and the operator''s --cluster-domain.'
                type: string
              normalized:
                description: |-
                  The canonical form of this resource, which the webhook derives from the other fields
                  and the reconciler acts on. A value sent by a client is discarded.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              reconcile:
                description: How changes are rolled out.
                properties:
                  cleanup:
                    description: What becomes of objects that the spec no longer describes.
                    properties:
                      reconcileFailedObjects:
                        description: Objects whose update failed. Gatehouse always
                          keeps them.
                        properties:
                          configMap:
                            description: Retain or Delete, for ConfigMaps.
                            type: string
                          pvc:
                            description: Retain or Delete, for claims. Delete does
                              not override a claim's own reclaimPolicy.
                            type: string
                          service:
                            description: Retain or Delete, for Services.
                            type: string
                          statefulSet:
                            description: Retain or Delete, for StatefulSets.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      unknownObjects:
                        description: 'Objects that the spec no longer describes. Default:
                          Delete.'
                        properties:
                          configMap:
                            description: Retain or Delete, for ConfigMaps.
                            type: string
                          pvc:
                            description: Retain or Delete, for claims. Delete does
                              not override a claim's own reclaimPolicy.
                            type: string
                          service:
                            description: Retain or Delete, for Services.
                            type: string
                          statefulSet:
                            description: Retain or Delete, for StatefulSets.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  cluster:
                    description: What to run around each cluster.
                    properties:
                      hooks:
                        description: Statements to run before and after a cluster
                          changes.
                        properties:
                          post:
                            description: Actions after the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          pre:
                            description: Actions before the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configMapPropagationTimeout:
                    description: |-
                      Seconds to pause after a ConfigMap changes. Gatehouse makes the kubelet refresh
                      the files at once instead.
                    x-kubernetes-preserve-unknown-fields: true
                  host:
                    description: What to wait for and run around each host.
                    properties:
                      drop:
                        description: When a host's metadata is removed from Keeper.
                        properties:
                          replicas:
                            description: The metadata of its table replicas.
                            properties:
                              active:
                                description: Even if the replica still looks active.
                                  Gatehouse waits until it does not.
                                x-kubernetes-preserve-unknown-fields: true
                              onDelete:
                                description: 'When the host is removed, and its data
                                  with it. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              onLostVolume:
                                description: 'When the host has lost its volume. Default:
                                  yes.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      hooks:
                        description: Statements to run before and after a host changes.
                        properties:
                          post:
                            description: Actions after the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          pre:
                            description: Actions before the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      wait:
                        description: What a rollout waits for.
                        properties:
                          exclude:
                            description: 'For clients to learn that the host has left
                              the Services, before it stops. Default: yes.'
                            x-kubernetes-preserve-unknown-fields: true
                          excludeSeconds:
                            description: 'How many seconds that takes. Default: 3.
                              Clients that cache DNS answers need more.'
                            x-kubernetes-preserve-unknown-fields: true
                          include:
                            description: For it to be back in the cluster afterwards.
                              Gatehouse always waits.
                            x-kubernetes-preserve-unknown-fields: true
                          probes:
                            description: For the pod's probes.
                            properties:
                              readiness:
                                description: 'The readiness probe. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              startup:
                                description: The startup probe. Gatehouse always waits
                                  for it.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          queries:
                            description: 'For its running queries to end. Default:
                              yes.'
                            x-kubernetes-preserve-unknown-fields: true
                          queriesSeconds:
                            description: 'The limit of that wait. Default: statefulSet.update.timeout.'
                            x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            description: For replication to catch up.
                            properties:
                              all:
                                description: 'Every host that restarts, and those
                                  that stand in for it meanwhile. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              delay:
                                description: 'The lag, in seconds, that counts as
                                  caught up. Default: 10.'
                                x-kubernetes-preserve-unknown-fields: true
                              new:
                                description: 'New hosts. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  macros:
                    description: Where Gatehouse's macros, such as {cluster}, are
                      expanded.
                    properties:
                      sections:
                        description: |-
                          The parts of spec.configuration, each off by default, since ClickHouse has
                          macros of the same names.
                        properties:
                          files:
                            description: Names and contents under files, at every
                              level.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          profiles:
                            description: Keys and values under profiles.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          quotas:
                            description: Keys and values under quotas.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          settings:
                            description: Keys and values under settings, at every
                              level.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          users:
                            description: Keys and values under users.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  policy:
                    description: 'wait or nowait: whether a restart waits for running
                      queries, unless host.wait.queries says. ClickHouse only.'
                    type: string
                  runtime:
                    description: How many shards are restarted at once.
                    properties:
                      reconcileShardsMaxConcurrencyPercent:
                        description: 'The limit as a share of the cluster''s shards.
                          Default: 50.'
                        x-kubernetes-preserve-unknown-fields: true
                      reconcileShardsThreadsNumber:
                        description: 'The limit as a number. Default: 5.'
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSet:
                    description: What to do about a host that does not become ready.
                    properties:
                      create:
                        description: For a new host.
                        properties:
                          onFailure:
                            description: abort holds back all restarts; ignore (default)
                              lets them go on. delete acts as abort.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      recreate:
                        description: When a StatefulSet is made anew.
                        properties:
                          onDataLoss:
                            description: 'When a data volume is gone: recreate (default)
                              rebuilds the host from a peer; abort keeps it out of
                              service.'
                            type: string
                          onUpdateFailure:
                            description: When an update is refused. Gatehouse reports
                              that, and deletes nothing.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      update:
                        description: For a changed host.
                        properties:
                          onFailure:
                            description: |-
                              After the timeout: abort (default) stops the rollout; rollback also gives the host its last
                              pod template back; ignore goes on with hosts that are not the last healthy one of their shard.
                            type: string
                          pollInterval:
                            description: Seconds between checks. Gatehouse watches
                              instead.
                            x-kubernetes-preserve-unknown-fields: true
                          timeout:
                            description: 'Seconds that a pod may stay unready before
                              the status becomes Aborted. Default: 300.'
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              reconciling:
                description: An older name of reconcile, which it replaces if both
                  are present.
                properties:
                  cleanup:
                    description: What becomes of objects that the spec no longer describes.
                    properties:
                      reconcileFailedObjects:
                        description: Objects whose update failed. Gatehouse always
                          keeps them.
                        properties:
                          configMap:
                            description: Retain or Delete, for ConfigMaps.
                            type: string
                          pvc:
                            description: Retain or Delete, for claims. Delete does
                              not override a claim's own reclaimPolicy.
                            type: string
                          service:
                            description: Retain or Delete, for Services.
                            type: string
                          statefulSet:
                            description: Retain or Delete, for StatefulSets.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      unknownObjects:
                        description: 'Objects that the spec no longer describes. Default:
                          Delete.'
                        properties:
                          configMap:
                            description: Retain or Delete, for ConfigMaps.
                            type: string
                          pvc:
                            description: Retain or Delete, for claims. Delete does
                              not override a claim's own reclaimPolicy.
                            type: string
                          service:
                            description: Retain or Delete, for Services.
                            type: string
                          statefulSet:
                            description: Retain or Delete, for StatefulSets.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  cluster:
                    description: What to run around each cluster.
                    properties:
                      hooks:
                        description: Statements to run before and after a cluster
                          changes.
                        properties:
                          post:
                            description: Actions after the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          pre:
                            description: Actions before the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configMapPropagationTimeout:
                    description: |-
                      Seconds to pause after a ConfigMap changes. Gatehouse makes the kubelet refresh
                      the files at once instead.
                    x-kubernetes-preserve-unknown-fields: true
                  host:
                    description: What to wait for and run around each host.
                    properties:
                      drop:
                        description: When a host's metadata is removed from Keeper.
                        properties:
                          replicas:
                            description: The metadata of its table replicas.
                            properties:
                              active:
                                description: Even if the replica still looks active.
                                  Gatehouse waits until it does not.
                                x-kubernetes-preserve-unknown-fields: true
                              onDelete:
                                description: 'When the host is removed, and its data
                                  with it. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              onLostVolume:
                                description: 'When the host has lost its volume. Default:
                                  yes.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      hooks:
                        description: Statements to run before and after a host changes.
                        properties:
                          post:
                            description: Actions after the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          pre:
                            description: Actions before the change.
                            items:
                              description: Hook is one action around a change.
                              properties:
                                events:
                                  description: |-
                                    The changes that fire the hook: Any, HostCreate, HostUpdate, HostDelete, HostStart, HostStop,
                                    HostConfigRestart, HostRollout, HostShutdown, ClusterCreate, ClusterReconcile or ClusterDelete.
                                    The last never fires, and draws a warning.
                                  items:
                                    description: HookEvent is a change that fires
                                      a hook.
                                    type: string
                                  type: array
                                failurePolicy:
                                  description: Fail (default) or Ignore.
                                  type: string
                                http:
                                  description: A request to send.
                                  properties:
                                    method:
                                      description: Its method.
                                      type: string
                                    url:
                                      description: Where it goes.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                shell:
                                  description: A command to run.
                                  properties:
                                    command:
                                      description: The program and its arguments.
                                      items:
                                        type: string
                                      type: array
                                    container:
                                      description: The container in which it runs.
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                sql:
                                  description: Statements to run.
                                  properties:
                                    queries:
                                      description: The statements, in order.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                target:
                                  description: 'Where a cluster''s hook runs: FirstHost
                                    (default), AllHosts or AllShards.'
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      wait:
                        description: What a rollout waits for.
                        properties:
                          exclude:
                            description: 'For clients to learn that the host has left
                              the Services, before it stops. Default: yes.'
                            x-kubernetes-preserve-unknown-fields: true
                          excludeSeconds:
                            description: 'How many seconds that takes. Default: 3.
                              Clients that cache DNS answers need more.'
                            x-kubernetes-preserve-unknown-fields: true
                          include:
                            description: For it to be back in the cluster afterwards.
                              Gatehouse always waits.
                            x-kubernetes-preserve-unknown-fields: true
                          probes:
                            description: For the pod's probes.
                            properties:
                              readiness:
                                description: 'The readiness probe. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              startup:
                                description: The startup probe. Gatehouse always waits
                                  for it.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          queries:
                            description: 'For its running queries to end. Default:
                              yes.'
                            x-kubernetes-preserve-unknown-fields: true
                          queriesSeconds:
                            description: 'The limit of that wait. Default: statefulSet.update.timeout.'
                            x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            description: For replication to catch up.
                            properties:
                              all:
                                description: 'Every host that restarts, and those
                                  that stand in for it meanwhile. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                              delay:
                                description: 'The lag, in seconds, that counts as
                                  caught up. Default: 10.'
                                x-kubernetes-preserve-unknown-fields: true
                              new:
                                description: 'New hosts. Default: yes.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  macros:
                    description: Where Gatehouse's macros, such as {cluster}, are
                      expanded.
                    properties:
                      sections:
                        description: |-
                          The parts of spec.configuration, each off by default, since ClickHouse has
                          macros of the same names.
                        properties:
                          files:
                            description: Names and contents under files, at every
                              level.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          profiles:
                            description: Keys and values under profiles.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          quotas:
                            description: Keys and values under quotas.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          settings:
                            description: Keys and values under settings, at every
                              level.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          users:
                            description: Keys and values under users.
                            properties:
                              enabled:
                                description: 'Whether macros are expanded. Default:
                                  no.'
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  policy:
                    description: 'wait or nowait: whether a restart waits for running
                      queries, unless host.wait.queries says. ClickHouse only.'
                    type: string
                  runtime:
                    description: How many shards are restarted at once.
                    properties:
                      reconcileShardsMaxConcurrencyPercent:
                        description: 'The limit as a share of the cluster''s shards.
                          Default: 50.'
                        x-kubernetes-preserve-unknown-fields: true
                      reconcileShardsThreadsNumber:
                        description: 'The limit as a number. Default: 5.'
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSet:
                    description: What to do about a host that does not become ready.
                    properties:
                      create:
                        description: For a new host.
                        properties:
                          onFailure:
                            description: abort holds back all restarts; ignore (default)
                              lets them go on. delete acts as abort.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      recreate:
                        description: When a StatefulSet is made anew.
                        properties:
                          onDataLoss:
                            description: 'When a data volume is gone: recreate (default)
                              rebuilds the host from a peer; abort keeps it out of
                              service.'
                            type: string
                          onUpdateFailure:
                            description: When an update is refused. Gatehouse reports
                              that, and deletes nothing.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      update:
                        description: For a changed host.
                        properties:
                          onFailure:
                            description: |-
                              After the timeout: abort (default) stops the rollout; rollback also gives the host its last
                              pod template back; ignore goes on with hosts that are not the last healthy one of their shard.
                            type: string
                          pollInterval:
                            description: Seconds between checks. Gatehouse watches
                              instead.
                            x-kubernetes-preserve-unknown-fields: true
                          timeout:
                            description: 'Seconds that a pod may stay unready before
                              the status becomes Aborted. Default: 300.'
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              restart:
                description: |-
                  RollingUpdate restarts every host once: when it is added, and again
                  whenever taskID changes while it is present.
                type: string
              restoreFrom:
                description: Fills a new installation from a backup before it serves.
                  Gatehouse's own.
                properties:
                  backup:
                    description: A completed ClickHouseBackup in this namespace. Without
                      it, url is the directory of one backup.
                    type: string
                  credentialsSecret:
                    description: A Secret in this namespace with the keys AWS_ACCESS_KEY_ID
                      and AWS_SECRET_ACCESS_KEY.
                    type: string
                  podIdentity:
                    description: Uses the IAM roles of the servers' pods and of the
                      reconciler's instead. Only for Amazon S3.
                    x-kubernetes-preserve-unknown-fields: true
                  resumeStreams:
                    description: |-
                      Starts the views that read from streams or refresh by themselves, once the restore is complete.
                      They use the source's consumer groups. It can be set later.
                    x-kubernetes-preserve-unknown-fields: true
                  url:
                    description: Such as https://s3.eu-central-1.amazonaws.com/BUCKET/PREFIX/.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              security:
                description: How the reconciler checks certificates that were set
                  up by hand.
                properties:
                  clickhouse:
                    description: Connections to ClickHouse.
                    properties:
                      tls:
                        description: How the server's certificate is checked.
                        properties:
                          minVersion:
                            description: 'The oldest TLS version accepted: "1.2" or
                              "1.3".'
                            type: string
                          rootCA:
                            description: The trusted certificate authority, as PEM
                              or as PEM in base64.
                            type: string
                          rootCASecretRef:
                            description: A Secret that holds the trusted certificate
                              authority.
                            properties:
                              key:
                                description: The key within it.
                                type: string
                              name:
                                description: The name of the Secret.
                                type: string
                              optional:
                                description: The Secret is always required, since
                                  a missing value would weaken security in silence.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          serverName:
                            description: 'The name that the certificate must hold.
                              Default: the host''s DNS name.'
                            type: string
                          verify:
                            description: 'Strict or None. Default: Strict if an authority
                              is given, else None.'
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  zookeeper:
                    description: Connections to Keeper or ZooKeeper.
                    properties:
                      tls:
                        description: How the server's certificate is checked.
                        properties:
                          minVersion:
                            description: 'The oldest TLS version accepted: "1.2" or
                              "1.3".'
                            type: string
                          rootCA:
                            description: The trusted certificate authority, as PEM
                              or as PEM in base64.
                            type: string
                          rootCASecretRef:
                            description: A Secret that holds the trusted certificate
                              authority.
                            properties:
                              key:
                                description: The key within it.
                                type: string
                              name:
                                description: The name of the Secret.
                                type: string
                              optional:
                                description: The Secret is always required, since
                                  a missing value would weaken security in silence.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          serverName:
                            description: 'The name that the certificate must hold.
                              Default: the host''s DNS name.'
                            type: string
                          verify:
                            description: 'Strict or None. Default: Strict if an authority
                              is given, else None.'
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              stop:
                description: Stops every pod and keeps data, Services and configuration.
                x-kubernetes-preserve-unknown-fields: true
              suspend:
                description: Makes the reconciler leave the resource alone, apart
                  from deleting it.
                x-kubernetes-preserve-unknown-fields: true
              taskID:
                description: |-
                  A name for this change. It appears in status.taskIDsCompleted when the change is done.
                  A new value also picks up changed templates and operator configuration.
                type: string
              templates:
                description: Named templates, which take effect where a templates
                  key selects them.
                properties:
                  hostTemplates:
                    description: Ports that hosts can share.
                    items:
                      description: HostTemplate gives hosts their ports.
                      properties:
                        name:
                          description: The name by which hostTemplate selects this
                            entry.
                          type: string
                        portDistribution:
                          description: How each host derives its ports from these.
                          items:
                            description: PortDistribution says how hosts derive their
                              ports from a host template.
                            properties:
                              type:
                                description: |-
                                  Unspecified gives every host the template's ports. ClusterScopeIndex adds the host's
                                  index in its cluster to each, so that hosts can share a node's network.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        spec:
                          description: Ports, secure, insecure and templates, for
                            the hosts that do not set their own.
                          properties:
                            files:
                              description: Files by name, placed in conf.d on the
                                hosts at and below this level.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            httpPort:
                              description: 'The HTTP port. Default: 8123.'
                              x-kubernetes-preserve-unknown-fields: true
                            httpsPort:
                              description: 'The HTTPS port. Default: 8443, if secure.'
                              x-kubernetes-preserve-unknown-fields: true
                            insecure:
                              description: 'Whether the plain ports are open. Default:
                                yes. An empty string means no.'
                              x-kubernetes-preserve-unknown-fields: true
                            interserverHTTPPort:
                              description: 'The port from which replicas fetch parts.
                                Default: 9009, or 9010 with spec.tls.'
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: 'The end of the names of the host''s objects.
                                Default: <shard>-<replica>.'
                              type: string
                            secure:
                              description: |-
                                Whether the TLS ports are open and peers use them. Default: yes with spec.tls,
                                else no. Without spec.tls, certificates go in the openSSL settings.
                              x-kubernetes-preserve-unknown-fields: true
                            settings:
                              description: Server settings by path, such as logger/level,
                                for the hosts at and below this level.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tcpPort:
                              description: 'The native protocol''s port. Default:
                                9000.'
                              x-kubernetes-preserve-unknown-fields: true
                            templates:
                              description: The entries of spec.templates that apply
                                at and below this level.
                              properties:
                                clusterServiceTemplate:
                                  description: The template of one Service for each
                                    cluster.
                                  type: string
                                dataVolumeClaimTemplate:
                                  description: The claim template mounted at the data
                                    directory.
                                  type: string
                                hostTemplate:
                                  description: The host template that gives hosts
                                    their ports.
                                  type: string
                                logVolumeClaimTemplate:
                                  description: |-
                                    The claim template mounted at the log directory. ClickHouse pods also get a
                                    container named clickhouse-log, from which the files can be read.
                                  type: string
                                podTemplate:
                                  description: The pod template that hosts run.
                                  type: string
                                replicaServiceTemplate:
                                  description: The template of each host's own Service.
                                  type: string
                                serviceTemplate:
                                  description: The template of the installation-wide
                                    Service. Only read under spec.defaults.
                                  type: string
                                serviceTemplates:
                                  description: Templates of further installation-wide
                                    Services. Only read under spec.defaults.
                                  items:
                                    type: string
                                  type: array
                                shardServiceTemplate:
                                  description: The template of one Service for each
                                    shard.
                                  type: string
                                volumeClaimTemplate:
                                  description: An older name of dataVolumeClaimTemplate.
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tlsPort:
                              description: 'The native protocol''s TLS port. Default:
                                9440, if secure.'
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  podTemplates:
                    description: Pods that hosts can run.
                    items:
                      description: PodTemplate describes a host's pod.
                      properties:
                        distribution:
                          description: Replaced by podDistribution.
                          type: string
                        generateName:
                          description: |-
                            The name of the host's StatefulSet, with macros. Default: chi-{chi}-{cluster}-{host},
                            or chk-{chk}-{cluster}-{host}.
                          type: string
                        metadata:
                          description: Labels and annotations for the pod, with macros.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: The name by which podTemplate selects this
                            entry.
                          type: string
                        podDistribution:
                          description: Rules that place the pod near, or away from,
                            other hosts.
                          items:
                            description: Placement is one rule for placing pods.
                            properties:
                              number:
                                description: The limit of MaxNumberPerNode.
                                x-kubernetes-preserve-unknown-fields: true
                              scope:
                                description: |-
                                  The pods that an anti-affinity looks at: those of the same Namespace,
                                  ClickHouseInstallation, Cluster, Shard or Replica.
                                type: string
                              topologyKey:
                                description: 'The node label that defines "the same
                                  place". Default: kubernetes.io/hostname.'
                                type: string
                              type:
                                description: |-
                                  ClickHouseAntiAffinity, ShardAntiAffinity, ReplicaAntiAffinity, AnotherNamespaceAntiAffinity,
                                  AnotherClickHouseInstallationAntiAffinity, AnotherClusterAntiAffinity, MaxNumberPerNode,
                                  NamespaceAffinity, ClickHouseInstallationAffinity, ClusterAffinity, ShardAffinity,
                                  ReplicaAffinity, PreviousTailAffinity or CircularReplication.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        spec:
                          description: |-
                            A Kubernetes PodSpec: see kubectl explain pod.spec. Ports, probes and mounts that
                            the server needs are added.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        zone:
                          description: Restricts the pod to nodes with one of these
                            label values.
                          properties:
                            key:
                              description: 'The node label. Default: topology.kubernetes.io/zone.'
                              type: string
                            values:
                              description: The accepted values.
                              items:
                                type: string
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  serviceTemplates:
                    description: Services for the installation, its clusters, its
                      shards or its hosts.
                    items:
                      description: ServiceTemplate describes a Service.
                      properties:
                        generateName:
                          description: The name of the Service, with macros.
                          type: string
                        metadata:
                          description: Labels, annotations and finalizers for the
                            Service. Labels and annotations may hold macros.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: The name by which serviceTemplate and its relatives
                            select this entry.
                          type: string
                        spec:
                          description: |-
                            A Kubernetes ServiceSpec: see kubectl explain service.spec. Without ports, it gets those
                            of its hosts. A selector narrows the pods that the Service would otherwise select.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeClaimTemplates:
                    description: Claims that pods can mount. Each host gets its own.
                    items:
                      description: ClaimTemplate describes a PersistentVolumeClaim.
                      properties:
                        metadata:
                          description: Labels and annotations for the claim, with
                            macros.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: |-
                            The name by which dataVolumeClaimTemplate, logVolumeClaimTemplate or a
                            container's volumeMounts select this entry. It starts the name of each claim.
                          type: string
                        provisioner:
                          description: |-
                            StatefulSet (default) lists the claim among the StatefulSet's volumeClaimTemplates;
                            Operator mounts it as a plain volume, as is always done for a Keeper. The claim has the same name either way.
                          type: string
                        reclaimPolicy:
                          description: |-
                            Retain keeps a claim when its host or resource is removed; Delete does not. Default:
                            Delete, except that deleting the resource keeps its claims.
                          type: string
                        spec:
                          description: 'A Kubernetes PersistentVolumeClaimSpec: see
                            kubectl explain pvc.spec.'
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              templating:
                description: 'On a template: the installations to which it applies.'
                properties:
                  chiSelector:
                    description: Labels that an installation must have for the template
                      to apply.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  policy:
                    description: 'auto applies the template without being named in
                      useTemplates. Default: manual.'
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              tls:
                description: Certificates for clients and for traffic between hosts.
                properties:
                  dnsNames:
                    description: Further names for the issued certificates, such as
                      that of a load balancer.
                    items:
                      type: string
                    type: array
                  duration:
                    description: 'How long an issued certificate is valid, such as
                      2160h. Default: cert-manager''s.'
                    type: string
                  issuerRef:
                    description: The cert-manager issuer that signs a certificate
                      for each host.
                    properties:
                      group:
                        description: 'The API group of an external issuer. Default:
                          cert-manager.io.'
                        type: string
                      kind:
                        description: Issuer (default), ClusterIssuer, or the kind
                          of an external issuer.
                        type: string
                      name:
                        description: The issuer's name.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  renewBefore:
                    description: 'How long before its end an issued certificate is
                      renewed. Default: cert-manager''s.'
                    type: string
                  secretName:
                    description: 'Instead of an issuer: a Secret with tls.crt, tls.key
                      and ca.crt, for all hosts.'
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              troubleshoot:
                description: Keeps a container alive after its server fails, and removes
                  its probes.
                x-kubernetes-preserve-unknown-fields: true
              useTemplates:
                description: 'On an installation: the templates to merge, after the
                  automatic ones.'
                items:
                  description: TemplateUse names a ClickHouseInstallationTemplate.
                  properties:
                    name:
                      description: The template's name.
                      type: string
                    namespace:
                      description: 'The template''s namespace. Default: the installation''s,
                        then the operator''s.'
                      type: string
                    useType:
                      description: Only merge.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What the reconciler last observed.
            properties:
              action:
                description: Altinity's last step.
                type: string
              actionPlan:
                description: Altinity's comparison of those two.
                x-kubernetes-preserve-unknown-fields: true
              actions:
                description: Altinity's last ten steps.
                items:
                  type: string
                type: array
              chop-commit:
                description: That operator's commit.
                type: string
              chop-date:
                description: Altinity's build date.
                type: string
              chop-ip:
                description: Altinity's pod address.
                type: string
              chop-version:
                description: The version of the operator that last worked on the resource.
                type: string
              clusters:
                description: The number of clusters.
                type: integer
              conditions:
                description: Ready, Reconciling, Stalled and Degraded. Their messages
                  name what is awaited or wrong.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              endpoint:
                description: The DNS name of the first installation-wide Service.
                type: string
              endpoints:
                description: The DNS name of every installation-wide Service.
                items:
                  type: string
                type: array
              error:
                description: Why the current task was aborted.
                type: string
              errors:
                description: The last ten such errors since a task was completed,
                  newest first.
                items:
                  type: string
                type: array
              fqdns:
                description: The DNS name of each host.
                items:
                  type: string
                type: array
              generation:
                description: Altinity's record of the generation.
                format: int64
                type: integer
              hosts:
                description: The number of hosts in all clusters.
                type: integer
              hostsAdded:
                description: Altinity's count of hosts added in a run.
                type: integer
              hostsCompleted:
                description: Hosts that match the spec and need no more work.
                type: integer
              hostsDelete:
                description: Hosts that have left the spec and are still to be removed.
                type: integer
              hostsDeleted:
                description: Altinity's count of hosts deleted in a run.
                type: integer
              hostsReady:
                description: 'Hosts that serve: their pod is ready, and the shared
                  Services lead to it.'
                type: integer
              hostsUnchanged:
                description: Altinity's count of hosts left alone in a run.
                type: integer
              hostsUpdated:
                description: Altinity's count of hosts updated in a run.
                type: integer
              hostsWaiting:
                description: The first hosts that do not match the spec yet, with
                  what each waits for.
                items:
                  description: WaitingHost is a host that does not match the spec
                    yet.
                  properties:
                    for:
                      description: What it waits for.
                      type: string
                    missingSince:
                      description: Since when its pod has been missing, if it is.
                      format: date-time
                      type: string
                    name:
                      description: The name of the host's StatefulSet.
                      type: string
                  type: object
                type: array
              hostsWithReplicaCaughtUp:
                description: The hosts that Altinity saw catch up with their shard.
                items:
                  type: string
                type: array
              hostsWithTablesCreated:
                description: The hosts to which Altinity copied the schema.
                items:
                  type: string
                type: array
              members:
                description: |-
                  The addresses of a Keeper's members, for the installations that refer to it. Those that an edit
                  has removed stay listed until every member of the new spec serves.
                items:
                  description: Member is where clients reach one member of a Keeper.
                  properties:
                    host:
                      description: The DNS name of its Service.
                      type: string
                    port:
                      description: Its plain port, if that is open.
                      format: int32
                      type: integer
                    securePort:
                      description: Its TLS port, if that is open.
                      format: int32
                      type: integer
                  type: object
                type: array
              normalized:
                description: Altinity's expansion of the spec in a run.
                x-kubernetes-preserve-unknown-fields: true
              normalizedCompleted:
                description: Altinity's expansion of the last completed spec.
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                description: The metadata.generation that this status describes. It
                  starts at -1, so that Helm and Flux wait.
                format: int64
                type: integer
              pod-ips:
                description: Altinity's list of pod addresses.
                items:
                  type: string
                type: array
              pods:
                description: The pod of each host.
                items:
                  type: string
                type: array
              replicas:
                description: Altinity's count of replicas.
                type: integer
              restore:
                description: How far spec.restoreFrom has come.
                properties:
                  message:
                    description: What is awaited, or wrong.
                    type: string
                  missing:
                    description: What the backup says that it lacks.
                    items:
                      type: string
                    type: array
                  phase:
                    description: Pending, CreatingTables, LoadingData, CheckingData,
                      Completed or Failed.
                    type: string
                  rows:
                    description: Their rows.
                    format: int64
                    type: integer
                  tables:
                    description: The tables with data that have been checked, counted
                      once for each copy that was loaded.
                    type: integer
                  withheld:
                    description: The first views and other objects that would write
                      by themselves, and that wait for resumeStreams.
                    items:
                      type: string
                    type: array
                type: object
              retainedClaims:
                description: The first claims that the spec does not describe and
                  that were kept.
                items:
                  type: string
                type: array
              shards:
                description: The number of shards in all clusters.
                type: integer
              status:
                description: InProgress, Completed, Aborted or Terminating.
                type: string
              taskID:
                description: 'The current or last task: spec.taskID, or a generated
                  one.'
                type: string
              taskIDsCompleted:
                description: The last ten tasks that completed or were aborted, newest
                  first.
                items:
                  type: string
                type: array
              taskIDsStarted:
                description: The last ten tasks begun, newest first.
                items:
                  type: string
                type: array
              taskStartedAt:
                description: When the current or last task began.
                format: date-time
                type: string
              usedTemplates:
                description: The ClickHouseInstallationTemplates that were merged
                  in, in order.
                items:
                  description: UsedTemplate is a template that was merged into an
                    installation.
                  properties:
                    name:
                      description: The template's name.
                      type: string
                    namespace:
                      description: The template's namespace.
                      type: string
                    useType:
                      description: Always merge.
                      type: string
                  type: object
                type: array
              warnings:
                description: The warnings that the spec drew when it was admitted.
                items:
                  type: string
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
