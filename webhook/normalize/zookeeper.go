package normalize

import (
	"cmp"
	"maps"
	"path"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// zooKeeper returns a cluster's own block if it has members, or else the top-level one laid over it.
func (n *normalizer) zooKeeper(own *source.ZooKeeper) *normalized.ZooKeeper {
	block, options := own, source.Entries{}
	maps.Copy(options, own.Options)
	if !own.HasMembers() {
		block = &n.Spec.ZooKeeper
		for _, option := range own.Options.Sorted() {
			if top, set := block.Options[option.Key]; set && option.Key != "use_compression" && !top.SameValue(option) {
				n.findings.Add(finding.NoEffect, option.Path, "has no effect beside %s", top.Path).
					Fix("give this cluster's block its own nodes or keeper")
			}
		}
		maps.Copy(options, block.Options)
		if compression, set := own.Options["use_compression"]; set {
			options[compression.Key] = compression
		}
	}
	if !block.HasMembers() {
		return nil
	}
	if n.form.Throwaway {
		root := options["root"]
		options["root"] = source.Entry{Key: "root", Path: root.Path,
			Values: []string{path.Join("/", root.Text(), n.form.Name)}}
	}
	ensemble := &normalized.ZooKeeper{}
	for _, option := range options.Sorted() {
		n.checkText(option.Text(), option.Path)
		ensemble.Options = append(ensemble.Options, normalized.Setting{Path: option.Key, Values: option.Values})
	}
	for _, written := range block.Nodes {
		node := written.Value
		n.checkText(node.Host+node.AvailabilityZone, written.Path)
		member := normalized.ZooKeeperNode{
			Host: node.Host, Port: cmp.Or(int32(node.Port), 2181), AvailabilityZone: node.AvailabilityZone,
		}
		if node.Secure != "" {
			member.Secure = new(node.Secure.Or(false))
		}
		ensemble.Nodes = append(ensemble.Nodes, member)
	}
	if ref := block.Keeper.Value; ref.Name != "" {
		ensemble.Keeper = &normalized.KeeperRef{
			Namespace:      cmp.Or(ref.Namespace, n.form.Namespace),
			Name:           ref.Name,
			ThroughService: ref.ServiceType == chv1.ThroughService,
		}
	}
	return ensemble
}
