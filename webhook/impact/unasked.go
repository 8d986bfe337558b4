package impact

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

const countRemedy = "write the count that you mean; to run no servers and keep the data, set spec.stop"

// unsetCounts refuses to remove hosts for a count that nobody wrote. A null never arrives here,
// since a patch takes it for the removal of its key.
func unsetCounts(change comparison, findings *finding.List) {
	refuse := func(at finding.Path, had int, noun string) {
		findings.Add(finding.UnsetCount, at, "is 0, empty or missing, which is read as 1 and would remove %d of %s",
			had-1, finding.Count(had, noun)).
			Fix(countRemedy)
	}
	for _, written := range change.Written.Clusters {
		old, wanted := clusterNamed(change.Old, written.Name), clusterNamed(change.New, written.Name)
		if old == nil || wanted == nil {
			continue
		}
		layout := written.Path.Child("layout")
		if vanishedCounts(change, written, findings) {
			continue
		}
		sized := func(line source.ShardOrReplica) bool { return line.Count > 0 || len(line.Hosts) > 0 }
		if written.ShardsCount+len(written.Shards) == 0 && !slices.ContainsFunc(written.Replicas, sized) &&
			len(old.Shards) > 1 {
			refuse(layout.Child("shardsCount"), len(old.Shards), "shard")
		}
		if written.ReplicasCount+len(written.Replicas) > 0 {
			continue
		}
		for s, shard := range wanted.Shards {
			had := slices.IndexFunc(old.Shards, func(earlier normalized.Shard) bool {
				return earlier.Name == shard.Name
			})
			ownSize := s < len(written.Shards) && sized(written.Shards[s])
			if !ownSize && had >= 0 && len(shard.Hosts) == 1 && len(old.Shards[had].Hosts) > 1 {
				refuse(layout.Child("replicasCount"), len(old.Shards[had].Hosts), "replica")
			}
		}
	}
}

// vanishedCounts refuses to remove hosts for a count that has gone while the list beside it stayed
// as it was, and reports whether it did.
func vanishedCounts(change comparison, written source.Cluster, findings *finding.List) (refused bool) {
	index := slices.IndexFunc(change.Earlier.Clusters, func(old source.Cluster) bool {
		return old.Name == written.Name
	})
	if index < 0 {
		return false
	}
	earlier, layout := change.Earlier.Clusters[index], written.Path.Child("layout")
	check := func(at finding.Path, had, has, hadListed, hasListed int, within func(normalized.Position) bool) {
		if had <= max(1, hasListed) || has > 0 || hadListed != hasListed {
			return
		}
		var removed []string
		hosts := slices.DeleteFunc(change.Old.Hosts(), func(position normalized.Position) bool {
			return position.Cluster.Name != written.Name || !within(position)
		})
		for _, position := range hosts {
			if change.after[position.Host.StatefulSet].Host == nil {
				removed = append(removed, position.Host.StatefulSet)
			}
		}
		if len(removed) > 0 {
			refused = true
			findings.Add(finding.UnsetCount, at, "is 0, empty or missing, which would remove %d of %s",
				len(removed), finding.Count(len(hosts), "host")).Fix(countRemedy)
		}
	}
	everywhere := func(normalized.Position) bool { return true }
	check(layout.Child("shardsCount"), earlier.ShardsCount, written.ShardsCount,
		len(earlier.Shards), len(written.Shards), everywhere)
	check(layout.Child("replicasCount"), earlier.ReplicasCount, written.ReplicasCount,
		len(earlier.Replicas), len(written.Replicas), everywhere)
	for s, shard := range written.Shards[:min(len(written.Shards), len(earlier.Shards))] {
		check(shard.Path.Child("replicasCount"), earlier.Shards[s].Count, shard.Count,
			len(earlier.Shards[s].Hosts), len(shard.Hosts), func(position normalized.Position) bool {
				return position.ShardIndex == s
			})
	}
	for r, replica := range written.Replicas[:min(len(written.Replicas), len(earlier.Replicas))] {
		check(replica.Path.Child("shardsCount"), earlier.Replicas[r].Count, replica.Count,
			len(earlier.Replicas[r].Hosts), len(replica.Hosts), func(position normalized.Position) bool {
				return position.ReplicaIndex == r
			})
	}
	return refused
}

func clusterNamed(form *normalized.Form, name string) *normalized.Cluster {
	index := slices.IndexFunc(form.Clusters, func(cluster normalized.Cluster) bool { return cluster.Name == name })
	if index < 0 {
		return nil
	}
	return &form.Clusters[index]
}

// lostWithTemplate refuses an edit that would take away a claim or its protection only because a
// template has gone or changed since the last one.
func lostWithTemplate(change comparison, findings *finding.List) {
	var gone []string
	for _, used := range change.Old.Templates {
		if !slices.Contains(change.New.Templates, used) {
			gone = append(gone, used.Namespace+"/"+used.Name)
		}
	}
	if len(gone) == 0 {
		return
	}
	cause := "the template " + finding.Enumerate(gone, named) + " has gone or changed"

	keptClaims := func(form *normalized.Form) bool { return slices.Contains(form.Policy.Keep, normalized.ClaimKind) }
	eachKept(change, func(old, wanted *normalized.Claim, names []string) {
		wasRetained := old.ReclaimPolicy == manifest.Retain || keptClaims(change.Old)
		// Only a policy that is written applies to the deletion of the resource too.
		byDefault := wanted.ReclaimPolicy == manifest.Delete && wanted.OnDeletion == manifest.Retain
		if wasRetained && byDefault && !keptClaims(change.New) {
			findings.Add(finding.LostWithTemplate, change.claimPath(wanted.Name),
				"%s, and %s would no longer be retained", cause, finding.Enumerate(names, named)).
				Fix("bring the template back, or write reclaimPolicy: Retain or Delete here")
		}
	})

	if !slices.Equal(volumeChoices(change.Earlier), volumeChoices(change.Written)) {
		// The edit is about volumes itself, and the rules for those judge it.
		return
	}
	var hosts []string
	for _, position := range change.Old.Hosts() {
		host := position.Host.StatefulSet
		loses := slices.ContainsFunc(change.footprintBefore[host].Claims, func(claim string) bool {
			return !change.wanted[claim]
		})
		if loses && change.after[host].Host != nil && !change.consents(host) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) > 0 {
		findings.Add(finding.LostWithTemplate, finding.Spec,
			"%s, and %s would lose a volume", cause, finding.Enumerate(hosts, named)).
			Fix("bring the template back, or write the volume here; to go on without it, %s",
				change.howToConsent(hosts))
	}
}

// volumeChoices lists all that a spec says of which claims its hosts have.
func volumeChoices(spec *source.Spec) []string {
	var choices []string
	for _, level := range spec.Levels() {
		if ref := level.Refs[source.DataClaimRef]; ref.Value != "" {
			choices = append(choices, string(ref.Path), ref.Value)
		}
	}
	for _, claim := range spec.Claims {
		choices = append(choices, claim.Value.Name)
	}
	return choices
}
