package installation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/apply"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// proposal is a plan, with all that it was made from.
type proposal struct {
	plan.Plan

	inputs plan.Situation
	facts  render.Facts
}

// converge takes the children one round of steps closer to the form.
func (r *run) converge(ctx context.Context, form *normalized.Form) error {
	inputs, err := r.observe(ctx, form)
	if inputs == nil {
		return err
	}
	next, err := r.propose(ctx, *inputs)
	if err != nil {
		return err
	}
	unfinished := r.apply(ctx, inputs.Live, next.Support)
	if slices.ContainsFunc(unfinished, apply.Outcome.FoundObject) {
		// What was in the way may be another's, or may hold credentials: think again first.
		next, err = r.propose(ctx, next.inputs)
		if err != nil {
			return err
		}
		unfinished = r.apply(ctx, inputs.Live, next.Support)
	}

	workloads := slices.DeleteFunc(slices.Clone(next.Workloads), func(step plan.Step) bool {
		return slices.ContainsFunc(unfinished, func(outcome apply.Outcome) bool { return step.Needs(outcome.Step) })
	})
	unfinished = append(unfinished, r.apply(ctx, inputs.Live, workloads)...)

	allDone := !slices.ContainsFunc(unfinished, func(outcome apply.Outcome) bool { return !outcome.Optional })
	failedDisruptions, err := r.applyDisruptions(ctx, next, next.Destructive(allDone))
	return errors.Join(err, r.reportProgress(form, next.Plan, append(unfinished, failedDisruptions...)))
}

// observe reads the children from the caches. It returns nil if the reconcile should end here.
func (r *run) observe(ctx context.Context, form *normalized.Form) (*plan.Situation, error) {
	if !r.watchesCertificates(ctx, form) {
		return nil, nil
	}
	live, err := r.Cached.Children(ctx, r.key())
	if err != nil {
		return nil, err
	}
	now := r.Now()
	r.requeueIn(r.cache.overlay(live, now))
	if plan.HasOrphans(live, r.owner()) {
		// They must not be taken back if it is our own deletion that has orphaned them.
		if current, err := r.isCurrent(ctx); !current {
			return nil, err
		}
	}
	if may, err := r.mayAdopt(ctx, form, live); !may {
		return nil, err
	}
	if yields, err := r.yieldsToNamesake(ctx, form, live); yields {
		return nil, err
	}
	r.cache.known.Forget(live)
	inputs := &plan.Situation{
		Form: form, Owner: r.owner(), Generation: r.resource.Generation, Live: live, Disabled: r.Disabled,
		Known: r.cache.known, Memo: r.cache.memo, Now: now, Began: now, AskedSince: now,
	}
	inputs.TaskStart, inputs.Settled = r.report.Task(form)
	return inputs, nil
}

// watchesCertificates stalls a resource that needs cert-manager where there is none.
func (r *run) watchesCertificates(ctx context.Context, form *normalized.Form) bool {
	if form.TLS == nil || form.TLS.Issuer == nil {
		return true
	}
	err := r.WatchCertificates(ctx, form.Namespace)
	if err != nil {
		message := "spec.tls.issuerRef needs cert-manager: " + err.Error()
		r.report.Refused(form, plan.Problem{Reason: status.CertificateProblem, Message: message})
		r.requeueIn(PollEvery)
	}
	return err == nil
}

// propose asks the servers, decides, and compares the objects that follow with the live ones.
func (r *run) propose(ctx context.Context, inputs plan.Situation) (proposal, error) {
	access, err := r.access(ctx, inputs.Form, inputs.Live)
	if err != nil {
		return proposal{}, err
	}
	facts, problems, err := r.facts(ctx, inputs.Form, inputs.Live)
	if err != nil {
		return proposal{}, err
	}
	inputs.Certificates, access.Ensembles = access.Certificates, facts.Ensembles
	r.noteServers(access, inputs.Live)
	course := plan.Consult(inputs, func(tasks []plan.Task) time.Time {
		r.Perform(ctx, access, tasks, inputs.Known)
		return r.Now()
	})
	next := r.build(course, facts)
	next.Problems = slices.Concat(next.Problems, problems)
	return proposal{next, course.Situation, facts}, nil
}

// facts gathers what rendering needs from outside the form.
func (r *run) facts(ctx context.Context, form *normalized.Form, live plan.Live) (render.Facts, []plan.Problem, error) {
	ensembles, unresolved, err := r.ensembles(ctx, form, live)
	if err != nil {
		return render.Facts{}, nil, err
	}
	clients, err := r.keeperClients(ctx, form, live)
	if err != nil {
		return render.Facts{}, nil, err
	}
	credentials, unreadable, err := r.credentials(ctx, form, live)
	return render.Facts{
		Ensembles:       ensembles,
		Clients:         clients,
		Credentials:     credentials,
		CopyUsers:       plan.MountsConfigMap(live, form.UsersObject()),
		ConfigMapsAlone: plan.MountsConfigMap(live, form.Common.ConfigMap),
	}, slices.Concat(unresolved, unreadable), err
}

func (r *run) build(course *plan.Course, facts render.Facts) plan.Plan {
	facts.Roster = new(course.Roster)
	return course.Next(r.cache.renderer.Render(facts))
}

// apply carries out steps, adds what it sees to the live objects, and returns the steps that did not take effect.
func (r *run) apply(ctx context.Context, live plan.Live, steps []plan.Step) (unfinished []apply.Outcome) {
	for _, outcome := range r.Writer.Apply(ctx, steps) {
		if outcome.Seen != nil {
			live.Add(outcome.Seen)
			r.cache.wrote(outcome, r.Now())
		}
		if outcome.Done() {
			r.recordStep(ctx, outcome.Step)
		} else {
			unfinished = append(unfinished, outcome)
		}
	}
	return unfinished
}

// applyDisruptions carries out those of some steps that a plan from a view without caches has too.
func (r *run) applyDisruptions(ctx context.Context, planned proposal, steps []plan.Step) ([]apply.Outcome, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	if current, err := r.isCurrent(ctx); !current {
		return nil, err
	}
	live, err := r.Uncached.Children(ctx, r.key())
	if err != nil {
		return nil, err
	}
	inputs := planned.inputs
	inputs.Live = live
	fresh := r.build(plan.Steer(inputs), planned.facts)
	confirmed := fresh.Confirm(steps)
	if len(confirmed) < len(steps) {
		r.requeueIn(soon)
	}
	return r.apply(ctx, live, confirmed), nil
}
