package reconciler

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/apply"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

// convergence is the part of a pass that works on the children.
type convergence struct {
	*pass

	input plan.Input
	// problems are those that were met outside the plan.
	problems []plan.Problem
	// unfinished are the steps that did not take effect.
	unfinished []apply.Outcome
}

func (p *pass) converge(ctx context.Context, form *normalized.Form) error {
	live, err := p.observe(ctx, p.children, client.MatchingFields{ownerIndex: form.Name})
	if err != nil {
		return err
	}
	if plan.HasOrphans(live, p.owner()) {
		// They must not be taken back if it is our own deletion that has orphaned them.
		if current, err := p.isCurrent(ctx); !current {
			return err
		}
	}
	c := &convergence{pass: p, input: plan.Input{Form: form, Owner: p.owner(), Generation: p.resource.Generation, Live: live}}
	c.input.KeeperRoles = p.keeperRoles(ctx, form, live)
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
	err = c.destroy(ctx, next)
	if len(next.Support)+len(next.Workloads) > 0 {
		next = plan.Next(c.input)
	}
	return errors.Join(err, c.conclude(next))
}

// prepare renders the form with the facts of the moment, and plans.
func (c *convergence) prepare(ctx context.Context) (plan.Plan, error) {
	form := c.input.Form
	facts := render.Facts{PeerIPs: plan.PeerIPs(form, c.input.Live)}
	var credentialsErr, keepersErr error
	facts.Credentials, c.problems, credentialsErr = c.credentials(ctx, form, c.input.Live)
	facts.KeeperNodes, keepersErr = c.keeperNodes(ctx, form)
	if err := errors.Join(credentialsErr, keepersErr); err != nil {
		return plan.Plan{}, err
	}
	c.input.Desired, c.input.PeerIPs = render.All(form, facts), facts.PeerIPs
	return plan.Next(c.input), nil
}

// carryOut runs steps, and reports whether it came upon an object that was not known.
func (c *convergence) carryOut(ctx context.Context, steps []plan.Step) (surprised bool) {
	for _, outcome := range apply.All(ctx, c.api, steps) {
		if outcome.Seen != nil {
			c.input.Live.Add(outcome.Seen)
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
	if step.Reason != "" {
		p.emit(ctx, step.Object, report.Event{Reason: step.Reason, Message: step.Message})
	}
}

// lacksSupport reports whether the files or claims of a step's host could not be written.
func (c *convergence) lacksSupport(step plan.Step) bool {
	return slices.ContainsFunc(c.unfinished, func(outcome apply.Outcome) bool {
		switch outcome.Object.(type) {
		case *corev1.ConfigMap, *corev1.Secret:
			return outcome.Host == "" || outcome.Host == step.Host
		default:
			return outcome.Host == step.Host && !outcome.Optional
		}
	})
}

// destroy runs the steps that delete, if a plan from a view without caches has them too.
func (c *convergence) destroy(ctx context.Context, planned plan.Plan) error {
	clean := !slices.ContainsFunc(c.unfinished, func(outcome apply.Outcome) bool { return !outcome.Optional })
	steps := func(from plan.Plan) []plan.Step {
		if clean && !slices.ContainsFunc(from.Problems, func(problem plan.Problem) bool { return problem.Reason == plan.NameClash }) {
			return slices.Concat(from.Replacements, from.Disruptions)
		}
		return from.Replacements
	}
	if len(steps(planned)) == 0 {
		return nil
	}
	if current, err := c.isCurrent(ctx); !current {
		return err
	}
	fresh, err := c.observeUncached(ctx)
	if err != nil {
		return err
	}
	certain, agreed := c.input, map[plan.Key]client.Object{}
	certain.Live = fresh
	for _, step := range steps(plan.Next(certain)) {
		agreed[plan.KeyOf(step.Object)] = step.Object
	}
	c.carryOut(ctx, slices.DeleteFunc(steps(planned), func(step plan.Step) bool {
		confirmed := agreed[plan.KeyOf(step.Object)]
		return confirmed == nil || confirmed.GetUID() != step.Object.GetUID()
	}))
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
	observed.Problems = append(observed.Problems, c.problems...)
	var errs []error
	for _, outcome := range c.unfinished {
		switch err := outcome.Err; {
		case err == nil:
			c.retryIn(soon)
			if outcome.Action != plan.Patch && outcome.Seen == nil {
				observed.Pending = append(observed.Pending, "another try to "+outcome.String())
			}
		case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
			reason := "ObjectRefused"
			if outcome.Optional {
				reason = plan.ClaimProblem
			}
			observed.Problems = append(observed.Problems, plan.Problem{Reason: reason, Message: err.Error()})
			errs = append(errs, err)
		default:
			observed.Pending = append(observed.Pending, "the API server: "+err.Error())
			errs = append(errs, err)
		}
	}
	if len(observed.Problems) > 0 {
		c.retryIn(poll)
	}
	if len(observed.Hosts) > 0 {
		c.stampVersion()
	}
	c.report.Progress(c.input.Form, observed)
	return errors.Join(errs[:min(len(errs), 3)]...)
}
