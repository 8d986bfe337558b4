// Package resources compares the rendered objects with the live ones, and returns the steps that carry out
// what has been decided for the hosts. It makes no decision about a host itself, except to hold one whose
// own objects cannot be written.
package resources

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Request is what the steps are made from.
type Request struct {
	probe.Round
	Decided lifecycle.Decisions
	// Gate is the one that the decisions went through.
	Gate dataloss.Gate
	// Desired must have been rendered with Membership.
	Desired    *render.Objects
	Membership *state.Membership
	Drift      *kube.DriftCache
}

// Result is the steps, and what they have shown.
type Result struct {
	topology.Effects
	// Hosts are those of the form, in its order.
	Hosts []Host
	// Retained names the PVCs that no host uses, and that are kept.
	Retained []string
}

// IsEmpty reports whether there is nothing to do, and nothing to tell.
func (r Result) IsEmpty() bool {
	steps := len(r.Prerequisites) + len(r.Workloads) + len(r.Replacements) + len(r.Disruptions)
	return steps+len(r.Waits)+len(r.Problems)+len(r.Retained) == 0 &&
		!slices.ContainsFunc(r.Hosts, func(host Host) bool { return host != Host{} })
}

// Host is what the comparison has shown of one host.
type Host struct {
	// Hold is why its StatefulSet stays as it is, or nil.
	Hold *topology.Wait
	// StaleFiles says that its server is not known to run with the files that it is to have.
	StaleFiles bool
}

// allHosts stands for the host of an object that every pod needs.
const allHosts = ""

type builder struct {
	Request
	topology.Effects
	// missing holds, by host, an object without which its pod must not start.
	missing map[string]*topology.Wait
}

// Build returns the steps in the order in which they are carried out.
func Build(request Request) Result {
	b := &builder{Request: request, missing: map[string]*topology.Wait{}}
	b.writeClaims()
	b.writeFiles()
	b.writeServices()
	b.writePolicies()
	hosts := make([]Host, len(b.Hosts))
	for i, host := range b.Hosts {
		hosts[i] = b.writeHost(host, b.Desired.Hosts[i])
	}
	for _, host := range b.Removed {
		b.writeRemovedHost(host)
	}
	for _, host := range b.All() {
		if host.HasLivePod() {
			b.releaseMember(host)
		}
	}
	retained := b.cleanUp()
	return Result{Effects: b.Effects, Hosts: hosts, Retained: retained}
}

func (b *builder) require(step kube.Step) {
	b.Prerequisites = append(b.Prerequisites, step)
}

// owned returns a copy of a rendered object with its owner and its hash.
func owned[T client.Object](b *builder, rendered T) T {
	return kube.Variant(b.Drift, rendered, "", func() T { return kube.Owned(rendered, b.Owner) })
}

// lookUp returns the live object, which is nil if there is none, and whether its name can be used now.
func (b *builder) lookUp(desired client.Object) (live client.Object, usable bool) {
	key := kube.KeyOf(desired)
	live = b.Live[key]
	switch {
	case live == nil:
		return nil, true
	case !b.Owner.MayWrite(live):
		b.Problems = append(b.Problems, topology.NameClash(live))
		return live, false
	case kube.IsTerminating(live):
		b.Await(&topology.Wait{Reason: topology.ForOldObject, Detail: key.String()})
		return live, false
	}
	return live, true
}

// stepTowards returns the step that makes a live object, which may be nil, as desired.
func (b *builder) stepTowards(desired, live client.Object) (step kube.Step, needed bool) {
	switch {
	case live == nil:
		return kube.Step{Action: kube.Create, Object: desired}, true
	case b.Drift.Satisfies(live, desired):
		return kube.Step{}, false
	}
	return kube.Update(desired, live), true
}
