// Package plan compares what is desired with what is live, and decides the next steps.
// It is pure, and keeps nothing from one pass to the next.
package plan

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// Input is all that a plan depends on. Nothing in Live is changed.
type Input struct {
	Form       *normalized.Form
	Owner      metav1.OwnerReference
	Generation int64
	Desired    *render.Objects
	Live       Live
	// PeerIPs are those that Desired was rendered with.
	PeerIPs []string
	// KeeperRoles holds what each member said of itself, by the name of its pod.
	KeeperRoles map[string]string
}

// Plan holds the next steps in phases, and what there is to report.
type Plan struct {
	// Support writes what pods depend on or are reached through.
	Support []Step
	// Workloads writes StatefulSets and marks pods. It restarts nothing.
	Workloads []Step
	// Replacements deletes objects that stand in the way of desired ones.
	Replacements []Step
	// Disruptions restarts pods and deletes what the spec no longer describes.
	// It runs only if all else succeeded.
	Disruptions []Step

	Hosts    []HostState
	Problems []Problem
	// Pending names what else is awaited.
	Pending []string
	// Leaving counts the hosts that are still to be removed.
	Leaving  int
	Retained []string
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

// Problem is something that will not pass without help.
type Problem struct {
	Reason, Message string
}

// The reasons of the problems that a plan finds.
const (
	NameClash    = "NameClash"
	NotAdopted   = "NotAdopted"
	ClaimProblem = "ClaimProblem"
)

type planner struct {
	Input
	Plan

	// blocked holds the hosts that must not run, with "" for all of them.
	blocked map[string]string
	// doomed holds, by host, a claim that only the host's present pod keeps from going.
	doomed map[string]string
}

// Next decides what to do now.
func Next(in Input) Plan {
	p := &planner{Input: in, blocked: map[string]string{}, doomed: map[string]string{}}
	if name := foreignWorkload(in.Form, in.Live); name != "" {
		p.problem(NotAdopted, "the StatefulSet %s was made by the Altinity operator, and Gatehouse cannot take over a running installation yet", name)
		return p.Plan
	}
	p.support()
	p.claims()
	hosts := p.observeHosts()
	p.grantTurns(hosts)
	p.assignRoles(hosts)
	p.workloads(hosts)
	p.cleanUp(hosts)
	return p.Plan
}

func (p *planner) problem(reason, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{reason, fmt.Sprintf(format, args...)})
}

func (p *planner) await(format string, args ...any) {
	p.Pending = append(p.Pending, fmt.Sprintf(format, args...))
}
