package normalize

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// cycleSize returns how many of a cluster's hosts must be on different nodes, or zero.
func cycleSize(rules []manifest.Placement, cluster *normalized.Cluster) int {
	if len(rules) == 0 {
		return 0
	}
	hosts, replicas := 0, 0
	for _, shard := range cluster.Shards {
		hosts, replicas = hosts+len(shard.Hosts), max(replicas, len(shard.Hosts))
	}
	for _, rule := range rules {
		perNode := int(rule.Number)
		if rule.Type == manifest.CircularReplication {
			perNode = replicas
		} else if rule.Type != manifest.MaxNumberPerNode {
			continue
		}
		if perNode > 0 {
			return (hosts + perNode - 1) / perNode
		}
	}
	return 0
}

// position turns zone and podDistribution into affinities, after the user's own.
func (n *normalizer) position(pod *normalized.Pod, written *manifest.PodTemplate) {
	legacy := n.placesAsAltinity(written)
	if len(written.Zone.Values) > 0 {
		requireZone(&pod.Spec, written.Zone, legacy)
	}
	for _, rule := range written.PodDistribution {
		types := []manifest.PlacementType{rule.Type}
		if rule.Type == manifest.CircularReplication {
			rule.Scope = cmp.Or(rule.Scope, manifest.ScopeCluster)
			types = []manifest.PlacementType{
				manifest.ShardAntiAffinity, manifest.ReplicaAntiAffinity, manifest.MaxNumberPerNode,
				manifest.PreviousTailAffinity,
				manifest.NamespaceAffinity, manifest.InstallationAffinity, manifest.ClusterAffinity,
			}
		}
		for _, rule.Type = range types {
			n.applyRule(pod, rule, legacy)
		}
	}
	pod.ScopeLabels = pod.ScopeLabels && !legacy
}

func (n *normalizer) placesAsAltinity(written *manifest.PodTemplate) bool {
	return slices.Contains(n.Legacy.Placement, written.Name)
}

// requireZone adds the zone to each of the user's terms, since a node need match only one term.
func requireZone(spec *corev1.PodSpec, zone manifest.Zone, asAlternative bool) {
	required := ensure(&ensure(&ensure(&spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution)
	narrowed := required.NodeSelectorTerms
	if len(narrowed) == 0 || asAlternative {
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{})
		narrowed = required.NodeSelectorTerms[len(narrowed):]
	}
	for i := range narrowed {
		addOnce(&narrowed[i].MatchExpressions, corev1.NodeSelectorRequirement{
			Key: cmp.Or(zone.Key, corev1.LabelTopologyZone), Operator: corev1.NodeSelectorOpIn, Values: zone.Values,
		})
	}
}

func (n *normalizer) applyRule(pod *normalized.Pod, rule manifest.Placement, legacy bool) {
	name := engine.Label(n.form.Engine.Traits().Short)
	term := corev1.PodAffinityTerm{
		TopologyKey: cmp.Or(rule.TopologyKey, corev1.LabelHostname), LabelSelector: &metav1.LabelSelector{},
	}
	avoid := func() {
		addOnce(&ensure(&ensure(&pod.Spec.Affinity).PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution,
			term)
	}
	prefer := func() {
		preferred := &ensure(&ensure(&pod.Spec.Affinity).PodAffinity).PreferredDuringSchedulingIgnoredDuringExecution
		addOnce(preferred, corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: term})
	}
	apart := map[manifest.PlacementType]engine.Label{
		manifest.ClickHouseAntiAffinity: engine.LabelApp,
		manifest.ShardAntiAffinity:      engine.LabelShard,
		manifest.ReplicaAntiAffinity:    engine.LabelReplica,
	}
	apartFromOthers := map[manifest.PlacementType]engine.Label{
		manifest.AnotherNamespaceAntiAffinity: engine.LabelNamespace, manifest.AnotherInstallationAntiAffinity: name,
		manifest.AnotherClusterAntiAffinity: engine.LabelCluster,
	}
	together := map[manifest.PlacementType]engine.Label{
		manifest.NamespaceAffinity:    engine.LabelNamespace,
		manifest.InstallationAffinity: name,
		manifest.ClusterAffinity:      engine.LabelCluster,
		manifest.ShardAffinity:        engine.LabelShard,
		manifest.ReplicaAffinity:      engine.LabelReplica,
	}
	switch {
	case apart[rule.Type] != "":
		term.LabelSelector.MatchLabels = n.ownLabels(
			append(n.scope(cmp.Or(rule.Scope, manifest.ScopeCluster)), apart[rule.Type])...)
		avoid()
	case rule.Type == manifest.MaxNumberPerNode:
		pod.ScopeLabels = true
		term.LabelSelector.MatchLabels = n.ownLabels(append(n.scope(rule.Scope), engine.LabelClusterCycleIndex)...)
		avoid()
	case apartFromOthers[rule.Type] != "":
		for key, value := range n.ownLabels(apartFromOthers[rule.Type]) {
			term.LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}},
			}
			if !legacy {
				// NotIn alone would also match every pod that lacks the label.
				addOnce(&term.LabelSelector.MatchExpressions, metav1.LabelSelectorRequirement{
					Key: key, Operator: metav1.LabelSelectorOpExists,
				})
			}
		}
		avoid()
	case together[rule.Type] != "":
		term.LabelSelector.MatchLabels = n.ownLabels(together[rule.Type])
		prefer()
	case rule.Type == manifest.PreviousTailAffinity:
		pod.ScopeLabels = true
		term.LabelSelector.MatchLabels = n.ownLabels(n.scope(manifest.ScopeCluster)...)
		term.LabelSelector.MatchLabels[n.form.Engine.Label(engine.LabelClusterIndex)] = "{" +
			normalized.PreviousTail + "}"
		prefer()
		addOnce(&pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, term)
	}
}

func (n *normalizer) scope(scope manifest.PlacementScope) []engine.Label {
	name := engine.Label(n.form.Engine.Traits().Short)
	return map[manifest.PlacementScope][]engine.Label{
		manifest.ScopeNamespace:    {engine.LabelNamespace},
		manifest.ScopeInstallation: {engine.LabelNamespace, name},
		manifest.ScopeCluster:      {engine.LabelNamespace, name, engine.LabelCluster},
		manifest.ScopeShard:        {engine.LabelNamespace, name, engine.LabelCluster, engine.LabelShard},
		manifest.ScopeReplica:      {engine.LabelNamespace, name, engine.LabelCluster, engine.LabelReplica},
	}[scope]
}

// ownLabels returns labels with a host's own values: as macros, where they vary by host.
func (n *normalizer) ownLabels(labels ...engine.Label) map[string]string {
	fixed, own := n.form.Selector(normalized.Position{}), map[string]string{}
	for _, label := range labels {
		key := n.form.Engine.Label(label)
		own[key] = cmp.Or(fixed[key], "{"+string(label)+"}")
	}
	return own
}

func ensure[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}

func addOnce[T any](list *[]T, item T) {
	if !slices.ContainsFunc(*list, func(listed T) bool { return equality.Semantic.DeepEqual(listed, item) }) {
		*list = append(*list, item)
	}
}
