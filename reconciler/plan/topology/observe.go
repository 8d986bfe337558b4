package topology

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// CacheLag is how long an object may be missing from the informers although others that came with it are there.
const CacheLag = 10 * time.Second

// Observe pairs the hosts of the form with what is live, finds the removed ones, and has each examined.
func Observe(inputs Inputs, examine func(*Host) Condition) *Snapshot {
	s := &Snapshot{Inputs: inputs, byName: map[string]*Host{}, shards: map[ShardKey]*Shard{}}
	policies := newPolicyBook(inputs)
	s.addHostsOfForm()
	s.addRemovedHosts(policies)
	s.addRecords(policies)
	s.Policies = policies.needed
	s.Unreadable = cmp.Or(s.addMembership(), policies.fault)
	for _, host := range s.All() {
		host.Condition = examine(host)
	}
	for _, member := range s.Ensemble.Members {
		if host := s.byName[member.Name]; host != nil && host.Role == keeper.Leader {
			s.Leader = host
		}
	}
	return s
}

func (s *Snapshot) addHostsOfForm() {
	for _, position := range s.Form.Hosts() {
		host := s.newHost(position.Host.StatefulSet, ShardKey{
			Cluster: position.Cluster.Name, Name: position.Shard.Name,
		})
		host.Position, host.Cluster = position, position.Cluster
		s.Hosts = append(s.Hosts, host)
		host.Shard.Hosts = append(host.Shard.Hosts, host)

		set := kube.Get[*appsv1.StatefulSet](s.Live, host.Name)
		if set == nil || s.Owner.MayWrite(set) {
			s.readWorkload(host, set)
		} else {
			host.Hold = nameTaken(set)
		}
		host.Hold = cmp.Or(host.Hold, s.awaitCertificate(host))
		host.PodOutdated = host.Pod != nil && !s.Form.Stop && (!s.hasRevision(host) || s.hasOtherAuthority(host))
	}
}

func (s *Snapshot) addRemovedHosts(policies *policyBook) {
	workloads := map[string]client.Object{}
	for _, object := range s.Live {
		switch object := object.(type) {
		case *appsv1.StatefulSet:
			if s.byName[object.Name] == nil && s.Owner.Controls(object) {
				workloads[object.Name] = object
			}
		case *corev1.Pod:
			name := kube.HostOf(object)
			if s.byName[name] == nil && kube.IsStray(object) && kube.Get[*appsv1.StatefulSet](s.Live, name) == nil {
				workloads[name] = object
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		host := s.newHost(name, s.ShardKeyOf(workloads[name]))
		host.Cluster = policies.cluster(host.Shard.Cluster)
		s.Removed = append(s.Removed, host)
		host.Shard.Removed = append(host.Shard.Removed, host)
		s.readWorkload(host, kube.Get[*appsv1.StatefulSet](s.Live, name))
	}
}

func (s *Snapshot) newHost(name string, shard ShardKey) *Host {
	if s.shards[shard] == nil {
		s.shards[shard] = &Shard{ShardKey: shard}
	}
	s.byName[name] = &Host{Name: name, Shard: s.shards[shard]}
	return s.byName[name]
}

func (s *Snapshot) readWorkload(host *Host, set *appsv1.StatefulSet) {
	stage, stageErr := state.StageOf(set)
	adoption, adoptionErr := state.AdoptionOf(set)
	host.StatefulSet, host.Stage, host.Adoption = set, stage, adoption
	if err := cmp.Or(stageErr, adoptionErr); err != nil {
		host.Stage, host.Hold = state.Stage{Phase: state.Unreadable}, AwaitReadable(err)
	}

	pod := kube.Get[*corev1.Pod](s.Live, kube.PodName(host.Name))
	if pod == nil {
		return
	}
	host.Pod, host.ServerRun, host.Files = pod, kube.ServerRun(pod), s.liveFiles(host, pod)
	host.Drain = state.Drain(pod.Annotations[state.DrainKey])
	host.Paused, _ = state.PausedIn(pod) // What cannot be read is resumed by the server's next start.
	host.PodReady = kube.IsReady(pod) || host.Cluster.HostLifecycle.IgnoreReadiness && kube.HasStarted(pod)
	host.HasEndpoint = kube.IsRunning(pod) && state.EndpointOf(pod).Port != 0
	host.InService = pod.Labels[s.Form.Engine.Label(engine.LabelReady)] == engine.Ready
}

func (s *Snapshot) liveFiles(host *Host, pod *corev1.Pod) state.Files {
	marker := func(kind, name string) string { return state.MarkerOf(s.Live[kube.Key{Kind: kind, Name: name}]) }
	files := state.Files{
		Common:      marker("ConfigMap", s.Form.Common.ConfigMap),
		Users:       marker("Secret", s.Form.Access.Secret),
		Certificate: s.Certificates[render.MountedCertificate(pod)].Fingerprint,
	}
	if !host.IsRemoved() {
		files.Host = marker("ConfigMap", host.Position.Host.ConfigMap)
	}
	return files
}

// hasRevision reports whether a host's pod was started with all that the user has asked for.
func (s *Snapshot) hasRevision(host *Host) bool {
	if host.Pod.Annotations[keys.Revision] != s.Form.PodRevision(host.Position) {
		return false
	}
	// kubectl rollout restart writes its request into the live template.
	_, inTemplate := s.Form.Pods[host.Position.Host.Pod].Metadata.Annotations[keys.RestartedAt]
	if host.StatefulSet == nil || inTemplate {
		return true
	}
	requested := host.StatefulSet.Spec.Template.Annotations[keys.RestartedAt]
	// A template may still have a copy of the resource's, which the revision has answered.
	return slices.Contains(
		[]string{"", host.Pod.Annotations[keys.RestartedAt], s.Form.Metadata.Annotations[keys.RestartedAt]}, requested)
}

func (s *Snapshot) addRecords(policies *policyBook) {
	for _, object := range s.Live {
		if !state.IsRemoval(s.Form.Engine, object) || !s.Owner.MayWrite(object) {
			continue
		}
		record := &Record{ConfigMap: object.(*corev1.ConfigMap)}
		record.Removal, record.Unreadable = state.RemovalOf(record.ConfigMap)
		if record.Unreadable == nil {
			record.Policy = policies.cluster(record.Cluster)
		}
		s.Records = append(s.Records, record)
	}
	slices.SortFunc(s.Records, func(a, b *Record) int { return strings.Compare(a.Host, b.Host) })
}
