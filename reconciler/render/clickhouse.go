package render

import (
	"slices"
	"strconv"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// remoteServers lists the user's clusters, then three that span all hosts.
func remoteServers(form *normalized.Form, membership *state.Membership) *element {
	if len(membership.Members) == 0 {
		return node("remote_servers")
	}
	members := map[[2]string][]state.Member{}
	for _, member := range membership.Members {
		key := [2]string{member.Cluster, member.Shard}
		if member.IsListed() {
			members[key] = append(members[key], member)
		}
	}
	// The clusters that span all hosts log in as the first one does.
	first := Peering(membership.Peering).login(form, form.Clusters[0].Secret)
	knowsPriorities := Peering(membership.Peering).KnowsPriorities(form)
	replicated := shard(true)
	sharded, everyShard := cluster("all-sharded", first), cluster("all-clusters", first)
	var clusters []*element
	for _, written := range form.Clusters {
		login := Peering(membership.Peering).login(form, written.Secret)
		own := cluster(written.Name, login)
		for _, line := range written.Shards {
			hosts := members[[2]string{written.Name, line.Name}]
			if len(hosts) == 0 {
				continue
			}
			weighted, plain := shard(line.InternalReplication), shard(line.InternalReplication)
			if line.Weight != nil {
				weighted.add(number("weight", *line.Weight))
			}
			for _, member := range hosts {
				if member.Avoided && !knowsPriorities {
					member.Address = normalized.FarthestName(member.Hostname())
				}
				host := replica(form, member, first)
				sharded.add(shard(false).add(host))
				weighted.add(replica(form, member, login))
				plain.add(host)
				replicated.add(host)
			}
			own.add(weighted)
			everyShard.add(plain)
		}
		clusters = append(clusters, own)
	}
	for _, automatic := range []*element{cluster("all-replicated", first).add(replicated), sharded, everyShard} {
		if !slices.ContainsFunc(clusters, func(own *element) bool { return own.name == automatic.name }) {
			clusters = append(clusters, automatic)
		}
	}
	return node("remote_servers", clusters...)
}

func cluster(name string, login login) *element {
	if login.secret == nil {
		return node(name)
	}
	return node(name, login.secret)
}

func shard(internalReplication bool) *element {
	return node("shard", leaf("internal_replication", strconv.FormatBool(internalReplication)))
}

func replica(form *normalized.Form, member state.Member, login login) *element {
	entry := node("replica",
		leaf("host", verifiable(form, member.Hostname())), number("port", member.Port), flag("secure", member.Secure))
	if login.asPeer {
		entry.add(leaf("user", normalized.PeerUser), fromEnv("password", peerVariable))
	}
	if member.Avoided {
		// The lowest number is tried first, and the others have 1.
		entry.add(number("priority", 2))
	}
	entry.oneLine = true
	return entry
}

var macroOrder = []string{"installation", "all-sharded-shard", "cluster", "shard", "replica"}

// Macros returns those that a host's server gets for its SQL.
func Macros(form *normalized.Form, position normalized.Position) map[string]string {
	return map[string]string{
		"installation":      form.Name,
		"all-sharded-shard": strconv.Itoa(position.InResource),
		"cluster":           position.Cluster.Name,
		"shard":             position.Shard.Name,
		"replica":           position.Host.Service.Name,
	}
}

func clickHouseHostFiles(files directory, form *normalized.Form, position normalized.Position, facts Facts) {
	macros, values := node("macros"), Macros(form, position)
	for _, name := range macroOrder {
		macros.add(leaf(name, values[name]))
	}
	files.generate("macros", macros)
	files.generate("hostname-ports", listeners(form, position.Host)...)
	if position.Cluster.ZooKeeper != nil {
		files.generate("zookeeper", zooKeeper(form, position.Cluster, facts), distributedDDL(form))
		if form.Access.InKeeper {
			files.generate("user-directories", userDirectories(form))
		}
	}
}

// userDirectories are the image's two with Keeper between them: a new user goes into the first that can take it.
func userDirectories(form *normalized.Form) *element {
	directories := &element{name: "user_directories", attribute: `replace="1"`}
	return directories.add(
		node("users_xml", leaf("path", "users.xml")),
		node("replicated", leaf("zookeeper_path", form.AccessRoot()+"/")),
		node("local_directory", leaf("path", form.Engine.Traits().DataDir+"/access/")),
	)
}

// listeners says where a host's ports differ from those of the image, which opens
// the plain ones at their defaults.
func listeners(form *normalized.Form, host *normalized.Host) []*element {
	elements := []*element{leaf("interserver_http_host", form.PeerName(host))}
	for _, port := range form.Engine.Traits().Ports {
		assigned, open := host.Ports[port.Name]
		switch {
		case !open:
			elements = append(elements, &element{name: port.Setting, attribute: removed})
		case port.Name == engine.Interserver && form.TLS != nil:
			// The server refuses to start with both a plain and a secure port for this.
			elements = append(elements, &element{name: port.Setting, attribute: removed},
				leaf("interserver_https_host", verifiable(form, form.PeerName(host))),
				number("interserver_https_port", assigned))
		case assigned != port.Default || port.Use == engine.SecureClients:
			elements = append(elements, number(port.Setting, assigned))
		}
	}
	if host.NoPlainProtocols {
		elements = append(elements,
			&element{name: "mysql_port", attribute: removed}, &element{name: "postgresql_port", attribute: removed})
	}
	if !form.SharesLoopback(form.Pods[host.Pod]) {
		// This gives IPv4 a socket beside that for IPv6, so that a client's address has a name to look up.
		elements = append(elements, flag("listen_reuse_port", true))
	}
	return elements
}

func zooKeeper(form *normalized.Form, cluster *normalized.Cluster, facts Facts) *element {
	section := node("zookeeper")
	for _, member := range facts.Ensembles.Of(cluster) {
		entry := node("node", leaf("host", verifiable(form, member.Host)), number("port", member.Port))
		if member.Secure != nil {
			entry.add(flag("secure", *member.Secure))
		}
		if member.AvailabilityZone != "" {
			entry.add(leaf("availability_zone", member.AvailabilityZone))
		}
		section.add(entry)
	}
	return section.set(cluster.ZooKeeper.Options...)
}

func distributedDDL(form *normalized.Form) *element {
	queue := "/clickhouse/" + form.Name + "/task_queue/"
	section := node("distributed_ddl", leaf("path", queue+"ddl"), leaf("replicas_path", queue+"replicas"))
	if form.DDLProfile != "" {
		section.add(leaf("profile", form.DDLProfile))
	}
	return section
}
