package plan

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// shardKey names a shard by the labels that its objects have.
type shardKey struct {
	cluster, shard string
}

func (p *planner) shardOf(object client.Object) shardKey {
	labels := object.GetLabels()
	return shardKey{labels[p.Form.Engine.Label(engine.LabelCluster)], labels[p.Form.Engine.Label(engine.LabelShard)]}
}

// remains is what is left of the cluster once everything undesired is gone.
type remains struct {
	desired map[Key]bool
	shards  map[shardKey][]*host
	// inUse holds what any live pod, or any StatefulSet's next pod, needs.
	inUse map[Key]bool
}

// cleanUp removes what the spec no longer describes: first a host's StatefulSet, and what
// its pod used only once that is gone.
func (p *planner) cleanUp(hosts []*host) {
	left := remains{desired: map[Key]bool{}, shards: map[shardKey][]*host{}, inUse: inUse(p.Live)}
	for _, object := range p.Desired.List() {
		left.desired[KeyOf(object)] = true
	}
	for _, h := range hosts {
		key := shardKey{h.Cluster.Name, h.Shard.Name}
		left.shards[key] = append(left.shards[key], h)
	}
	for _, object := range All[client.Object](p.Live) {
		key := KeyOf(object)
		switch claim, isClaim := object.(*corev1.PersistentVolumeClaim); {
		case left.desired[key]:
		case isClaim:
			p.leftoverClaim(claim, left)
		case isStrayPod(object) && !left.desired[Key{"StatefulSet", strings.TrimSuffix(key.Name, "-0")}],
			isControlledBy(object, p.Owner) && !slices.Contains(p.Form.Policy.Keep, key.Kind):
			p.leftover(object, left)
		}
	}
}

func (p *planner) leftover(object client.Object, left remains) {
	key := KeyOf(object)
	step := Step{Action: Delete, Object: object}
	switch object := object.(type) {
	case *appsv1.StatefulSet, *corev1.Pod:
		p.Leaving++
		pod, isPod := object.(*corev1.Pod)
		if !isPod {
			pod = Get[*corev1.Pod](p.Live, key.Name+"-0")
		}
		survivors := left.shards[p.shardOf(object)]
		if IsReady(pod) && len(survivors) > 0 && !p.Form.Stop && !slices.ContainsFunc(survivors, (*host).isUp) {
			p.await("another host of its shard to be ready, before %s is removed", key.Name)
			return
		}
		step.Reason, step.Message = "RemovingHost", "Removing "+key.Name
	case *corev1.Service:
		step.Reason, step.Message = "RemovingService", "Removing the Service "+object.Name
		if successor := p.successor(object); successor != nil {
			step.Successor = successor
			p.Replacements = append(p.Replacements, step)
			return
		}
	}
	switch {
	case left.inUse[key] && slices.Contains(p.Form.Policy.Keep, "StatefulSet"):
	case left.inUse[key]:
		p.await("the last pod that uses the %s to go", key)
	case !isTerminating(object):
		p.await("the removal of the %s", key)
		p.Disruptions = append(p.Disruptions, step)
	}
}

func inUse(live Live) map[Key]bool {
	used := map[Key]bool{}
	note := func(spec *corev1.PodSpec) {
		for _, volume := range spec.Volumes {
			switch {
			case volume.ConfigMap != nil:
				used[Key{"ConfigMap", volume.ConfigMap.Name}] = true
			case volume.Secret != nil:
				used[Key{"Secret", volume.Secret.SecretName}] = true
			case volume.PersistentVolumeClaim != nil:
				used[claimKey(volume.PersistentVolumeClaim.ClaimName)] = true
			}
		}
		for _, container := range spec.Containers {
			for _, variable := range container.Env {
				if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
					used[Key{"Secret", variable.ValueFrom.SecretKeyRef.Name}] = true
				}
			}
		}
	}
	for _, pod := range All[*corev1.Pod](live) {
		note(&pod.Spec)
		used[Key{"Service", pod.Spec.Subdomain}] = true
	}
	for _, set := range All[*appsv1.StatefulSet](live) {
		note(&set.Spec.Template.Spec)
		used[Key{"Service", set.Spec.ServiceName}] = true
		for _, template := range set.Spec.VolumeClaimTemplates {
			used[claimKey(template.Name+"-"+set.Name+"-0")] = true
		}
	}
	return used
}
