// Package plan decides the next steps. Steer says what happens to each host, from what is live
// and what its server says; Next then compares the rendered objects with the live ones.
// It is pure: all that outlasts a pass is in the cluster.
package plan

import (
	"cmp"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// Plan holds the next steps in phases, and what there is to report.
type Plan struct {
	// Support writes what pods depend on or are reached through.
	Support []Step
	// Workloads writes StatefulSets and marks pods. It restarts nothing.
	Workloads []Step
	// Replacements deletes objects that stand in the way of desired ones.
	Replacements []Step
	// Disruptions takes pods out of service, restarts them, and deletes what the spec no longer describes.
	// It runs only if all else succeeded.
	Disruptions []Step

	Hosts    []HostState
	Quorum   Quorum
	Problems []Problem
	// Warnings go into status beside those of the form.
	Warnings []string
	// Pending names what else is awaited.
	Pending []string
	// Leaving counts the hosts that are still to be removed.
	Leaving  int
	Retained []string
	// RecheckIn is when something may have changed of which no event tells, or zero.
	RecheckIn time.Duration
}

// Action is what a step does to its object.
type Action string

// The actions.
const (
	// Create fails if the object exists.
	Create Action = "create"
	Apply  Action = "update"
	Patch  Action = "patch"
	Delete Action = "delete"
)

// Step is one request to the API server.
type Step struct {
	Action Action
	// Object is the desired object for Create and Apply, and the live one otherwise.
	Object client.Object
	// Patch is a merge patch. With Apply, it resets what an edit by hand has made unmergeable.
	Patch []byte
	// Successor must pass a dry run before the object is deleted. It has a UID if it exists already.
	Successor client.Object
	// Orphan leaves a deleted StatefulSet's pod running.
	Orphan bool

	// Host is the StatefulSet of the one host that the step concerns, if any.
	Host string
	// Optional steps hold nothing back if they fail.
	Optional bool
	// Reason and Message make an event of the step.
	Reason, Message string
}

func (s Step) String() string {
	return fmt.Sprintf("%s %s", s.Action, KeyOf(s.Object))
}

// Restarting is the reason of a step that replaces a pod.
const Restarting = "Restarting"

// Problem is something that will not pass without help.
type Problem struct {
	// Reason is one of those in the package status.
	Reason, Message string
}

type planner struct {
	*Course
	*Plan

	desired *render.Objects
	// blocked holds the hosts that must not run, with "" for all of them.
	blocked map[string]string
}

// Next returns the steps that follow the course. The objects must have been rendered with
// its roster. It uses the course up.
func (c *Course) Next(desired *render.Objects) Plan {
	p := &planner{Course: c, Plan: &c.notes, desired: desired, blocked: map[string]string{}}
	if len(c.hosts) == 0 {
		return c.notes
	}
	p.claims()
	p.support()
	for _, h := range c.hosts {
		if blocker := cmp.Or(p.blocked[""], p.blocked[h.name]); blocker != "" {
			h.held = blocker
		}
	}
	p.workloads()
	p.cleanUp()
	return c.notes
}
