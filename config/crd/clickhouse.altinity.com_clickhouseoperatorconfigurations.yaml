---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clickhouseoperatorconfigurations.clickhouse.altinity.com
spec:
  group: clickhouse.altinity.com
  names:
    kind: ClickHouseOperatorConfiguration
    listKind: ClickHouseOperatorConfigurationList
    plural: clickhouseoperatorconfigurations
    shortNames:
    - chopconf
    singular: clickhouseoperatorconfiguration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          ClickHouseOperatorConfiguration changes the defaults of every installation. Only those in
          the operator's namespace count, in the order of their names: later values win, and lists add
          up. A change needs no restart, and reaches an installation at that installation's next edit.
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
            description: The defaults.
            properties:
              admission:
                description: Exceptions to the webhook's rules. Gatehouse's own.
                properties:
                  warnOnly:
                    description: The rules that only warn in some namespaces, unless
                      the fault bears on data or access.
                    items:
                      description: LoweredRules names rules that only warn in some
                        namespaces.
                      properties:
                        namespaces:
                          description: The namespaces, by name.
                          items:
                            type: string
                          type: array
                        rules:
                          description: Either or both of unknown-field and bad-value.
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              alsologtostderr:
                description: An older name of logger.alsologtostderr.
                type: string
              annotation:
                description: The annotations of a resource that are copied to its
                  objects.
                properties:
                  exclude:
                    description: Keys never to copy.
                    items:
                      type: string
                    type: array
                  include:
                    description: 'The only keys to copy. Default: all.'
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              appendScopeLabels:
                description: An older name of label.appendScope.
                x-kubernetes-preserve-unknown-fields: true
              chCommonConfigsPath:
                description: An older name of clickhouse.configuration.file.path.common.
                type: string
              chConfigNetworksHostRegexpTemplate:
                description: An older name of clickhouse.configuration.network.hostRegexpTemplate.
                type: string
              chConfigUserDefaultNetworksIP:
                description: An older name of clickhouse.configuration.user.default.networksIP.
                items:
                  type: string
                type: array
              chConfigUserDefaultPassword:
                description: An older name of clickhouse.configuration.user.default.password.
                type: string
              chConfigUserDefaultProfile:
                description: An older name of clickhouse.configuration.user.default.profile.
                type: string
              chConfigUserDefaultQuota:
                description: An older name of clickhouse.configuration.user.default.quota.
                type: string
              chCredentialsSecretName:
                description: An older name of clickhouse.access.secret.name.
                type: string
              chCredentialsSecretNamespace:
                description: An older name of clickhouse.access.secret.namespace.
                type: string
              chHostConfigsPath:
                description: An older name of clickhouse.configuration.file.path.host.
                type: string
              chPassword:
                description: An older name of clickhouse.access.password.
                type: string
              chPort:
                description: An older name of clickhouse.access.port.
                x-kubernetes-preserve-unknown-fields: true
              chScheme:
                description: An older name of clickhouse.access.scheme.
                type: string
              chUsername:
                description: An older name of clickhouse.access.username.
                type: string
              chUsersConfigsPath:
                description: An older name of clickhouse.configuration.file.path.user.
                type: string
              chiTemplatesPath:
                description: An older name of template.chi.path.
                type: string
              clickhouse:
                description: Defaults for ClickHouse servers.
                properties:
                  access:
                    description: How the operator logs in to servers.
                    properties:
                      password:
                        description: That user's password.
                        type: string
                      port:
                        description: The HTTP port.
                        x-kubernetes-preserve-unknown-fields: true
                      rootCA:
                        description: The trusted certificate authority, as PEM.
                        type: string
                      scheme:
                        description: http, https or auto.
                        type: string
                      secret:
                        description: A Secret with the keys username and password.
                        properties:
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: Its namespace.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      timeouts:
                        description: Limits on the operator's queries.
                        properties:
                          connect:
                            description: Seconds to connect.
                            x-kubernetes-preserve-unknown-fields: true
                          query:
                            description: Seconds to answer.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      username:
                        description: The operator's user.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  addons:
                    description: Configuration added according to the server's version.
                    properties:
                      rules:
                        description: The additions.
                        items:
                          description: Addon is configuration for some server versions.
                          properties:
                            spec:
                              description: What they get.
                              properties:
                                configuration:
                                  description: Entries as under spec.configuration
                                    of an installation.
                                  properties:
                                    files:
                                      description: Files by name.
                                      x-kubernetes-preserve-unknown-fields: true
                                    profiles:
                                      description: Profiles by path.
                                      x-kubernetes-preserve-unknown-fields: true
                                    quotas:
                                      description: Quotas by path.
                                      x-kubernetes-preserve-unknown-fields: true
                                    settings:
                                      description: Server settings by path.
                                      x-kubernetes-preserve-unknown-fields: true
                                    users:
                                      description: Users by path.
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            version:
                              description: The versions, such as ">= 23.3".
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configuration:
                    description: Defaults for configuration files and users.
                    properties:
                      file:
                        description: Files on the operator's disk that every installation
                          gets.
                        properties:
                          path:
                            description: Their folders.
                            properties:
                              common:
                                description: Files that all hosts share.
                                type: string
                              host:
                                description: Files for each host.
                                type: string
                              user:
                                description: Files about users.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      network:
                        description: Defaults for the hosts from which users may connect.
                        properties:
                          hostRegexpTemplate:
                            description: |-
                              The networks/host_regexp of a user who has none, with the macros {chi} and
                              {namespace}. The default matches the installation's own pods.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      user:
                        description: Defaults for users.
                        properties:
                          default:
                            description: What every user starts from.
                            properties:
                              networksIP:
                                description: Networks from which every user may connect,
                                  besides ::1 and 127.0.0.1.
                                items:
                                  type: string
                                type: array
                              password:
                                description: The password of a user who has none.
                                  Without it, such a user is locked.
                                type: string
                              profile:
                                description: 'The profile of a user who names none.
                                  Default: default.'
                                type: string
                              quota:
                                description: 'The quota of a user who names none.
                                  Default: default.'
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configurationRestartPolicy:
                    description: The changes that need a restart.
                    properties:
                      rules:
                        description: Rules that follow the built-in ones. The last
                          match wins.
                        items:
                          description: VersionedRestartRules are the restart rules
                            for some server versions.
                          properties:
                            rules:
                              description: |-
                                Each maps a pattern, such as settings/logger/* or files/config.d/*.xml,
                                to whether a change there needs a restart.
                              items:
                                additionalProperties:
                                  description: |-
                                    Bool is a switch: true or false, yes or no, on or off, enabled or disabled,
                                    1 or 0, quoted or not, in any letter case.
                                  x-kubernetes-preserve-unknown-fields: true
                                type: object
                              type: array
                            version:
                              description: A pattern for the image's tag, such as
                                25.* or *.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  metrics:
                    description: How server metrics are collected.
                    properties:
                      excludeRegexp:
                        description: Patterns for the metrics to leave out, such as
                          ^metric\.OS.*CPU[0-9]+$.
                        items:
                          type: string
                        type: array
                      tablesRegexp:
                        description: 'A pattern for the system tables that hold metrics.
                          Default: ^(metrics|custom_metrics)$.'
                        type: string
                      timeouts:
                        description: Limits on a scrape.
                        properties:
                          collect:
                            description: 'Seconds for each host. Default: 9.'
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              excludeFromPropagationAnnotations:
                description: An older name of annotation.exclude.
                items:
                  type: string
                type: array
              excludeFromPropagationLabels:
                description: An older name of label.exclude.
                items:
                  type: string
                type: array
              includeIntoPropagationAnnotations:
                description: An older name of annotation.include.
                items:
                  type: string
                type: array
              includeIntoPropagationLabels:
                description: An older name of label.include.
                items:
                  type: string
                type: array
              keeper:
                description: Defaults for Keeper servers.
                properties:
                  configuration:
                    description: Defaults for configuration files.
                    properties:
                      file:
                        description: Files on the operator's disk that every Keeper
                          gets.
                        properties:
                          path:
                            description: Their folders.
                            properties:
                              common:
                                description: Files that all hosts share.
                                type: string
                              host:
                                description: Files for each host.
                                type: string
                              user:
                                description: Files about users.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              label:
                description: The labels of a resource that are copied to its objects.
                properties:
                  appendScope:
                    description: Whether a host's objects get labels with its position,
                      such as clusterScopeIndex.
                    x-kubernetes-preserve-unknown-fields: true
                  exclude:
                    description: Keys never to copy.
                    items:
                      type: string
                    type: array
                  include:
                    description: 'The only keys to copy. Default: all.'
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              log_backtrace_at:
                description: An older name of logger.log_backtrace_at.
                type: string
              logger:
                description: Logging. Use the flags that start with --zap instead.
                properties:
                  alsologtostderr:
                    description: Log to standard error as well as to files.
                    type: string
                  log_backtrace_at:
                    description: A line at which to log a stack trace.
                    type: string
                  logtostderr:
                    description: Log to standard error only.
                    type: string
                  stderrthreshold:
                    description: The least severity that goes to standard error.
                    type: string
                  v:
                    description: The verbosity.
                    type: string
                  vmodule:
                    description: The verbosity by file.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              logtostderr:
                description: An older name of logger.logtostderr.
                type: string
              metrics:
                description: The labels of exported metrics.
                properties:
                  annotations:
                    description: The annotations of a resource that become labels
                      too.
                    properties:
                      include:
                        description: 'Their keys. Default: none.'
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  labels:
                    description: Their labels.
                    properties:
                      exclude:
                        description: Keys to leave out.
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              onStatefulSetCreateFailureAction:
                description: An older name of reconcile.statefulSet.create.onFailure.
                type: string
              onStatefulSetUpdateFailureAction:
                description: An older name of reconcile.statefulSet.update.onFailure.
                type: string
              pod:
                description: Defaults for pods.
                properties:
                  terminationGracePeriod:
                    description: 'Seconds that a server has to stop, if its pod template
                      does not say. Default: 120, and 30 for Keeper.'
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              reconcile:
                description: How changes are rolled out.
                properties:
                  coordination:
                    description: How installations follow their Keepers. Gatehouse
                      always does.
                    properties:
                      keeper:
                        description: Keepers named by zookeeper.keeper.
                        properties:
                          onKeeperResourceUpdate:
                            description: none or reconcile.
                            type: string
                          readyTimeout:
                            description: Seconds to wait for the Keeper's pods.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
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
                  recovery:
                    description: When an aborted task is retried. Gatehouse never
                      stops trying.
                    properties:
                      from:
                        description: An older name of onStatus.
                        properties:
                          aborted:
                            description: After Aborted.
                            properties:
                              onPodNotReady:
                                description: none or retry.
                                type: string
                              onPodNotReadyThreshold:
                                description: How long a pod must be unready, such
                                  as 5m.
                                type: string
                              onPodReady:
                                description: none or retry.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          completed:
                            description: After Completed.
                            properties:
                              onPodNotReady:
                                description: none or retry.
                                type: string
                              onPodNotReadyThreshold:
                                description: How long a pod must be unready, such
                                  as 5m.
                                type: string
                              onPodReady:
                                description: none or retry.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      onStatus:
                        description: By the status in which it ended.
                        properties:
                          aborted:
                            description: After Aborted.
                            properties:
                              onPodNotReady:
                                description: none or retry.
                                type: string
                              onPodNotReadyThreshold:
                                description: How long a pod must be unready, such
                                  as 5m.
                                type: string
                              onPodReady:
                                description: none or retry.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          completed:
                            description: After Completed.
                            properties:
                              onPodNotReady:
                                description: none or retry.
                                type: string
                              onPodNotReadyThreshold:
                                description: How long a pod must be unready, such
                                  as 5m.
                                type: string
                              onPodReady:
                                description: none or retry.
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  runtime:
                    description: How much happens at once.
                    properties:
                      reconcileCHIsThreadsNumber:
                        description: Installations worked on at once.
                        x-kubernetes-preserve-unknown-fields: true
                      reconcileCHKsThreadsNumber:
                        description: Keepers worked on at once.
                        x-kubernetes-preserve-unknown-fields: true
                      reconcileShardsMaxConcurrencyPercent:
                        description: 'The limit as a share of the cluster''s shards.
                          Default: 50.'
                        x-kubernetes-preserve-unknown-fields: true
                      reconcileShardsThreadsNumber:
                        description: 'The limit as a number. Default: 5.'
                        x-kubernetes-preserve-unknown-fields: true
                      threadsNumber:
                        description: An older name of reconcileCHIsThreadsNumber.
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
              reconcileThreadsNumber:
                description: An older name of reconcile.runtime.reconcileCHIsThreadsNumber.
                x-kubernetes-preserve-unknown-fields: true
              reconcileWaitExclude:
                description: An older name of reconcile.host.wait.exclude.
                x-kubernetes-preserve-unknown-fields: true
              reconcileWaitInclude:
                description: An older name of reconcile.host.wait.include.
                x-kubernetes-preserve-unknown-fields: true
              revisionHistoryLimit:
                description: An older name of statefulSet.revisionHistoryLimit.
                x-kubernetes-preserve-unknown-fields: true
              security:
                description: The security of the operator's own connections.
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
                  fips:
                    description: FIPS mode.
                    x-kubernetes-preserve-unknown-fields: true
                  images:
                    description: The images that may run.
                    x-kubernetes-preserve-unknown-fields: true
                  ipc:
                    description: Connections between the operator's containers.
                    x-kubernetes-preserve-unknown-fields: true
                  kubernetes:
                    description: Connections to the API server.
                    x-kubernetes-preserve-unknown-fields: true
                  policy:
                    description: How strictly these settings are enforced.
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
              statefulSet:
                description: Defaults for StatefulSets.
                properties:
                  revisionHistoryLimit:
                    description: 'How many old revisions a StatefulSet keeps. Default:
                      10.'
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              statefulSetUpdatePollPeriod:
                description: An older name of reconcile.statefulSet.update.pollInterval.
                x-kubernetes-preserve-unknown-fields: true
              statefulSetUpdateTimeout:
                description: An older name of reconcile.statefulSet.update.timeout.
                x-kubernetes-preserve-unknown-fields: true
              status:
                description: The optional fields of status.
                properties:
                  fields:
                    description: The optional fields to write.
                    properties:
                      action:
                        description: status.action.
                        x-kubernetes-preserve-unknown-fields: true
                      actions:
                        description: status.actions.
                        x-kubernetes-preserve-unknown-fields: true
                      error:
                        description: status.error.
                        x-kubernetes-preserve-unknown-fields: true
                      errors:
                        description: status.errors.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              stderrthreshold:
                description: An older name of logger.stderrthreshold.
                type: string
              template:
                description: Templates that are files on the operator's disk.
                properties:
                  chi:
                    description: Templates for installations.
                    properties:
                      path:
                        description: The folder on the operator's disk.
                        type: string
                      policy:
                        description: ApplyOnNextReconcile or ReadOnStart.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  chk:
                    description: Templates for Keepers.
                    properties:
                      path:
                        description: The folder on the operator's disk.
                        type: string
                      policy:
                        description: ApplyOnNextReconcile or ReadOnStart.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              terminationGracePeriod:
                description: An older name of pod.terminationGracePeriod.
                x-kubernetes-preserve-unknown-fields: true
              v:
                description: An older name of logger.v.
                type: string
              vmodule:
                description: An older name of logger.vmodule.
                type: string
              watch:
                description: What to watch. Use the flag --watch-namespaces instead.
                properties:
                  configuration:
                    description: What a change of configuration does.
                    properties:
                      onChange:
                        description: none, ignore or restart.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  namespaces:
                    description: A list of namespaces, or lists under include and
                      exclude.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              watchNamespaces:
                description: An older name of watch.namespaces.include.
                items:
                  type: string
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources: {}
