package plan

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// Situation is all that decisions depend on. Nothing in it is changed, apart from the memo.
type Situation struct {
	Form       *normalized.Form
	Owner      metav1.OwnerReference
	Generation int64
	Live       Live
	Known      Knowledge
	// Certificates are by the name of their Secret.
	Certificates map[string]Certificate
	Memo         *Memo

	// Began is when the pass did. A server's answer from before AskedSince is out of date.
	Now, Began, AskedSince time.Time
	// TaskStart is when work on this generation began, and Settled says that it was completed.
	TaskStart time.Time
	Settled   bool

	// Disabled names guards that are left out, so that a test can show what each is for.
	Disabled []string
}

// Course is what is to become of each host now: who joins, who leaves, and whose turn it is.
type Course struct {
	Situation

	// Roster is the one to render.
	Roster render.Roster

	// hosts are those of the form, in its order, and leavers those that it no longer has.
	hosts, leavers []*host
	shards         map[shardKey]*shard
	// was is the live roster, or nil.
	was *render.Roster
	// departing holds the hosts that have left, but whose claims may still be needed.
	departing map[string]bool
	// parked holds the leavers that can go on leaving only once the others run again.
	parked map[string]bool
	// holds says, by cluster, what must happen before any of its hosts is restarted or removed.
	holds map[string]string
	// stragglers says that a new host is not up yet, or has not loaded its files.
	stragglers bool
	// changing says what change of its members an ensemble is going through, and leader who leads it.
	changing string
	leader   *host

	tasks     []Task
	requested map[TaskKey]bool
	// notes are the steps and reports that a plan starts from.
	notes Plan
}

// Steer decides what happens to the hosts. Where it lacks an answer from a server, it
// assumes the worst and returns a task.
func Steer(situation Situation) *Course {
	c := &Course{
		Situation: situation,
		shards:    map[shardKey]*shard{}, departing: map[string]bool{}, parked: map[string]bool{},
		holds: map[string]string{}, requested: map[TaskKey]bool{},
	}
	if c.takeOver() {
		return c
	}
	c.gather()
	for _, h := range c.hosts {
		c.checkCertificate(h)
	}
	if c.Form.Engine == engine.Keeper {
		c.steerEnsemble()
	} else {
		c.noteArrivals()
		c.prepareClusters()
	}
	for _, h := range c.hosts {
		c.proveFiles(h)
		c.stragglers = c.stragglers || h.stage.Kind == joining && (!h.up || h.unproven != "")
	}
	for _, h := range c.hosts {
		c.advance(h)
	}
	if c.Form.Engine == engine.ClickHouse {
		c.steerDepartures()
	}
	c.grantTurns()
	c.assignServing()
	if c.Form.Engine == engine.ClickHouse {
		c.listHosts()
		c.steerPeering()
		c.finishClusters()
	}
	return c
}

func (c *Course) recheck(in time.Duration) {
	if in > 0 && (c.notes.RecheckIn == 0 || in < c.notes.RecheckIn) {
		c.notes.RecheckIn = in
	}
}

// waited reports whether a time has passed since a moment, and asks for a pass when it will have.
func (c *Course) waited(since time.Time, wait time.Duration) bool {
	left := wait - c.Now.Sub(since)
	c.recheck(left)
	return left <= 0
}

// timedOut reports whether something has taken too long. Each edit starts the clock anew.
func (c *Course) timedOut(since time.Time) bool {
	if since.Before(c.TaskStart) {
		since = c.TaskStart
	}
	return c.waited(since, seconds(c.Form.Policy.ReadySeconds))
}

func seconds(count int32) time.Duration {
	return time.Duration(count) * time.Second
}

func (p *Plan) problem(reason, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{reason, fmt.Sprintf(format, args...)})
}

func (p *Plan) await(format string, args ...any) {
	p.Pending = append(p.Pending, fmt.Sprintf(format, args...))
}
