package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/raft"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/resources"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// Plan holds the next steps, and what there is to report.
type Plan struct {
	topology.Effects
	// Hosts are those of the form, or none if nothing could be decided about them.
	Hosts []HostState
	// Phases are by the name of the host, and leave out those that are at rest.
	Phases map[string]Phases
	Quorum raft.Quorum
	// Warnings go into status beside those of the form.
	Warnings []string
	// Leaving counts the hosts that are still to be removed.
	Leaving int
	// Retained names the PVCs that no host uses, and that are kept.
	Retained []string
	// RecheckIn is when something may have changed of which no event tells, or zero.
	RecheckIn time.Duration
}

// Build renders the objects that follow from a decision, and returns the steps that lead there.
func (d *Decision) Build(renderer *render.Renderer, facts render.Facts, drift *kube.DriftCache) Plan {
	if d.Snapshot == nil {
		return Plan{Effects: d.Effects}
	}
	facts.Membership, facts.Policies = d.Membership, d.Policies.Encode()
	// Each health check comes here, and nearly all find everything as it was.
	basis := d.basisAtRest(facts)
	if basis != "" && basis == drift.NoDriftIn {
		return d.planOf(resources.Result{Hosts: make([]resources.Host, len(d.Hosts))})
	}
	built := d.compare(renderer.Render(facts), drift)
	if built.IsEmpty() {
		drift.NoDriftIn = basis
	}
	return d.planOf(built)
}

func (d *Decision) compare(desired *render.Objects, drift *kube.DriftCache) resources.Result {
	return resources.Build(resources.Request{
		Round: d.Round, Decided: d.Decided, Gate: d.gate,
		Desired: desired, Membership: d.Membership, Drift: drift,
	})
}

func (d *Decision) planOf(built resources.Result) Plan {
	plan := Plan{
		Effects:   topology.Join(d.hostEffects(), d.Effects, built.Effects),
		Phases:    d.phases(),
		Quorum:    d.Quorum,
		Warnings:  d.Warnings,
		Leaving:   d.leaving(),
		Retained:  built.Retained,
		RecheckIn: d.Alarm.In(),
	}
	plan.Problems = distinct(plan.Problems)
	for i, host := range d.Hosts {
		plan.Hosts = append(plan.Hosts, d.hostState(host, built.Hosts[i]))
	}
	return plan
}

// hostEffects returns what the clusters wait for and the problems of the hosts, with causes before their results.
func (d *Decision) hostEffects() (effects topology.Effects) {
	for _, host := range d.Hosts {
		effects.Problems = append(effects.Problems,
			slices.Concat(host.Hold.AllProblems(), host.Obstacle.AllProblems())...)
	}
	for _, cluster := range d.Form.Clusters {
		effects.Await(d.Decided.Roots[cluster.Name])
	}
	effects.Await(d.AwaitRestore())
	for _, host := range d.Hosts {
		effects.Problems = append(effects.Problems, host.Config.AllProblems()...)
	}
	for _, host := range d.Hosts {
		restart := d.Decided.Restarts[host]
		effects.Problems = append(effects.Problems, slices.Concat(d.Decided.Startups[host].Wait.AllProblems(),
			restart.Problems, restart.Wait.AllProblems(), restart.Hold.AllProblems())...)
	}
	return effects
}

// distinct drops a problem that comes again because one wait is the cause of another.
func distinct(problems []topology.Problem) []topology.Problem {
	seen := map[topology.Problem]bool{}
	return slices.DeleteFunc(problems, func(problem topology.Problem) bool {
		repeated := seen[problem]
		seen[problem] = true
		return repeated
	})
}

func (d *Decision) leaving() (count int) {
	for _, removal := range d.Decided.Removals {
		if removal.Phase != lifecycle.Abandoned && (removal.Phase != lifecycle.Paused || removal.Needed) {
			count++
		}
	}
	return count
}

// Destructive returns the steps that need confirming. Clean says that all other steps have succeeded.
func (p *Plan) Destructive(clean bool) []kube.Step {
	isClash := func(problem topology.Problem) bool { return problem.Reason == status.NameClash }
	if clean && !slices.ContainsFunc(p.Problems, isClash) {
		return slices.Concat(p.Replacements, p.Disruptions)
	}
	return p.Replacements
}

// Confirm returns those of some steps that this plan has too. It is made from a view without
// caches once the other steps are done, and disrupts nothing if it finds a prerequisite still missing.
func (p *Plan) Confirm(steps []kube.Step) []kube.Step {
	type identity struct {
		key    kube.Key
		uid    types.UID
		action kube.Action
	}
	identify := func(step kube.Step) identity {
		return identity{kube.KeyOf(step.Object), step.Object.GetUID(), step.Action}
	}
	planned := map[identity]bool{}
	for _, step := range steps {
		planned[identify(step)] = true
	}
	prepared := !slices.ContainsFunc(p.Prerequisites, func(step kube.Step) bool { return !step.Optional })
	return slices.DeleteFunc(slices.Clone(p.Destructive(prepared)), func(step kube.Step) bool {
		return !planned[identify(step)]
	})
}
