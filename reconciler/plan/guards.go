package plan

import (
	"cmp"
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// rollout is the state against which guards judge a restart.
type rollout struct {
	// proven holds the revisions that some host is ready with.
	proven map[string]bool
	// trying is a host that is on its way to each revision, or has failed to get there.
	trying map[string]string
	// down is one host that is down, for each shard that has one.
	down       map[*normalized.Shard]string
	shardsDown map[*normalized.Cluster]int
}

// guard returns what a ready host must wait for before it is restarted, or "".
type guard func(*rollout, *host) string

var guards = []guard{shardAvailability, canary, concurrency}

// shardAvailability restarts one host of a shard or an ensemble at a time.
func shardAvailability(r *rollout, h *host) string {
	if other := r.down[h.Shard]; other != "" {
		return "shard availability: " + other + " to be ready first"
	}
	return ""
}

// canary lets one host try a revision before any other does.
func canary(r *rollout, h *host) string {
	if r.proven[h.Place.Host.Revision] {
		return ""
	}
	if other := cmp.Or(r.trying[h.Place.Host.Revision], r.trying[""]); other != "" {
		return "canary: " + other + " to be ready with the change first"
	}
	return ""
}

func concurrency(r *rollout, h *host) string {
	if r.shardsDown[h.Cluster] >= h.Cluster.ParallelShards {
		return "concurrency: other shards to finish restarting"
	}
	return ""
}

func (r *rollout) noteDown(h *host) {
	if r.down[h.Shard] == "" {
		r.down[h.Shard] = h.name
		r.shardsDown[h.Cluster]++
	}
	revision := h.Place.Host.Revision
	r.trying[revision] = cmp.Or(r.trying[revision], h.name)
	if !r.proven[revision] {
		// One unproven revision at a time: hosts that differ may still share a bad change.
		r.trying[""] = cmp.Or(r.trying[""], h.name)
	}
}

// grantTurns picks the outdated pods that are replaced now.
func (p *planner) grantTurns(hosts []*host) {
	r := &rollout{proven: map[string]bool{}, trying: map[string]string{}, down: map[*normalized.Shard]string{}, shardsDown: map[*normalized.Cluster]int{}}
	for _, h := range hosts {
		if h.isUp() && !h.outdated {
			r.proven[h.Place.Host.Revision] = true
		}
	}
	var queue []*host
	for _, h := range hosts {
		switch eligible := h.outdated && h.held == "" && h.set != nil && !isTerminating(h.pod); {
		case !h.isUp():
			// A pod that is already down has nothing to lose, and may need the change to recover.
			h.turn = eligible
			r.noteDown(h)
		case h.outdated && h.set == nil, h.outdated && isTerminating(h.set):
			// Its StatefulSet is being made anew, as a part of its turn.
			r.noteDown(h)
		case eligible:
			queue = append(queue, h)
		}
	}
	slices.SortStableFunc(queue, func(a, b *host) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, h := range queue {
		for _, check := range guards {
			h.held = cmp.Or(h.held, check(r, h))
		}
		if h.turn = h.held == ""; h.turn {
			r.noteDown(h)
		}
	}
}

// rank finishes a turn that has begun, and leaves writers and leaders for last.
func (h *host) rank() int {
	switch role := h.pod.Labels[keys.Role]; {
	case h.set.Spec.Template.Annotations[keys.Revision] != h.pod.Annotations[keys.Revision]:
		return 0
	case role == keys.Primary || role == keys.Leader:
		return 2
	}
	return 1
}
