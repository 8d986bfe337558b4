package normalize

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// MaxCopiedBytes bounds what all hosts together get a copy of. Inputs that are each within their limit multiply.
const MaxCopiedBytes = 24 << 20

const (
	// perValue and perObject stand for what a field and an object take in memory, beside their text.
	perValue  = 32
	perObject = 256
)

// weigh estimates the size of a copy.
func weigh[T any](value T) int {
	encoded, _ := json.Marshal(value) // It has only plain types.
	return len(encoded) + perValue*bytes.Count(encoded, []byte(","))
}

func weighEntries(entries source.Entries) (size int) {
	for _, entry := range entries {
		size += perValue + len(entry.Key)
		for _, value := range entry.Values {
			size += perValue + len(value)
		}
	}
	return size
}

func weighEnsemble(block *source.ZooKeeper) int {
	size := weighEntries(block.Options)
	for _, node := range block.Nodes {
		size += perObject + weigh(node.Value)
	}
	return size
}

// copies counts some before they are made, and reports whether they are within the limit.
func (n *normalizer) copies(count, size int, of finding.Path) bool {
	n.copied += count * size
	if count*size > n.heaviest.size {
		n.heaviest.size, n.heaviest.path = count*size, of
	}
	if n.copied > MaxCopiedBytes {
		n.findings.Add(finding.OverLimit, n.heaviest.path,
			"with a copy for each host, the resource comes to more than %d MiB", MaxCopiedBytes>>20).
			Fix("make it smaller, move settings and files to the top level, or split the resource")
	}
	return n.copied <= MaxCopiedBytes
}

// fitsCluster counts what a cluster hands to each of its hosts.
func (n *normalizer) fitsCluster(g grid) bool {
	hosts, spec := int(g.hosts()), n.Spec
	return n.copies(hosts, weighEnsemble(&g.ZooKeeper), g.ZooKeeper.Path) &&
		n.copies(hosts, weighEnsemble(&spec.ZooKeeper), spec.ZooKeeper.Path) &&
		n.copies(1, weigh(spec.Reconcile)+weigh(spec.Security.Value), spec.Root) &&
		n.copies(hosts, weigh(spec.TLS.Value), spec.TLS.Path)
}

// podWeight is that of a pod template, with the claim templates that it mounts.
type podWeight struct {
	pod, claims, claimCount int
}

// fitsHosts counts the pods, claims and Services, each with the resource's labels and annotations.
func (n *normalizer) fitsHosts(positions []normalized.Position) bool {
	claims, services, pods := map[string]int{}, map[string]int{}, map[string]podWeight{}
	for _, template := range n.Spec.Claims {
		claims[template.Value.Name] = 4*perObject + weigh(template.Value)
	}
	for _, template := range n.Spec.Services {
		services[template.Value.Name] = weigh(template.Value)
	}
	for _, template := range n.Spec.Pods {
		pods[template.Value.Name] = weighPod(&template.Value, claims)
	}

	// A host has a StatefulSet, its pod, a ConfigMap and a Service.
	objects, templates := 4*len(positions), n.Spec.Root.Child("templates")
	var podBytes, claimBytes, serviceBytes int
	for _, position := range positions {
		pod := pods[n.ref(position, source.PodRef)]
		podBytes, claimBytes, objects = podBytes+pod.pod, claimBytes+pod.claims, objects+pod.claimCount
		for _, key := range []source.RefKey{source.DataClaimRef, source.LogClaimRef} {
			claimBytes += claims[n.ref(position, key)]
		}
		serviceBytes += services[n.ref(position, source.HostServiceRef)]
		if position.ReplicaIndex == 0 {
			serviceBytes += services[n.ref(position, source.ShardServiceRef)]
		}
		if position.InCluster == 0 {
			serviceBytes += services[n.ref(position, source.ClusterServiceRef)]
		}
	}
	entryServices := len(n.Spec.Defaults.EntryServices)
	return n.copies(1, podBytes, templates.Child("podTemplates")) &&
		n.copies(1, claimBytes, templates.Child("volumeClaimTemplates")) &&
		n.copies(1, serviceBytes+entryServices*len(positions)*perObject, templates.Child("serviceTemplates")) &&
		n.copies(objects+entryServices, weigh(n.form.Metadata), finding.Metadata)
}

func weighPod(template *manifest.PodTemplate, claims map[string]int) podWeight {
	weight, mounted := podWeight{pod: weigh(template)}, map[string]bool{}
	containers := slices.Concat(template.Spec.Containers, template.Spec.InitContainers)
	// Each gets mounts of ours.
	weight.pod += len(containers) * perObject
	for _, container := range containers {
		for _, mount := range container.VolumeMounts {
			mounted[mount.Name] = true
		}
		for _, device := range container.VolumeDevices {
			mounted[device.Name] = true
		}
	}
	for name := range mounted {
		if size, isClaim := claims[name]; isClaim {
			weight.claims, weight.claimCount = weight.claims+size, weight.claimCount+1
		}
	}
	return weight
}

// fitsConfiguration counts the settings and files that go into the hosts' own directories, and what comes from Secrets.
func (n *normalizer) fitsConfiguration(positions []normalized.Position, down handedDown) bool {
	shared := weighEntries(down.settings)
	for _, file := range down.files {
		shared += perValue + len(file.Text)
	}
	for _, entries := range []source.Entries{n.Spec.Settings, n.Spec.Files, n.Spec.Profiles, n.Spec.Quotas} {
		for _, entry := range entries {
			if entry.From != nil {
				shared += perObject
			}
		}
	}
	if !n.copies(len(positions), shared, n.Spec.Root.Child("configuration")) {
		return false
	}
	hosts := map[*source.Level]int{}
	for _, position := range positions {
		for _, level := range n.levels(position) {
			hosts[level]++
		}
	}
	return !slices.ContainsFunc(n.Spec.Levels(), func(level *source.Level) bool {
		return !n.copies(hosts[level], weighEntries(level.Settings)+weighEntries(level.Files), level.Path)
	})
}

// fitsVariants counts what all hosts share once for each way in which they differ, since that is how often it is
// compared. Each user also has a list of the hosts.
func (n *normalizer) fitsVariants(positions []normalized.Position) bool {
	variants, users, spec := map[string]bool{}, map[string]bool{}, n.Spec
	for _, position := range positions {
		variants[VariantOf(position.Host)] = true
	}
	for key := range spec.Users {
		name, _, _ := strings.Cut(key, "/")
		users[name] = true
	}
	shared := len(spec.Settings) + len(spec.Files) + len(spec.Profiles) + len(spec.Quotas)
	at := spec.Root.Child("configuration")
	return n.copies(len(variants), shared*2*perValue, at) &&
		n.copies(len(positions), len(users)*2*perValue, at.Child("users"))
}
