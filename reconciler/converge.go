package reconciler

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/apply"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

// convergence is the part of a pass that works on the children.
type convergence struct {
	*pass

	situation plan.Situation
	facts     render.Facts
	// problems are those that were met outside the plan.
	problems []plan.Problem
	// unfinished are the steps that did not take effect.
	unfinished []apply.Outcome
}

func (p *pass) converge(ctx context.Context, form *normalized.Form) error {
	c := &convergence{pass: p}
	if err := c.survey(ctx, form); err != nil || c.situation.Live == nil {
		return err
	}
	next, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	if c.carryOut(ctx, next.Support) {
		// What was in the way may be another's, or may hold credentials: think again first.
		c.unfinished = nil
		if next, err = c.prepare(ctx); err != nil {
			return err
		}
		c.carryOut(ctx, next.Support)
	}
	c.carryOut(ctx, slices.DeleteFunc(slices.Clone(next.Workloads), c.lacksSupport))
	return errors.Join(c.destroy(ctx, next), c.conclude(next))
}

// survey fills in the situation from the caches. It leaves it empty if the pass should end.
func (c *convergence) survey(ctx context.Context, form *normalized.Form) error {
	if form.TLS != nil && form.TLS.Issuer != nil {
		if err := c.certificates.require(ctx, []string{form.Namespace}); err != nil {
			c.report.Refused(form, plan.Problem{Reason: status.CertificateProblem, Message: "spec.tls.issuerRef needs cert-manager: " + err.Error()})
			c.retryIn(poll)
			return nil //nolint:nilerr // Status says it, and a poll follows.
		}
	}
	live, err := c.observe(ctx, c.children, client.MatchingFields{ownerIndex: form.Name})
	if err != nil {
		return err
	}
	now := time.Now()
	c.retryIn(c.memory.overlay(live, now))
	if plan.HasOrphans(live, c.owner()) {
		// They must not be taken back if it is our own deletion that has orphaned them.
		if current, err := c.isCurrent(ctx); !current {
			return err
		}
	}
	if may, err := c.mayTakeOver(ctx, form, live); !may {
		return err
	}
	if yields, err := c.yieldsToNamesake(ctx, form, live); yields {
		return err
	}
	c.memory.known.Forget(live)
	c.situation = plan.Situation{
		Form: form, Owner: c.owner(), Generation: c.resource.Generation, Live: live,
		Known: c.memory.known, Memo: c.memory.memo, Now: now, Began: now, AskedSince: now,
	}
	c.situation.TaskStart, c.situation.Settled = c.report.Task(form)
	return nil
}

// prepare consults the servers, renders the form with the facts of the moment, and plans.
func (c *convergence) prepare(ctx context.Context) (plan.Plan, error) {
	form, live := c.situation.Form, c.situation.Live
	access, err := c.access(ctx, form, live)
	if err != nil {
		return plan.Plan{}, err
	}
	c.facts = render.Facts{
		Ensembles: access.Ensembles,
		CopyUsers: plan.MountsConfigMap(live, form.UsersObject()), ConfigMapsAlone: plan.MountsConfigMap(live, form.Common.ConfigMap),
	}
	if c.facts.Clients, err = c.clients(ctx, form, live); err != nil {
		return plan.Plan{}, err
	}
	if c.facts.Credentials, c.problems, err = c.credentials(ctx, form, live); err != nil {
		return plan.Plan{}, err
	}
	c.situation.Certificates = access.Certificates
	c.noteServers(access, live)
	course := plan.Consult(c.situation, func(tasks []plan.Task) time.Time {
		access.Perform(ctx, tasks, c.situation.Known)
		return time.Now()
	})
	c.situation = course.Situation
	return c.follow(course), nil
}

func (c *convergence) follow(course *plan.Course) plan.Plan {
	c.facts.Roster = new(course.Roster)
	return course.Next(c.memory.renderer.Render(c.facts))
}

// carryOut runs steps, and reports whether it came upon an object that was not known.
func (c *convergence) carryOut(ctx context.Context, steps []plan.Step) (surprised bool) {
	for _, outcome := range apply.All(ctx, c.api, steps) {
		if outcome.Seen != nil {
			c.situation.Live.Add(outcome.Seen)
			c.memory.wrote(outcome, time.Now())
			surprised = surprised || outcome.Superseded
		}
		if outcome.Done() {
			c.announce(ctx, outcome.Step)
		} else {
			c.unfinished = append(c.unfinished, outcome)
		}
	}
	return surprised
}

func (p *pass) announce(ctx context.Context, step plan.Step) {
	if step.Reason == plan.Restarting {
		p.seen.Restarts++
	}
	if step.Reason != "" {
		p.emit(ctx, step.Object, report.Event{Reason: step.Reason, Message: step.Message})
	}
}

// lacksSupport reports whether the files or claims of a step's host could not be written.
func (c *convergence) lacksSupport(step plan.Step) bool {
	return slices.ContainsFunc(c.unfinished, func(outcome apply.Outcome) bool { return step.Needs(outcome.Step) })
}

// destroy runs the steps that disrupt, if a plan from a view without caches has them too.
func (c *convergence) destroy(ctx context.Context, planned plan.Plan) (err error) {
	steps := planned.Destructive(!slices.ContainsFunc(c.unfinished, func(outcome apply.Outcome) bool { return !outcome.Optional }))
	if len(steps) == 0 {
		return nil
	}
	if current, err := c.isCurrent(ctx); !current {
		return err
	}
	certain := c.situation
	if certain.Live, err = c.observeUncached(ctx); err != nil {
		return err
	}
	fresh := c.follow(plan.Steer(certain))
	confirmed := fresh.Confirm(steps)
	if c.carryOut(ctx, confirmed); len(confirmed) < len(steps) {
		c.retryIn(soon)
	}
	return nil
}

// isCurrent asks past the cache whether the resource is still as this pass knows it.
func (p *pass) isCurrent(ctx context.Context) (bool, error) {
	latest := stored.New(p.engine)
	if err := p.api.Get(ctx, client.ObjectKeyFromObject(p.object), latest); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	current := latest.GetUID() == p.resource.UID && latest.GetGeneration() == p.resource.Generation && latest.GetDeletionTimestamp() == nil
	if !current {
		p.retryIn(soon)
	}
	return current, nil
}

// conclude reports the pass, and returns the errors that call for another.
func (c *convergence) conclude(observed plan.Plan) error {
	observed.Problems = slices.Concat(c.unresolved, observed.Problems, c.problems)
	var errs []error
	for _, outcome := range c.unfinished {
		switch err := outcome.Err; {
		case err == nil:
			c.retryIn(soon)
			if outcome.Action != plan.Patch && outcome.Seen == nil {
				observed.Pending = append(observed.Pending, "another try to "+outcome.String())
			}
		case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
			reason := status.ObjectRefused
			if outcome.Optional {
				reason = status.ClaimProblem
			}
			observed.Problems = append(observed.Problems, plan.Problem{Reason: reason, Message: err.Error()})
			errs = append(errs, err)
		default:
			observed.Pending = append(observed.Pending, "the API server: "+err.Error())
			errs = append(errs, err)
		}
	}
	c.retryIn(observed.RecheckIn)
	if len(observed.Problems) > 0 {
		c.retryIn(poll)
	}
	if len(observed.Hosts) > 0 {
		c.stampVersion()
	}
	c.report.Progress(c.situation.Form, observed)
	c.seen.Hosts, c.seen.Quorum = observed.Hosts, observed.Quorum
	return errors.Join(errs[:min(len(errs), 3)]...)
}
