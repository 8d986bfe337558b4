package plan

import (
	"cmp"
	"encoding/json"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
)

// stage says what a host has yet to prove before it serves. It is an annotation of the
// StatefulSet, written with the template, so that no crash can part the two.
type stage struct {
	Kind stageKind `json:"kind,omitempty"`
	// Since is a Unix time.
	Since int64 `json:"since,omitempty"`
	// Replaces is the pod that was to be restarted.
	Replaces types.UID `json:"replaces,omitempty"`
	// Event picks the hooks that run at the end.
	Event normalized.Event `json:"event,omitempty"`
	// Previous is the template to roll back to, and Generation the edit that was rolled back.
	Previous   *corev1.PodTemplateSpec `json:"previous,omitempty"`
	Generation int64                   `json:"generation,omitempty"`
}

type stageKind string

const (
	serving stageKind = ""
	// A host that is joining or rebuilding needs its schema. Peers know only the latter.
	joining    stageKind = "Joining"
	rebuilding stageKind = "Rebuilding"
	// One that is starting needs to load its tables and catch up.
	starting   stageKind = "Starting"
	rolledBack stageKind = "RolledBack"
)

func stageOf(set *appsv1.StatefulSet) stage {
	var live stage
	if set != nil && set.Annotations[keys.Stage] != "{}" {
		_ = json.Unmarshal([]byte(set.Annotations[keys.Stage]), &live) // Without one, the host serves.
	}
	return live
}

// encode is never empty, so that an apply always overrides a patch.
func (s stage) encode() string {
	if s.Kind == serving {
		return "{}"
	}
	encoded, _ := json.Marshal(s) // It has only plain types.
	return string(encoded)
}

func (s stage) since() time.Time {
	return time.Unix(s.Since, 0)
}

func (s stage) lacksSchema() bool {
	return s.Kind == joining || s.Kind == rebuilding
}

func (c *Course) enter(h *host, kind stageKind, event normalized.Event) {
	if h.stage.Kind != kind {
		h.stage = stage{Kind: kind, Since: c.Now.Unix(), Event: event}
	}
}

// advance ends a host's stage once the host has proven itself.
func (c *Course) advance(h *host) {
	if h.stage.Kind == serving && c.Form.Engine == engine.ClickHouse {
		h.unchecked = !c.checkDisk(h) && h.Cluster.ZooKeeper != nil
	}
	switch {
	case h.stage.Kind == serving:
		return
	case c.Form.Stop:
		if !h.stage.lacksSchema() {
			h.stage = stage{}
		}
		return
	case h.stage.Kind == rolledBack && h.stage.Generation != c.Generation:
		h.stage = stage{Kind: starting, Since: c.Now.Unix(), Previous: h.stage.Previous}
	}
	if h.up && h.drained.since().IsZero() {
		c.recheck(pace(c.Now.Sub(h.stage.since())))
		h.awaits, h.overdue = c.unmet(h)
		if h.awaits == "" && h.stage.Kind != rolledBack {
			h.listed, h.stage = true, stage{}
			return
		}
	}
	c.rollBack(h)
}

// unmet returns what a host that is up has yet to do, and since when that counts towards the timeout.
func (c *Course) unmet(h *host) (awaits string, overdue time.Time) {
	since := changedAt(h.pod)
	if h.unproven != "" && !h.outdated {
		return h.unproven, since
	}
	if h.stage.Kind == starting && c.Form.Engine == engine.ClickHouse && !c.checkDisk(h) {
		return cmp.Or(h.awaits, "a check of its disk"), since
	}
	if h.outdated && h.stage.Replaces == h.pod.UID {
		// It was not restarted after all, so it need only be as healthy as any other.
		return c.ailment(h), since
	}
	if h.hasJustLostData() {
		// A copy that began sooner, and was cut short, would hide the loss.
		return "its loss of data to be recorded", since
	}
	if h.stage.lacksSchema() {
		if awaits, progressing := c.fill(h); progressing {
			return awaits, time.Time{}
		} else if awaits != "" {
			return awaits, since
		}
		if h.stage.Kind == joining && c.stragglers && !c.waited(since, joinTogether) {
			return "the other new hosts", time.Time{}
		}
	} else if awaits = c.ailment(h); awaits != "" {
		return awaits, since
	}
	if c.Form.Engine == engine.Keeper || h.stage.Kind == rolledBack {
		return "", since
	}
	return c.introduce(h), since
}

// introduce sees to it that peers can reach a new pod, and then runs its hooks.
func (c *Course) introduce(h *host) string {
	if awaits := c.announce(h); awaits != "" {
		return awaits
	}
	if h.stage.Event == "" || h.stage.Replaces == h.pod.UID {
		return ""
	}
	return c.hostHooks(h, post, h.Cluster.Rollout.HostHooks.Post, h.stage.Event)
}

// fewHosts is how many hosts there may be for each to be told of every new address.
// Among more, a new pod is not relied on until their caches have expired.
const (
	fewHosts      = 32
	addressesLast = 20 * time.Second
)

func (c *Course) announce(h *host) string {
	peers := c.hosts
	if len(peers) > fewHosts {
		peers = h.shard.hosts
	}
	if !h.answers || len(c.hosts) == 1 || h.stage.Kind == joining {
		return ""
	}
	task := c.task(Announce, h)
	for _, peer := range peers {
		if peer != h && peer.up && peer.answers {
			task.Peers = append(task.Peers, peer.target())
		}
	}
	switch result, known := c.once(task); {
	case !known:
		return "its peers to learn its address"
	case result.Err != "":
		return "its peers to learn its address: " + result.Err
	}
	return ""
}

// rollBack gives a host that has failed its last template back, and keeps it there until the next edit.
func (c *Course) rollBack(h *host) {
	if h.stage.Kind == starting && h.stage.Previous != nil && !h.outdated && c.timedOut(h.stage.since()) {
		h.stage = stage{Kind: rolledBack, Since: c.Now.Unix(), Previous: h.stage.Previous, Generation: c.Generation}
		if h.pod != nil {
			h.stage.Replaces = h.pod.UID
		}
	}
	if h.stage.Kind == rolledBack {
		h.replace = h.pod != nil && h.pod.UID == h.stage.Replaces && !isTerminating(h.pod)
		c.notes.problem(status.RolledBack, "%s did not become healthy with the change, and was given its last pod template back", h.name)
	}
}
