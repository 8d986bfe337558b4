package installation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// withoutForm touches no child, and asks the webhook to derive the form.
func (r *run) withoutForm(ctx context.Context, cause error) {
	if errors.Is(cause, stored.ErrNewerForm) {
		r.report.Refused(nil, topology.Problem{Reason: status.NewerForm, Message: cause.Error()})
		return
	}
	r.askForForm(ctx, cause.Error())
}

func (r *run) askForForm(ctx context.Context, cause string) {
	r.requeueIn(PollEvery)
	problem := topology.Problem{Reason: status.NotNormalized, Message: cause + "; is the webhook installed?"}
	// Without a webhook the request succeeds and changes nothing else, so it must not be repeated at once.
	asked, _ := time.Parse(time.RFC3339Nano, r.resource.Annotations[keys.Readmit])
	if since := r.Now().Sub(asked); since < 0 || since >= PollEvery {
		switch err := r.Writer.Readmit(ctx, r.object, r.Now().UTC().Format(time.RFC3339Nano)); {
		case apierrors.IsConflict(err):
			return
		case err != nil:
			problem.Message = cause + ", and readmission failed: " + err.Error()
		default:
			// The new version brings another reconcile.
			return
		}
	}
	r.report.Refused(nil, problem)
}

// onHold touches no child, and asks for readmission once an awaited template is there.
func (r *run) onHold(ctx context.Context, form *normalized.Form) error {
	problem := topology.Problem{Reason: string(form.Hold.Reason), Message: form.Hold.Message}
	var templates stored.TemplateList
	if err := r.Cached.List(ctx, &templates); err != nil {
		return fmt.Errorf("listing templates: %w", err)
	}
	var arrived []string
	for _, template := range templates.Items {
		concerned := slices.Contains(form.Hold.Templates, template.Name) ||
			slices.ContainsFunc(form.Templates, func(used normalized.UsedTemplate) bool {
				return used.Namespace == template.Namespace && used.Name == template.Name &&
					used.Digest != template.Digest()
			})
		if concerned && r.Tenancy.MayUseTemplate(r.resource.Namespace, template.Namespace) {
			arrived = append(arrived, fmt.Sprint(template.UID, template.Generation))
		}
	}
	slices.Sort(arrived)
	token := "templates-" + normalized.Hash(arrived)
	if len(arrived) > 0 && r.resource.Annotations[keys.Readmit] != token {
		err := r.Writer.Readmit(ctx, r.object, token)
		if err == nil || apierrors.IsConflict(err) {
			return nil
		}
		r.requeueIn(PollEvery)
		problem = topology.Problem{Reason: status.ReadmissionRefused, Message: err.Error()}
	}
	r.report.Refused(form, problem)
	return nil
}
