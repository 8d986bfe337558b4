package simulation_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

func (w *world) claimOf(host string) *corev1.PersistentVolumeClaim {
	return kube.Get[*corev1.PersistentVolumeClaim](w.api.live, "data-"+host+"-0")
}

func (w *world) someMemberHasData() bool {
	for host := range w.ensemble.committed {
		if claim := w.claimOf(host); claim != nil && claim.DeletionTimestamp == nil {
			if own := w.tables.disks[claim.UID]; own != nil && own.log.index > 0 {
				return true
			}
		}
	}
	return false
}

func (w *world) claimsMakeQuorum() bool {
	hosts := slices.DeleteFunc(slices.Collect(maps.Keys(w.ensemble.committed)), func(host string) bool {
		return w.claimOf(host) == nil || kube.Get[*appsv1.StatefulSet](w.api.live, host) == nil
	})
	return len(hosts) > len(w.ensemble.committed)/2
}

// deleteClaimAndPod is what a user does about a volume that has gone.
func (w *world) deleteClaimAndPod(host string) {
	w.tell("the claim of %s is deleted", host)
	if claim := w.claimOf(host); claim != nil {
		w.terminate(claim)
	}
	if p := w.processes[host+"-0"]; p != nil {
		w.terminate(p.object())
	}
}

// loseMembersDisks takes those of one member or of several.
func (w *world) loseMembersDisks(victim *process) {
	several := w.IntN(2) == 0
	for _, p := range w.running() {
		if p == victim || several && w.IntN(2) == 0 {
			w.deleteClaimAndPod(p.host)
		}
	}
}

var (
	recoveryAdvice = regexp.MustCompile(keys.RecoverFrom + `=(\S+)`)
	deletionAdvice = regexp.MustCompile(`delete it, and any pod of (\S+),`)
)

// recoverIfAsked is a user who does what status says, but gives no member up that may come back.
func (w *world) recoverIfAsked() {
	resource := w.resource()
	if w.stalledFor() == "" || resource.Status.ObservedGeneration != resource.Generation {
		return
	}
	advice, next := meta.FindStatusCondition(resource.Status.Conditions, status.Stalled).Message, w.spec
	switch survivor, outdated := recoveryAdvice.FindStringSubmatch(advice), deletionAdvice.FindStringSubmatch(advice); {
	case outdated != nil:
		w.deleteClaimAndPod(outdated[1])
	case strings.Contains(advice, "delete the claims to start empty"):
		for _, claim := range kube.All[*corev1.PersistentVolumeClaim](w.api.live) {
			w.deleteClaimAndPod(strings.TrimSuffix(strings.TrimPrefix(claim.Name, "data-"), "-0"))
		}
	case survivor == nil, strings.Contains(advice, "gone for good") && w.claimsMakeQuorum() && w.someMemberHasData():
	case strings.Contains(advice, "remove the annotation"):
		next.recoverFrom = ""
	default:
		next.recoverFrom, w.ensemble.survivor = survivor[1], survivor[1]
	}
	if next != w.spec {
		w.write(next)
	}
}

// makeKeeperAgain follows a deletion that has kept the claims.
func (w *world) makeKeeperAgain(wasAtRest bool) {
	next := w.spec
	next.replicas, next.image, next.stop = 1+2*w.IntN(3), next.image%brokenImage, false
	history := w.ensemble.histories
	w.deleted = false
	w.write(next)
	w.settle()
	w.checkOutcome()
	if wasAtRest && (w.ensemble.histories != history || slices.ContainsFunc(w.running(), func(p *process) bool {
		return p.disk.log.history != history
	})) {
		w.breach("kept claims are started from", "the Keeper has other data, or needed a request")
	}
}
