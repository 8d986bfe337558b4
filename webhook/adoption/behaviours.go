package adoption

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// LegacyBehaviours takes out of a spec what the Altinity operator ignored in it. At a takeover that is every
// such part. Later it is those that are still as they were, so that an edit makes a part count.
type LegacyBehaviours struct {
	// Existing is set at a takeover. Otherwise Kept and Inherited are what an earlier one left.
	Existing  *Existing
	Kept      []string
	Inherited []normalized.InheritedFile
	Findings  *finding.List

	// Still are the entries for the next Kept.
	Still []string
}

// keeps reports whether a part, of which that operator made something else than we would, stays so.
func keeps[Part any](h *LegacyBehaviours, topic string, part Part) bool {
	key := topic + " " + normalized.Hash(part)[:8]
	if h.Existing == nil && !slices.Contains(h.Kept, key) {
		return false
	}
	if !slices.Contains(h.Still, key) {
		h.Still = append(h.Still, key)
	}
	return true
}

func (h *LegacyBehaviours) warn(path finding.Path, what string) {
	h.Findings.Add(finding.KeptBehaviour, path, "%s, as under the Altinity operator", what).
		Fix("that ends when you edit it")
}

// SkipTemplates drops the uses of templates that do not exist, and that were passed over.
func (h *LegacyBehaviours) SkipTemplates(own *source.Spec, exists func(name string) bool) {
	own.UseTemplates = slices.DeleteFunc(own.UseTemplates, func(use source.At[chv1.TemplateUse]) bool {
		used := func(template status.UsedTemplate) bool { return template.Name == use.Value.Name }
		if h.Existing != nil &&
			(exists(use.Value.Name) || slices.ContainsFunc(h.Existing.resource.Status.UsedTemplates, used)) ||
			!keeps(h, "missing-template", use.Value) {
			return false
		}
		h.warn(use.Path, "is skipped, since there was no such template")
		return true
	})
}

// Apply changes a spec that has its templates merged in, and returns what cannot be said in one.
func (h *LegacyBehaviours) Apply(spec *source.Spec) normalize.Legacy {
	if h.Existing == nil && len(h.Kept) == 0 {
		return normalize.Legacy{Inherited: withoutLocalDetour(spec.Engine, h.Inherited)}
	}
	if h.Existing != nil {
		h.Inherited = h.Existing.inherit(spec)
	}
	openPeers := h.openPeers(spec)
	if !openPeers {
		h.Inherited = withoutLocalDetour(spec.Engine, h.Inherited)
	}
	for _, behaviour := range []func(*source.Spec){
		h.replicaLevels, h.values, h.stockFiles, h.overrides, h.httpsPort, h.clusterSecrets, h.services,
		h.deepDeletes, h.switches,
	} {
		behaviour(spec)
	}
	isClientService := func(service corev1.Service) bool {
		return service.Labels[spec.Engine.Label(engine.LabelService)] == render.ClientRole
	}
	return normalize.Legacy{
		Inherited: h.Inherited, Placement: h.placement(spec), RunningPods: h.Existing != nil,
		OpenPeers: openPeers, PlainProtocols: h.plainProtocols(spec), NoNetworkPolicy: h.noNetworkPolicy(spec),
		PodDefaults: keeps(h, podDefaults, true),
		ClientServices: (h.Existing == nil || slices.ContainsFunc(h.Existing.Services, isClientService)) &&
			keeps(h, "client-services", true),
	}
}

const podDefaults = "pod-defaults"

// Conclude takes the form that came of the spec.
func (h *LegacyBehaviours) Conclude(form *normalized.Form) {
	if form.DefaultImage == "" {
		h.Still = slices.DeleteFunc(h.Still, func(key string) bool { return strings.HasPrefix(key, podDefaults) })
	}
	slices.Sort(h.Still)
}

// replicaLevels: a host had one parent, which was its shard wherever shards were listed.
func (h *LegacyBehaviours) replicaLevels(spec *source.Spec) {
	forget := func(level *source.Level, refs bool) {
		part := []string{normalized.Hash(values(level.Settings)), normalized.Hash(values(level.Files))}
		for _, key := range source.RefKeys {
			if refs && level.Refs[key].Value != "" {
				part = append(part, string(key)+"="+level.Refs[key].Value)
			}
		}
		if len(level.Settings)+len(level.Files)+len(part) > 2 && keeps(h, "replica-level", part) {
			h.warn(level.Path, "hands nothing down beside layout.shards")
			level.Settings, level.Files = nil, nil
			if refs {
				level.Refs = nil
			}
		}
	}
	for _, cluster := range spec.Clusters {
		for r := 0; r < len(cluster.Replicas) && len(cluster.Shards) > 0; r++ {
			forget(&cluster.Replicas[r].Level, true)
			for s := range min(len(cluster.Replicas[r].Hosts), len(cluster.Shards)) {
				if r < len(cluster.Shards[s].Hosts) {
					forget(&cluster.Replicas[r].Hosts[s], false)
				}
			}
		}
	}
}

// clusterSecrets: there was one variable, so the first cluster's secret served all.
func (h *LegacyBehaviours) clusterSecrets(spec *source.Spec) {
	var first manifest.SecretKey
	for i := range spec.Clusters {
		cluster := &spec.Clusters[i]
		written := cluster.Secret.ValueFrom.SecretKeyRef
		own := manifest.SecretKey{Name: written.Name, Key: written.Key}
		if own.Name == "" && cluster.Secret.Auto.Or(false) {
			own = normalize.GeneratedSecret(spec.Name, cluster.Name)
		}
		switch {
		case own.Name == "" || cluster.Secret.Value != "" || own == first:
		case first.Name == "":
			first = own
		case keeps(h, "cluster-secret", own):
			h.warn(cluster.Path.Child("secret"), "gives way to the first cluster's")
			cluster.Secret = chv1.ClusterSecret{}
			cluster.Secret.ValueFrom.SecretKeyRef.Name = first.Name
			cluster.Secret.ValueFrom.SecretKeyRef.Key = first.Key
		}
	}
}

func (h *LegacyBehaviours) services(spec *source.Spec) {
	var names []string
	entry := spec.Defaults.EntryServices
	for _, ref := range entry {
		names = append(names, ref.Value)
	}
	known := func(ref source.At[string]) bool { return spec.Service(ref.Value) != nil }
	unknown := slices.DeleteFunc(slices.Clone(entry), known)
	if len(unknown) > 0 && len(unknown) < len(entry) && keeps(h, "entry-services", names) {
		h.warn(unknown[0].Path, "leaves only the default Service, in place of all that are listed")
		spec.Defaults.EntryServices = unknown
	}
	for _, level := range spec.Levels() {
		for _, key := range []source.RefKey{source.ClusterServiceRef, source.ShardServiceRef} {
			ref, set := level.Refs[key]
			if set && spec.Engine == engine.Keeper && keeps(h, "keeper-service", string(key)+ref.Value) {
				h.warn(ref.Path, "makes no Service")
				delete(level.Refs, key)
			}
		}
	}
}

// deepDeletes: a policy inside the claim's spec was pruned. Retain is honoured there all the same.
func (h *LegacyBehaviours) deepDeletes(spec *source.Spec) {
	for _, deep := range spec.DeepDeletes {
		matters := spec.Storage.ReclaimPolicy == manifest.Retain || spec.Engine == engine.Keeper
		claim := spec.Claim(deep.Value)
		if matters && claim != nil && claim.Value.ReclaimPolicy == manifest.Delete &&
			keeps(h, "deep-delete", deep.Value) {
			h.warn(deep.Path, "has no effect")
			claim.Value.ReclaimPolicy = ""
		}
	}
}

func (h *LegacyBehaviours) switches(spec *source.Spec) {
	runs := func(set appsv1.StatefulSet) bool { return ptr.Deref(set.Spec.Replicas, 1) > 0 }
	ignored := h.Existing == nil || !h.Existing.unfinished && slices.ContainsFunc(h.Existing.Sets, runs)
	if spec.Engine == engine.Keeper && spec.Stop.Or(false) && ignored && keeps(h, "keeper-stop", spec.Stop) {
		h.warn(spec.Root.Child("stop"), "has no effect")
		spec.Stop = ""
	}
	if spec.Reconcile.Policy == "nowait" && spec.Engine == engine.ClickHouse && keeps(h, "nowait", true) {
		h.warn(spec.ReconcilePath.Child("policy"), "has no effect")
		spec.Reconcile.Policy = ""
	}
	for i := range spec.Clusters {
		cluster := &spec.Clusters[i]
		policy := cluster.Schema
		if policy.Replica == "None" && (policy.Shard == "" || policy.Shard == "All") &&
			keeps(h, "schema-policy", policy) {
			h.warn(cluster.Path.Child("schemaPolicy", "replica"), "has no effect while shard is All")
			cluster.Schema.Replica = ""
		}
	}
}

// placement returns the pod templates for which that operator's affinities differ from ours.
func (h *LegacyBehaviours) placement(spec *source.Spec) (templates []string) {
	differs := func(rule manifest.Placement) bool {
		return strings.HasPrefix(string(rule.Type), "Another") ||
			slices.Contains([]manifest.PlacementType{
				manifest.MaxNumberPerNode, manifest.PreviousTailAffinity, manifest.CircularReplication,
			}, rule.Type)
	}
	for _, template := range spec.Pods {
		written, affinity := template.Value, template.Value.Spec.Affinity
		if len(written.Zone.Values) > 0 && affinity != nil && affinity.NodeAffinity != nil &&
			affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil ||
			slices.ContainsFunc(written.PodDistribution, differs) {
			if keeps(h, "placement", manifest.PodTemplate{
				Zone: written.Zone, PodDistribution: written.PodDistribution, Spec: corev1.PodSpec{Affinity: affinity},
			}) {
				h.warn(template.Path, "gets the affinities that its zone and podDistribution had")
				templates = append(templates, written.Name)
			}
		}
	}
	return templates
}
