package review_test

import (
	"strings"

	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// mistake is some edits, separated by " | ", and the one finding that they draw.
// The words of says are separated by " ... ".
type mistake struct {
	edits string
	rule  *finding.Rule
	says  string
}

const (
	entry     = "refs.serviceTemplate=svc | service.name=svc | "
	perHost   = "refs.replicaServiceTemplate=svc | service.name=svc | "
	three     = "layout.replicasCount=3 | "
	keeperAt  = "config.zookeeper.nodes=[{host: zk}] | "
	certified = "settings.openSSL/server={certificateFile: /tls/crt, privateKeyFile: /tls/key} | "
	app       = "users.app/password=x | "
)

var mistakesInEither = []mistake{
	{"spec.sotp=yes", finding.UnknownField, `spec.sotp: unknown field; did you mean "stop"?`},
	{"claim.spec.storageclassname=fast", finding.UnknownField, `letter case matters: write "storageClassName"`},
	{
		"claim.spec.accessModes= | claim.spec.accessMode=[ReadWriteOnce]", finding.UnknownField,
		`did you mean "accessModes"?`,
	},
	{"cluster.replicasCount=3", finding.UnknownField, "it belongs under spec.configuration.clusters[0].layout"},
	{"container.volumes=[{name: v}]", finding.UnknownField, "it belongs under spec.templates.podTemplates[0].spec"},
	{"pod.spec.resources.limit={cpu: 1}", finding.UnknownField, `did you mean "limits"?`},
	{"pod.spec.securityContext.capabilities={add: [X]}", finding.UnknownField, "spec.containers[].securityContext"},
	{"claim.spec.resources.requests.storage=10GB", finding.WrongType, `"10GB" is not a quantity; did you mean "10Gi"?`},
	{"container.resources.limits.cpu='1e999999999'", finding.WrongType, "is not a quantity"},
	{
		"container.env=[{name: A, value: 1}]", finding.WrongType,
		"env[0].value: must be a string, but is a whole number; put it in quotes",
	},
	{"container.ports=[{containerPort: '80'}]", finding.WrongType, "remove the quotes"},
	{"container.imagePullPolicy=always", finding.WrongType, `did you mean "Always"?`},
	{"pod.spec.volumes={name: v}", finding.WrongType, "must be a list, but is a map"},
	{"spec.stop=maybe", finding.BadValue, `"maybe" is neither true nor false`},
	{"layout.replicasCount=-1", finding.BadValue, "replicasCount: -1 is too low"},
	{"layout.replicasCount=0", finding.BlankCount, "replicasCount: is read as if it were not set ... spec.stop"},
	{"layout.replicasCount=''", finding.BlankCount, "replicasCount"},
	{"layout={replicasCount: null}", finding.BlankCount, "replicasCount"},
	{"layout.replicas=[null]", finding.BadValue, "write {}"},
	{"claim.reclaimPolicy=Retian", finding.BadValue, `did you mean "Retain"?`},
	{"annotations.gatehouse~dev/xml-values=yaml", finding.BadValue, "choose from raw, text"},
	{"container.image=server:24.3.2", finding.UnsupportedRelease, "24.3 is outside the supported releases, 24.8 to"},
	{"container.image=server:27.1", finding.UnsupportedRelease, "to 26.x"},
	{"layout.replicasCount=1001", finding.OverLimit, "layout: brings the resource to 1001 hosts"},
	{"settings." + strings.Repeat("a/", 33) + "=1", finding.OverLimit, "nested more than 32"},
	{"files.big=" + strings.Repeat("x", 600<<10), finding.OverLimit, "512 KiB"},
	{
		"settings.a='" + strings.Repeat(`"`, 200<<10) + "'", finding.OverLimit,
		"common-configd would be larger than Kubernetes' limit",
	},
	{"spec.tls={}", finding.BadTLS, "needs issuerRef.name or secretName"},
	{"spec.tls={secretName: own, issuerRef: {name: ca}}", finding.BadTLS, "cannot stand beside issuerRef"},
	{"spec.tls.issuerRef={name: ca, kind: Isuer}", finding.BadTLS, `did you mean "Issuer"?`},
	{"spec.tls={issuerRef: {name: ca}, duration: 90d}", finding.BadTLS, "is not a duration"},
	{"spec.tls={issuerRef: {name: ca}, duration: 2h, renewBefore: 3h}", finding.BadTLS, "less than the duration"},
	{"spec.tls={issuerRef: {name: ca}, dnsNames: ['a b']}", finding.BadTLS, "spec.tls.dnsNames[0]"},
	{"spec.tls={secretName: own, duration: 2h}", finding.NoEffect, "without issuerRef"},
	{"spec.security.clickhouse.tls.rootCA=text", finding.BadValue, "holds no certificate"},
	{"annotations.gatehouse~dev/allow-dataloss=x", finding.NoEffect, `did you mean "gatehouse.dev/allow-data-loss"?`},
	{"files.other/a~xml=<clickhouse/>", finding.NoEffect, "no such directory"},
	{"cluster.files.users~d/a~xml=<clickhouse/>", finding.NoEffect, "can only go into conf.d"},
	{"pod.metadata.name=x", finding.NoEffect, "use generateName"},
	{entry + "cluster.templates.serviceTemplate=svc", finding.NoEffect, "use clusterServiceTemplate here"},
	{entry + "layout.replicas.0.templates.clusterServiceTemplate=svc", finding.NoEffect, "has no effect on a replica"},

	{
		"refs.podTemplate=pods", finding.UnknownTemplate,
		`spec.defaults.templates.podTemplate: "pods" ... did you mean "pod"?`,
	},
	{
		"cluster.templates.volumeClaimTemplate=dat", finding.UnknownTemplate,
		`clusters[0].templates.volumeClaimTemplate ... "data"`,
	},
	{
		"layout.replicas.0.templates.logVolumeClaimTemplate=pod", finding.UnknownTemplate,
		"it is in spec.templates.podTemplates",
	},
	{
		"layout.replicas.0.shards.0.templates.hostTemplate=x", finding.UnknownTemplate,
		"replicas[0].shards[0].templates.hostTemplate ... that list is empty",
	},
	{entry + "refs.serviceTemplates=[svc, svx]", finding.UnknownTemplate, "serviceTemplates[1]"},
	{"claims.1={name: data, spec: " + fixture.Small + "}", finding.NoEffect, `[1]: "data" is a copy of`},
	{
		"claims.1={name: data, reclaimPolicy: Retain, spec: " + fixture.Small + "}", finding.DuplicateTemplate,
		"volumeClaimTemplates[1].name",
	},
	{
		"spec.templates.hostTemplates=[{name: h}, {name: h}] | refs.hostTemplate=h", finding.NoEffect,
		`hostTemplates[1]: "h" is a copy`,
	},
	{
		"refs.podTemplate=base | cluster.templates.podTemplate=pod", finding.NoEffect,
		`"base" ... no host ends up with it`,
	},
	{
		"refs.dataVolumeClaimTemplate=base | layout.replicas=[{templates: {dataVolumeClaimTemplate: data}}]",
		finding.NoEffect, "no host ends up with it",
	},
	{
		three + "refs.podTemplate=base | layout.replicas=[{templates: {podTemplate: pod}}]", finding.UnknownTemplate,
		`"base" is not in`,
	},
	{
		"refs.replicaServiceTemplate=gone | cluster.templates.replicaServiceTemplate=svc | service.name=svc",
		finding.UnknownTemplate, `"gone" is not in`,
	},
	{entry + "refs.serviceTemplates=[two] | services.1.name=two", finding.NoEffect, "only one is made"},
	{
		entry + "service.generateName=front | cluster.templates.clusterServiceTemplate=svc", finding.NoEffect,
		`a second Service "front" for the same hosts`,
	},
	{"claim.persistentVolumeReclaimPolicy=Retain", finding.UnknownField, "write reclaimPolicy, beside the name"},
	{"claim.spec.persistentVolumeReclaimPolicy=Retain", finding.UnknownField, "write reclaimPolicy"},
	{"spec.image=server:25.8", finding.UnknownField, "write spec.templates.podTemplates[].spec.containers[].image"},
	{"spec.replicas=3", finding.UnknownField, "layout.replicasCount"},
	{
		"pod.spec.image=server:25.8", finding.UnknownField,
		"it belongs under spec.templates.podTemplates[0].spec.containers",
	},
	{"settings.macros/layer={shard}", finding.BadValue, "settings[macros/layer]: is a map with no value ... in quotes"},
	{"cluster.settings.macros.layer={}", finding.BadValue, "in quotes"},
	{"settings.own/key={replica}", finding.BadValue, "in quotes"},
	{"settings.own/key={word}", finding.NoEffect, "sets nothing ... in quotes"},
	{"settings.own/key=[{replica}]", finding.BadSetting, "put a word in braces in quotes"},
	{"pod.generateName={chi}", finding.WrongType, "YAML reads a word in braces"},
	{"pod.metadata.labels.a={shard}", finding.WrongType, "YAML reads a word in braces"},
	{"settings.logger/@replace=1", finding.BadSetting, "cannot be the name of an XML element"},
	{"settings.logger/level=verbose", finding.Unworkable, "no level of logging"},
	{"files.z~yaml='logger: {level: warn}'", finding.Unworkable, "files[z.yaml][logger/level]"},
	{"cluster.files.a~yaml='logger: {level: debug}'", finding.NoEffect, "the stock file ... is read later"},
	{"files.a~yaml=<clickhouse><a>1</a></clickhouse>", finding.NoEffect, "end its name with .xml"},
	{`files.a~xml=<clickhouse><a from_env="A">1</a></clickhouse>`, finding.Unworkable, "both from_env and a value"},
	{
		"layout.replicasCount=999 | cluster.files.big=" + strings.Repeat("x", 30<<10), finding.OverLimit,
		"clusters[0]: with a copy for each host ... 24 MiB",
	},
	{
		"layout.replicasCount=999 | pod.metadata.annotations.a=" + strings.Repeat("x", 30<<10), finding.OverLimit,
		"podTemplates: with a copy for each host",
	},
	{"service.name=idle", finding.UnusedTemplate, `serviceTemplates[0]: "idle" is not used`},
	{"cluster.name=Main", finding.BadName, `clusters[0].name ... did you mean "main"?`},
	{"cluster.name=sixteen-letters1", finding.BadName, "cut 1 character"},
	{"metadata.name=" + strings.Repeat("n", 40), finding.BadName, "metadata.name ... cut 3 characters"},
	{"metadata.name=a.b", finding.BadName, "metadata.name"},
	{"layout.replicas.0.name=A_1", finding.BadName, `replicas[0].name ... did you mean "a-1"?`},
	{"pod.generateName=x-{hots}", finding.BadName, `"{hots}" is not defined here; did you mean "{host}"?`},
	{entry + "service.generateName=x-{shard}", finding.BadName, "this object has only"},
	{entry + "service.generateName=1st", finding.BadName, "start with a letter"},
	{"spec.namespaceDomainPattern='%s.%s.local'", finding.BadName, "namespaceDomainPattern"},
	{
		three + "pod.generateName=same", finding.NameCollision,
		`generateName: gives more than one StatefulSet the name "same"`,
	},
	{three + perHost + "service.generateName=same", finding.NameCollision, "generateName: gives more than one Service"},
	{
		entry + "refs.serviceTemplates=[two] | services.1={name: two, spec: {clusterIP: None}}", finding.NameCollision,
		"serviceTemplates[1].generateName",
	},
	{"layout.replicas=[{name: a}, {name: a}, {}]", finding.NameCollision, "replicas[1].name"},
	{"files={a.txt: x, config.d/a.txt: z}", finding.NameCollision, `a file named "a.txt"`},
	{
		"settings={x/y: {valueFrom: {secretKeyRef: {name: s, key: a}}}, x_y: {valueFrom: {secretKeyRef: {name: " +
			"s, key: b}}}}", finding.NameCollision, "CONFIGURATION_SETTINGS_X_Y",
	},
	{"pod.metadata.annotations.a='{shrad}'", finding.DoubtfulMacro, `did you mean "{shard}"?`},

	{"pod.metadata.labels.a='no spaces'", finding.BadMetadata, "metadata.labels.a"},
	{"claim.metadata.labels.a='{nope}'", finding.BadMetadata, `"{nope}" is not defined`},
	{
		"container.resources={requests: {memory: 2Gi}, limits: {memory: 1Gi}}", finding.BadPod,
		"requests.memory: 2Gi is above the limit of 1Gi",
	},
	{"container.resources.limits.mem=1Gi", finding.BadPod, "is not a resource"},
	{
		"container.volumeMounts=[{name: cold, mountPath: /cold}]", finding.BadPod,
		`volumeMounts[0].name: "cold" is neither`,
	},
	{"container.ports=[{name: a, containerPort: 70000}]", finding.BadPod, "70000 is not between"},
	{"container.ports=[{name: a, containerPort: 1}, {name: a, containerPort: 2}]", finding.BadPod, "ports[1].name"},
	{
		"container.env=[{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", finding.BadPod,
		"only one of them",
	},
	{"container.livenessProbe={periodSeconds: 1}", finding.BadPod, "needs a key such as httpGet"},
	{"pod.spec.containers.1={name: side}", finding.BadPod, "containers[1].image: is required"},
	{"pod.spec.volumes=[{name: v, emptyDir: {}, hostPath: {path: /}}]", finding.BadPod, "only one of them"},
	{"pod.spec.tolerations=[{operator: Exists, value: x}]", finding.BadPod, "tolerations[0].value"},
	{
		"pod.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=[{}]", finding.BadPod,
		"topologyKey: is required",
	},
	{"claim.spec.resources=", finding.BadClaim, "storage: is required"},
	{"claim.spec.accessModes=", finding.BadClaim, "accessModes: is required"},
	{
		entry + "service.spec={type: NodePort, clusterIP: None, ports: [{port: 80}]}", finding.BadService,
		"clusterIP: does not go with the type NodePort",
	},
	{entry + "service.spec={externalTrafficPolicy: Local}", finding.BadService, "externalTrafficPolicy"},
	{entry + "service.spec={loadBalancerSourceRanges: [10.0.0.0/8]}", finding.BadService, "set type to LoadBalancer"},
	{entry + "service.spec={ports: [{name: a, port: 1}, {port: 2}]}", finding.BadService, "ports[1].name: is required"},
	{entry + "service.spec={ipFamilies: [IPv4, IPv6]}", finding.BadService, "ipFamilyPolicy"},
	{
		three + "refs.shardServiceTemplate=svc | " + entry +
			"service.spec={type: NodePort, ports: [{port: 1, nodePort: 30001}]}", finding.BadService,
		"nodePort: 30001/TCP would be claimed twice",
	},
	{"cluster.insecure=no", finding.BadPorts, "no port for the native protocol"},
	{"claim.spec.reclaimPolicy=Retain", finding.ReclaimMisplaced, "one level too deep"},
	{"claim.reclaimPolicy=Delete | claim.spec.reclaimPolicy=Retain", finding.ReclaimConflict, "says Retain"},
	{"container.resources.limits.memory=512m", finding.DoubtfulPod, "less than a megabyte"},
	{entry + "service.spec.ports=[{port: 1, targetPort: nope}]", finding.DoubtfulService, `no port named "nope"`},
	{perHost + "service.spec.type=NodePort", finding.DoubtfulService, "outside the cluster"},
	{perHost + "service.spec.selector={a: b}", finding.DoubtfulService, "cuts the host off"},
	{perHost + "service.spec.ports=[{name: tcp, port: 9000}]", finding.DoubtfulService, "port is not passed on"},
	{"refs.dataVolumeClaimTemplate= | claims=", finding.NoStorage, "dataVolumeClaimTemplate: is not set"},
	{"container.image=clickhouse/server", finding.FloatingImage, "pin a version"},
	{"container.image=registry:5000/clickhouse/server:latest", finding.FloatingImage, "latest"},
	{entry + "service.spec.type=LoadBalancer", finding.WeakAccess, "set loadBalancerSourceRanges"},

	{"settings.logger level=x", finding.BadSetting, `"logger level" cannot be the name of an XML element`},
	{"layout.replicas.0.settings.a><b=x", finding.BadSetting, "replicas[0].settings"},
	{"settings={x: 1, x/y: 2}", finding.BadSetting, "has a value of its own"},
	{"settings={x/y: 1, x: {'y': 2}}", finding.BadSetting, "sets the same key"},
	{"settings.x=[{a: b}]", finding.BadSetting, "only plain values"},
	{"settings.x=18446744073709551615", finding.BadSetting, "put it in quotes"},
	{`settings.x="\x01"`, finding.BadSetting, "control character"},
	{"settings.x=<a>1</a>", finding.AmbiguousXML, "gatehouse.dev/xml-values"},
	{"cluster.settings.x=a &amp; b", finding.AmbiguousXML, "could be XML or text"},
	{`files.a~xml="<clickhouse>\n<a>\n</clickhouse>"`, finding.BadFile, "files[a.xml]: is malformed: line 3"},
	{`cluster.files.a~yaml="a: 1\nb: c: d"`, finding.BadFile, "line 2"},
	{"files.a~xml=<config/>", finding.BadFile, "use <clickhouse>"},
	{"settings.x={valueFrom: {secretKeyRef: {name: s}}}", finding.BadPassword, "needs the valid name of a Secret"},
	{"settings.x={secretKeyRef: {name: s, key: k}}", finding.BadSetting, "write it as {valueFrom"},
	{"files={a.yaml: {max_connections: 5}}", finding.BadSetting, "put | after"},
	{`files.a~xml=<clickhouse><a b="" b=""/></clickhouse>`, finding.BadFile, "written twice"},
	{"files.storage=<clickhouse></clickhouse>", finding.NoEffect, "end its name with .xml"},
	{"files.a~xml=<clickhouse><x>1</x></clickhouse> | cluster.settings.x=2", finding.NoEffect, "a.xml sets it too"},
	{
		"files.a~xml=<clickhouse><x/></clickhouse> | cluster.files.a~xml=<clickhouse/>", finding.NoEffect,
		"does not replace",
	},
	{"settings.max_server_memory_usage=10GB", finding.DoubtfulSetting, `cannot read "10GB"`},
	{"container.image=ClickHouse/Server::25.8", finding.BadPod, "is not of the form"},
	{
		"container.env=[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.nam}}}]", finding.BadPod,
		`did you mean "metadata.name"?`,
	},
	{"container.envFrom=[{secretRef: {}}]", finding.BadPod, "secretRef.name: is required"},
	{"pod.spec.securityContext.fsGroup=-1", finding.BadPod, "not a valid id"},
	{
		"pod.spec.volumes=[{name: v, configMap: {name: c, items: [{key: k, path: /abs}]}}]", finding.BadPod,
		"relative path",
	},
	{"container.readinessProbe.httpGet.port=htp", finding.DoubtfulPod, `no port named "htp"`},
	{"claim.spec.volumeMode=Block", finding.BadClaim, "block device"},
	{"settings.max_conections=1", finding.DoubtfulSetting, `did you mean "max_connections"?`},
}

var mistakesInClickHouse = []mistake{
	{"config.zookeeper={nodes: [{host: zk}], root: /a} | cluster.zookeeper.root=/b", finding.NoEffect, "its own nodes"},
	{"container.image=server:26.3-distroless | spec.troubleshoot=yes", finding.BadValue, "needs a shell"},
	{"layout={shardsCount: 2147483647, replicasCount: 2147483647}", finding.OverLimit, "layout"},
	{"config.clusters.1.name=main", finding.NameCollision, "clusters[1].name"},
	{
		keeperAt + "layout={replicasCount: 2, shards: [{name: fourteen-chars}]}", finding.NameCollision,
		"shards[0].name ... first 15 characters",
	},
	{
		"pod.spec.volumes=[{name: v}] | container.volumeMounts=[{name: v, mountPath: /etc/clickhouse-server/users.d}]",
		finding.DoubtfulPod, "users and passwords",
	},
	{"users.app/password={from: s}", finding.BadPassword, "must be a string or have valueFrom"},
	{"users.app/password=012345", finding.WeakAccess, "put it in quotes"},
	{"users={default/password: null}", finding.WeakAccess, "sets no password"},
	{"users.default/networks/ip=0.0.0.0/0.0.0.0", finding.WeakAccess, "with no password"},
	{app + "users.app/profile=readonly | profiles.readonly=_removed_", finding.BadUser, `the profile "readonly"`},
	{"settings.default_profile=nope", finding.BadUser, `the profile "nope"`},
	{
		"cluster.settings.profiles/default/max_memry_usage=1", finding.DoubtfulSetting,
		`did you mean "max_memory_usage"?`,
	},
	{"config.quotas.q/interval/querys=1", finding.DoubtfulSetting, `did you mean "queries"?`},
	{"settings.prometheus/port=9000", finding.DoubtfulSetting, "both the host's tcpPort"},
	{"layout={replicasCount: 3, shards: [{replicas: [{name: x}]}]}", finding.NoEffect, "every shard has"},
	{"layout.shardsCount='0'", finding.BlankCount, "shardsCount"},
	{"settings.path=/data/", finding.PathOutsideVolume, `settings.path: puts path at "/data" ... /var/lib/clickhouse`},
	{"settings.path=/var/lib/clickhouse-new", finding.PathOutsideVolume, "no data volume"},
	{"settings.path=/var/lib/clickhouse/../x", finding.PathOutsideVolume, `"/var/lib/x"`},
	{
		"files.a~xml=<clickhouse><path>/data</path></clickhouse>", finding.PathOutsideVolume,
		"files[a.xml].path: puts path",
	},
	{`cluster.files.a~yaml="path: /data"`, finding.PathOutsideVolume, "puts path"},
	{"cluster.name=1st", finding.BadName, "starts with a digit"},
	{"layout={shardsCount: 1, shards: [{}, {}]}", finding.NoEffect, "shardsCount: 1 has no effect"},
	{"layout.shards=[{replicasCount: 1, replicas: [{}, {}]}]", finding.NoEffect, "replicas[1]: has no effect"},
	{"spec.templating.policy=auto", finding.NoEffect, "only in a ClickHouseInstallationTemplate"},
	{"spec.reconcile.statefulSet.create.onFailure=delete", finding.NoEffect, "acts as abort"},
	{"spec.reconcile.host.hooks.pre=[{sql: {queries: [SELECT 1]}}]", finding.BadValue, "events: is required"},
	{
		"spec.reconcile.host.hooks.pre=[{events: [HostCreate], sql: {queries: [SELECT 1]}}]", finding.NoEffect,
		"never fires a pre hook",
	},
	{certified + "cluster.secure=yes | cluster.insecure=no", finding.Unchecked, "does not verify the certificates"},
	{"cluster.secure=yes", finding.DoubtfulSetting, "nothing gives the server a certificate"},
	{app + "users.app/profile={readonly}", finding.BadValue, "users[app/profile] ... in quotes"},
	{"files.a~xml=<clickhouse><profiles><a/></profiles></clickhouse>", finding.NoEffect, "users.d/"},
	{
		"files.users~d/a~yaml='users: {a: {profile: default}}'", finding.Unworkable,
		"files[users.d/a.yaml] ... no password",
	},
	{
		"files.users~d/a~yaml='users: {a: {password: x, profile: gone}}'", finding.BadUser,
		`files[users.d/a.yaml][users/a/profile]: the profile "gone"`,
	},
	{"files.a~yaml='max_connections: many'", finding.DoubtfulSetting, `files[a.yaml].max_connections ... cannot read`},
	{
		"files.users~d/a~yaml='users: {clickhouse_operator: {access_management: 1}}'", finding.NoEffect,
		"runs its SQL as gatehouse_reconciler",
	},
	{
		`files.a~xml="<clickhouse><max_connections>\n 1\n</max_connections></clickhouse>"`, finding.DoubtfulSetting,
		"white space",
	},
	{app + `users.app/profile="default\n"`, finding.DoubtfulSetting, "white space"},
	{
		"settings.storage_configuration/disks/hot-1/path=/var/lib/clickhouse/a/", finding.Unworkable,
		`"hot-1" has more than`,
	},
	{"files.users~d/00~yaml='profiles: {default: {log_queries: 0}}'", finding.NoEffect, "write it under profiles"},
	{"settings.max_connections=5 | files.z~yaml='max_connections: 7'", finding.NoEffect, "the file z.yaml sets it too"},
	{"settings.max_connections=5 | files.a~yaml='max_connections: 7'", finding.NoEffect, "overrides the value"},
	{"settings.tcp_port=9004", finding.DoubtfulSetting, "both the host's tcpPort and its mysql_port"},
	{"settings.prometheus/port=9005", finding.DoubtfulSetting, "prometheus/port ... postgresql_port"},
	{`files.a~xml=<clickhouse><http_port remove="1"/></clickhouse>`, finding.DoubtfulSetting, "closes a port"},
	{app + "users.app/grants/query=GRANT SELECT ON *.* TO app", finding.DoubtfulSetting, "leave out TO"},
	{"config.quotas.default/interval/duration=1h", finding.DoubtfulSetting, "a number of seconds"},
	{
		app + "files.users~d/z~yaml='users: {app: {password: y}}'", finding.Unworkable,
		"under spec.configuration.users too",
	},
	{
		`files.users~d/a~xml=<clickhouse><users><default remove="1"/></users></clickhouse>`, finding.Unworkable,
		"write default: _removed_",
	},
	{"settings.background_pool_size=4", finding.DoubtfulSetting, "background_pool_size ... does not start"},
	{"settings.storage_configuration/disks/cold/path=/var/lib/clickhouse/cold", finding.Unworkable, "must end with /"},
	{
		"settings.storage_configuration/policies/p/volumes/v/disk=cold", finding.Unworkable,
		`the disk "cold" is not in storage_configuration`,
	},
	{"settings.query_log={engine: ENGINE = Null, ttl: event_date}", finding.Unworkable, "ttl beside the engine"},
	{"files.a~xml=<clickhouse><tcp_port>9100</tcp_port></clickhouse>", finding.DoubtfulSetting, "is not 9000"},
	{entry + "service.spec.ports=[{port: 1}]", finding.DoubtfulService, "no port on which the server listens"},
	{
		"cluster.templates.clusterServiceTemplate=svc | service={name: svc, generateName: 'clickhouse-{chi}'}",
		finding.NoEffect, `"clickhouse-demo" for the same hosts`,
	},
	{
		"cluster.templates.clusterServiceTemplate=svc | service={name: svc, generateName: 'clickhouse-{chi}'} | " +
			"config.clusters.1.name=second", finding.NameCollision, "more than one Service",
	},
	{app + "users.app/password_sha256_hex=" + strings.Repeat("a", 64), finding.NoEffect, "keep one password"},
	{"layout.shards.0.replicas.0.tcpPort=8123", finding.BadPorts, "tcpPort and httpPort would both be 8123"},
	{"settings.http_port=web", finding.BadPorts, "must be one port number"},
	{"layout.replicasCount=2", finding.NoKeeper, "add spec.configuration.zookeeper"},
	{"config.zookeeper.nodes=[{port: 1}]", finding.BadLayout, "host: is required"},
	{"config.zookeeper.nodes=[{host: 'zk:2181'}]", finding.BadValue, "with the port under port"},
	{"spec.useTemplates=[{name: base}]", finding.MissingTemplate, `no ClickHouseInstallationTemplate "base" yet`},
	{"spec.useTemplates=[{name: base, namespace: other}]", finding.ForeignNamespace, "--template-namespaces"},
	{"users.app/k8s_secret_password=other/s/k", finding.ForeignNamespace, "--secret-namespaces"},
	{"users.app/k8s_secret_password=s", finding.BadPassword, "secret/key"},
	{
		"users.default/password_sha256_hex=abc", finding.BadPassword,
		"users[default/password_sha256_hex]: must be 64 hexadecimal digits",
	},
	{"users.app/password_double_sha1_hex=" + strings.Repeat("z", 40), finding.BadPassword, "other characters"},
	{app + "users.app/ldap/server=l", finding.BadPassword, "two ways to log in"},
	{"users.report/profile=default", finding.LockedUser, `"report" has no password ... is locked`},
	{"users.app/password=''", finding.LockedUser, `"app" has no password`},
	{
		"users={default/password: '', default/networks/ip: 10.0.0.0/8}", finding.EmptyPassword,
		"users[default/password] ... no_password",
	},
	{"users.default/networks/ip=10.0.0.0/8", finding.WeakAccess, "outside its pod, with no password"},
	{"users.gatehouse_peer/password=x", finding.NameCollision, "Gatehouse's own user"},
	{"users={'app/password:x': null}", finding.BadSetting, "users[app/password:...] ... a colon and a space"},
	{app + "users.app/networks/ip=[10.0.0.0/33]", finding.BadUser, `"10.0.0.0/33" is not an address or a network`},
	{app + "users.app/networks/host_regexp='*.example'", finding.BadUser, "not a regular expression"},
	{app + "users.app/profile=analyst | profiles.analysts/readonly=1", finding.BadUser, `did you mean "analysts"?`},
	{app + "users.app/quota=small", finding.BadUser, `the quota "small"`},
	{
		app + "users.app/grants/query=GRANT SELECT ON *.* | users.app/access_management=1", finding.BadUser,
		"refuses it beside",
	},
	{app + "users.app/grants/query=SELECT ON *.*", finding.BadUser, "must start with GRANT"},
	{"spec.defaults.distributedDDL.profile=ddl", finding.BadUser, `the profile "ddl"`},
	{"profiles.max_memory_usage=1", finding.BadSetting, `write "default/max_memory_usage"`},
	{"profiles.default/max_memory_usge=1", finding.DoubtfulSetting, `did you mean "max_memory_usage"?`},
	{"profiles.default/max_memory_usage=10GB", finding.DoubtfulSetting, `cannot read "10GB"`},
	{"profiles.default/max_server_memory_usage=1", finding.DoubtfulSetting, "is a server setting"},
	{"layout.shards.0.settings.max_memory_usage=1", finding.DoubtfulSetting, "move it to spec.configuration.profiles"},
	{"settings.merge_tree/parts_to_throw_inserts=1", finding.DoubtfulSetting, `did you mean "parts_to_throw_insert"?`},
	{app + "users.app/network/ip=10.0.0.1", finding.DoubtfulSetting, `did you mean "networks"?`},
}

var mistakesInKeeper = []mistake{
	{"layout.replicasCount=4", finding.EvenEnsemble, "replicasCount: 4 members"},
	{"settings.keeper_server/log_storage_path=/var/lib/clickhouse/log", finding.PathOutsideVolume, "log_storage_path"},
	{"cluster.settings.keeper_server/snapshot_storage_path=/tmp", finding.PathOutsideVolume, "snapshot_storage_path"},
	{"spec.networkPolicy.from=[{}]", finding.BadNetworkPolicy, "from[0]: needs either"},
	{"spec.networkPolicy.from=[{ipBlock: {cidr: 10.0.0.1}}]", finding.BadNetworkPolicy, "is not a network"},
	{
		"spec.networkPolicy.from=[{ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}}]",
		finding.BadNetworkPolicy, "except[0]",
	},
	{
		"spec.networkPolicy.from=[{podSelector: {matchLabels: {a: 'b c'}}}]", finding.BadNetworkPolicy,
		"not a valid selector",
	},
	{"spec.networkPolicy={enabled: no, from: [{podSelector: {}}]}", finding.NoEffect, "while enabled is false"},
	{"config.clusters.1.name=second", finding.BadLayout, "one ensemble"},
	{
		"settings.keeper_server/raft_logs_level=trace", finding.DoubtfulSetting,
		"keeper_server/coordination_settings/raft_logs_level",
	},
	{"settings.keeper_server/four_letter_word_white_list=mntr", finding.DoubtfulSetting, "add lgif, csnp, ydld, rcvr"},
	{"settings.keeper_server/client_password=x", finding.DoubtfulSetting, "reading the list of members"},
	{three + "pod.spec.hostNetwork=true", finding.DoubtfulPod, "require pod anti-affinity"},
	{"annotations.gatehouse~dev/restore-replicas=now", finding.NoEffect, "put it on each installation"},
	{"annotations.gatehouse~dev/recover-from=chk-demo-main-0-0-0", finding.NoEffect, `mean "chk-demo-main-0-0"?`},
	{"settings.keeper_server/tcp_port=9182", finding.DoubtfulSetting, "readiness endpoint"},
	{"settings.tcp_port=9181", finding.DoubtfulSetting, `write "keeper_server/tcp_port"`},
	{"layout.replicas.0.shards.0.zkPort=9444", finding.BadPorts, "zkPort and raftPort"},
}
