// Package engine holds the facts in which ClickHouse and Keeper differ, so
// that one implementation can serve both kinds of resource.
package engine

import "k8s.io/apimachinery/pkg/runtime/schema"

// Engine is the program that a resource runs.
type Engine string

// The two engines.
const (
	ClickHouse Engine = "ClickHouse"
	Keeper     Engine = "Keeper"
)

// All returns both engines.
func All() []Engine {
	return []Engine{ClickHouse, Keeper}
}

// The API groups, which also prefix the labels of child objects.
const (
	ClickHouseGroup = "clickhouse.altinity.com"
	KeeperGroup     = "clickhouse-keeper.altinity.com"
)

// UID is the user and the group as whom the official images run both engines.
const UID = 101

// Traits are the fixed names, paths and ports of one engine.
type Traits struct {
	Kind schema.GroupVersionKind
	// CRD is the name of the kind's CustomResourceDefinition.
	CRD string
	// Short starts the names of child objects and is the macro for the resource's name.
	Short string
	// ServicePrefix starts the name of the installation-wide Service.
	ServicePrefix string
	Finalizer     string
	// Container is the name of the container that runs the server.
	Container string

	CommonDir, UsersDir, HostDir string
	DataDir, LogDir              string

	// Ports are in the order in which containers and Services list them.
	Ports []Port
}

// Traits returns the engine's traits, which callers must not change.
func (e Engine) Traits() *Traits {
	if e == Keeper {
		return &keeper
	}
	return &clickHouse
}

var clickHouse = Traits{
	Kind:          schema.GroupVersionKind{Group: ClickHouseGroup, Version: "v1", Kind: "ClickHouseInstallation"},
	CRD:           "clickhouseinstallations." + ClickHouseGroup,
	Short:         "chi",
	ServicePrefix: "clickhouse",
	Finalizer:     "finalizer.clickhouseinstallation.altinity.com",
	Container:     "clickhouse",
	CommonDir:     "/etc/clickhouse-server/config.d/",
	UsersDir:      "/etc/clickhouse-server/users.d/",
	HostDir:       "/etc/clickhouse-server/conf.d/",
	DataDir:       "/var/lib/clickhouse",
	LogDir:        "/var/log/clickhouse-server",
	Ports: []Port{
		{Name: TCP, Field: "tcpPort", Setting: "tcp_port", Default: 9000, Use: PlainClients},
		{Name: TLS, Field: "tlsPort", Setting: "tcp_port_secure", Default: 9440, Use: SecureClients},
		{Name: HTTP, Field: "httpPort", Setting: "http_port", Default: 8123, Use: PlainClients},
		{Name: HTTPS, Field: "httpsPort", Setting: "https_port", Default: 8443, Use: SecureClients},
		{Name: Interserver, Field: "interserverHTTPPort", Setting: "interserver_http_port", Default: 9009, Use: Peers},
	},
}

var keeper = Traits{
	Kind:          schema.GroupVersionKind{Group: KeeperGroup, Version: "v1", Kind: "ClickHouseKeeperInstallation"},
	CRD:           "clickhousekeeperinstallations." + KeeperGroup,
	Short:         "chk",
	ServicePrefix: "keeper",
	Finalizer:     "finalizer.clickhousekeeperinstallation.altinity.com",
	Container:     "clickhouse-keeper",
	CommonDir:     "/etc/clickhouse-keeper/keeper_config.d/",
	UsersDir:      "/etc/clickhouse-keeper/users.d/",
	HostDir:       "/etc/clickhouse-keeper/conf.d/",
	DataDir:       "/var/lib/clickhouse-keeper",
	LogDir:        "/var/log/clickhouse-keeper",
	Ports: []Port{
		{Name: ZK, Field: "zkPort", Setting: "keeper_server/tcp_port", Default: 2181, Use: PlainClients},
		{
			Name:    ZKSecure,
			Field:   "zkPortSecure",
			Setting: "keeper_server/tcp_port_secure",
			Default: 2281,
			Use:     SecureClients,
		},
		{
			Name:    Raft,
			Field:   "raftPort",
			Setting: "keeper_server/raft_configuration/server/port",
			Default: 9444,
			Use:     Peers,
		},
	},
}
