package normalized

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// Position is a place in a form's layout. The zero value is the whole resource;
// Cluster, Shard and Host narrow it, in that order.
// +kubebuilder:object:generate=false
type Position struct {
	Cluster *Cluster
	Shard   *Shard
	Host    *Host

	ClusterIndex, ShardIndex, ReplicaIndex int
	// InCluster and InResource count the hosts before this one.
	InCluster, InResource int
}

// Hosts returns the place of every host, by cluster, shard and replica.
func (f *Form) Hosts() []Position {
	var positions []Position
	for c := range f.Clusters {
		cluster, first := &f.Clusters[c], len(positions)
		for s := range cluster.Shards {
			shard := &cluster.Shards[s]
			for r := range shard.Hosts {
				positions = append(positions, Position{
					Cluster: cluster, Shard: shard, Host: &shard.Hosts[r],
					ClusterIndex: c, ShardIndex: s, ReplicaIndex: r,
					InCluster: len(positions) - first, InResource: len(positions),
				})
			}
		}
	}
	return positions
}

// HostsByStatefulSet indexes the hosts by the name under which two forms know the same one.
func (f *Form) HostsByStatefulSet() map[string]Position {
	positions := map[string]Position{}
	for _, position := range f.Hosts() {
		positions[position.Host.StatefulSet] = position
	}
	return positions
}

// OfCluster widens a place to its cluster.
func (p Position) OfCluster() Position {
	return Position{Cluster: p.Cluster, ClusterIndex: p.ClusterIndex}
}

// OfShard widens a place to its shard.
func (p Position) OfShard() Position {
	return Position{Cluster: p.Cluster, ClusterIndex: p.ClusterIndex, Shard: p.Shard, ShardIndex: p.ShardIndex}
}

// PlacedService is a Service with the place whose pods it selects.
// +kubebuilder:object:generate=false
type PlacedService struct {
	*Service
	Position
}

// AllServices returns the Services of the resource and of its clusters, shards and hosts.
func (f *Form) AllServices() []PlacedService {
	var services []PlacedService
	for i := range f.Services {
		services = append(services, PlacedService{Service: &f.Services[i]})
	}
	for _, position := range f.Hosts() {
		if position.InCluster == 0 && position.Cluster.Service != nil {
			services = append(services, PlacedService{position.Cluster.Service, position.OfCluster()})
		}
		if position.ReplicaIndex == 0 && position.Shard.Service != nil {
			services = append(services, PlacedService{position.Shard.Service, position.OfShard()})
		}
		services = append(services, PlacedService{&position.Host.Service, position})
	}
	return services
}

// EntryServices returns those that lead to all hosts.
func (f *Form) EntryServices() []Service {
	if all := f.AllServices(); len(f.Services) == 0 && len(all) > 0 {
		// That of the only cluster or shard has taken the name of the default.
		name := f.Engine.Traits().ServicePrefix + "-" + cut(f.Name, MaxResourceName)
		index := slices.IndexFunc(all, func(placed PlacedService) bool { return placed.Name == name })
		return []Service{*all[max(0, index)].Service}
	}
	return f.Services
}

// Selector returns the labels that all objects at or below a place have.
func (f *Form) Selector(position Position) map[string]string {
	labels := f.Engine.ChildLabels(f.Name)
	labels[f.Engine.Label(engine.LabelNamespace)] = f.Namespace
	if position.Cluster != nil {
		labels[f.Engine.Label(engine.LabelCluster)] = position.Cluster.Name
	}
	if position.Shard != nil {
		labels[f.Engine.Label(engine.LabelShard)] = position.Shard.Name
	}
	if position.Host != nil {
		labels[f.Engine.Label(engine.LabelReplica)] = position.Host.Replica
	}
	return labels
}

// PodRevision adds to a host's revision the names that its pod is born with.
func (f *Form) PodRevision(position Position) string {
	host := position.Host
	return host.Revision + "-" + Hash([]string{
		position.Cluster.Name, position.Shard.Name, host.Replica, host.Service.Name, host.ConfigMap,
	})[:6]
}

// Position returns the numbers that describe a host's position, by the name that
// each has as a macro and as a label.
func (f *Form) Position(position Position) map[string]string {
	cycle, offset := position.cycle()
	scope := f.Engine.Traits().Short + "Scope"
	return map[string]string{
		"shardScopeIndex":         strconv.Itoa(position.ReplicaIndex),
		"replicaScopeIndex":       strconv.Itoa(position.ShardIndex),
		"clusterScopeIndex":       strconv.Itoa(position.InCluster),
		"clusterScopeCycleSize":   strconv.Itoa(position.Cluster.CycleSize),
		"clusterScopeCycleIndex":  strconv.Itoa(cycle),
		"clusterScopeCycleOffset": strconv.Itoa(offset),
		scope + "Index":           strconv.Itoa(position.InResource),
		scope + "CycleSize":       "0",
		scope + "CycleIndex":      "0",
		scope + "CycleOffset":     strconv.Itoa(position.InResource),
	}
}

func (p Position) cycle() (index, offset int) {
	if size := p.Cluster.CycleSize; size > 0 {
		return p.InCluster / size, p.InCluster % size
	}
	return 0, p.InCluster
}

// Macros maps the names of macros, without their braces, to their values.
// +kubebuilder:object:generate=false
type Macros map[string]string

// The lengths to which names are cut in macros.
const (
	MaxResourceName = 60
	MaxPartName     = 15
)

// PreviousTail is the macro for the clusterScopeIndex of the host with which a host
// shares its node: the previous one if it begins a later cycle, or else its own.
const PreviousTail = "clusterScopeCycleHeadPointsToPreviousCycleTail"

// Macros returns the macros that are defined at a place.
func (f *Form) Macros(position Position) Macros {
	const mostMacros = 20
	macros := make(Macros, mostMacros)
	macros["namespace"] = cut(f.Namespace, MaxResourceName)
	macros[f.Engine.Traits().Short] = cut(f.Name, MaxResourceName)
	if position.Cluster != nil {
		macros["cluster"] = cut(position.Cluster.Name, MaxPartName)
		macros["clusterIndex"] = strconv.Itoa(position.ClusterIndex)
	}
	if position.Shard != nil {
		macros["shard"] = cut(position.Shard.Name, MaxPartName)
		macros["shardIndex"] = strconv.Itoa(position.ShardIndex)
	}
	if position.Host != nil {
		macros["replica"] = cut(position.Host.Replica, MaxPartName)
		macros["replicaIndex"] = strconv.Itoa(position.ReplicaIndex)
		macros["host"] = cut(position.Host.Name, MaxPartName)
		maps.Copy(macros, f.Position(position))
		tail := position.InCluster
		if cycle, offset := position.cycle(); cycle > 0 && offset == 0 {
			tail--
		}
		macros[PreviousTail] = strconv.Itoa(tail)
	}
	return macros
}

func cut(name string, length int) string {
	return strings.Trim(name[:min(len(name), length)], "-_.")
}

// Expand replaces the macros in a text. Other words in braces stay as they are.
func (m Macros) Expand(text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	var expanded strings.Builder
	for i, part := range strings.Split(text, "{") {
		if i == 0 {
			expanded.WriteString(part)
			continue
		}
		name, rest, closed := strings.Cut(part, "}")
		if value, known := m[name]; known && closed {
			expanded.WriteString(value + rest)
		} else {
			expanded.WriteString("{" + part)
		}
	}
	return expanded.String()
}

// Merge lays maps over each other, later ones on top, and expands their keys and values.
func (m Macros) Merge(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		for key, value := range layer {
			merged[m.Expand(key)] = m.Expand(value)
		}
	}
	return merged
}
