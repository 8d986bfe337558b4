package validate

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// distinctHosts returns one host for each combination of pod, ports, settings and files,
// and for every host the index of the one that stands for it.
func distinctHosts(all []normalized.Position) (distinct []normalized.Position, twins []int) {
	indexes := map[string]int{}
	for _, position := range all {
		key := fmt.Sprint(normalize.VariantOf(position.Host), position.Host.Ports, position.Host.Secure)
		if _, seen := indexes[key]; !seen {
			indexes[key], distinct = len(distinct), append(distinct, position)
		}
		twins = append(twins, indexes[key])
	}
	return distinct, twins
}

func hostPorts(s subject) {
	for _, host := range s.objects.Hosts {
		users, forClients := map[int32]engine.Port{}, false
		for _, port := range s.form.Engine.Traits().Ports {
			number, open := host.Host.Ports[port.Name]
			switch earlier, taken := users[number]; {
			case !open && port.Use == engine.Peers && s.form.Engine == engine.Keeper:
				s.Add(finding.BadPorts, s.portPath(host.Position, port), "a Keeper needs its Raft port")
			case !open:
			case number > math.MaxUint16:
				s.Add(finding.BadPorts, s.portPath(host.Position, port),
					"adding each host's index takes %s past 65535", port.Field)
			case taken:
				s.Add(finding.BadPorts, s.portPath(host.Position, port, earlier),
					"%s and %s would both be %d", earlier.Field, port.Field, number)
			default:
				users[number] = port
				forClients = forClients ||
					port.Use != engine.Peers && port.Name != engine.HTTP && port.Name != engine.HTTPS
			}
		}
		if !forClients && !s.Has(finding.BadPorts) {
			s.Add(finding.BadPorts, s.clusterPath(host.Position), "leaves hosts with no port for the native protocol").
				Fix("set secure, or remove insecure")
		}
	}
}

// portPath returns where the first of some ports was written.
func (s subject) portPath(position normalized.Position, ports ...engine.Port) finding.Path {
	for _, port := range ports {
		for _, level := range s.trace.Hosts[position.InResource].Levels {
			if own, set := level.Ports[port.Name]; set {
				return own.Path
			}
			if entry, set := level.Settings[port.Setting]; set {
				return entry.Path
			}
		}
		if entry, set := s.spec.Settings[port.Setting]; set {
			return entry.Path
		}
	}
	return s.clusterPath(position)
}

func zooKeeperBlocks(s subject) {
	for _, block := range s.spec.Ensembles() {
		for _, node := range block.Nodes {
			s.zooKeeperHost(node.Value.Host, node.Path)
		}
		if ref := block.Keeper; ref.Path != "" && ref.Value.Name == "" && !s.Covers(ref.Path) {
			s.Add(finding.BadLayout, ref.Path.Child("name"), "is required")
		}
		if root, set := block.Options["root"]; set && !strings.HasPrefix(root.Text(), "/") {
			s.Add(finding.BadValue, root.Path, "%s must start with /", finding.Quote(root.Text()))
		}
		if len(block.Options) > 0 && s.form != nil &&
			!slices.ContainsFunc(s.spec.Ensembles(), (*source.ZooKeeper).HasMembers) {
			s.Add(finding.NoEffect, block.Path, "has no effect without nodes or keeper")
		}
	}
}

func (s subject) zooKeeperHost(host string, node finding.Path) {
	_, notAddress := netip.ParseAddr(strings.Trim(host, "[]"))
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(host, ".")), "_", "-")
	switch {
	case host == "" && !s.Covers(node):
		s.Add(finding.BadLayout, node.Child("host"), "is required")
	case strings.Contains(host, "@"):
		s.Add(finding.BadValue, node.Child("host"), "cannot hold credentials").Fix("put them under identity")
	case host != "" && notAddress != nil && len(validation.IsDNS1123Subdomain(name)) > 0:
		s.Add(finding.BadValue, node.Child("host"), "%s is not a DNS name or an address", finding.Quote(host)).
			Fix("give each node its own entry, with the port under port")
	}
}

func replicasWithoutKeeper(s subject) {
	if s.form.Engine != engine.ClickHouse {
		return
	}
	for c, cluster := range s.form.Clusters {
		replicated := slices.ContainsFunc(cluster.Shards, func(shard normalized.Shard) bool {
			return len(shard.Hosts) > 1
		})
		if replicated && cluster.ZooKeeper == nil && !s.configuresByHand("zookeeper") &&
			!s.configuresByHand("keeper_server") {
			s.Add(finding.NoKeeper, s.clusterPath(normalized.Position{ClusterIndex: c}).Child("layout"),
				"has replicas, but tables cannot replicate without a Keeper").
				Fix("add spec.configuration.zookeeper")
		}
	}
}

func evenEnsemble(s subject) {
	if members := len(s.hosts); s.form.Engine == engine.Keeper && members%2 == 0 {
		s.Add(finding.EvenEnsemble, s.clusterPath(normalized.Position{}).Child("layout", "replicasCount"),
			"%d members survive no more failures than %d", members, members-1).Fix("use an odd number")
	}
}

func objectSizes(s subject) {
	tooLarge := func(kind, name string, size int) bool {
		if size > corev1.MaxSecretSize {
			s.Add(finding.OverLimit, s.spec.Root.Child("configuration"),
				"the %s %s would be larger than Kubernetes' limit of 1 MiB", kind, name).
				Fix("cut about %d%%, or mount large files from a ConfigMap of your own",
					101-100*corev1.MaxSecretSize/size)
		}
		return size > corev1.MaxSecretSize
	}
	tooLarge("ConfigMap", s.objects.Common.Name, total(s.objects.Common.Data))
	err := apivalidation.ValidateAnnotationsSize(s.objects.Common.Annotations)
	if err != nil && !s.Has(finding.BadMetadata) {
		s.Add(finding.OverLimit, s.spec.Root.Child("configuration", "clusters"),
			"the list of hosts is too large for an annotation").Fix("use fewer hosts, or shorter names")
	}
	for _, secret := range s.objects.AllSecrets() {
		tooLarge("Secret", secret.Name, total(secret.Data))
	}
	for _, host := range s.objects.Hosts {
		if tooLarge("ConfigMap", host.ConfigMap.Name, total(host.ConfigMap.Data)) {
			break
		}
	}
}

func total[T string | []byte](data map[string]T) int {
	size := 0
	for _, value := range data {
		size += len(value)
	}
	return size
}
