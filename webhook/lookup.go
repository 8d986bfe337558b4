package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/webhook/adoption"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

// Lookup reads from a cluster what a verdict depends on. It reads no Secret.
type Lookup struct {
	Reader  client.Reader
	Tenancy tenancy.Policy
}

// NewScheme holds the kinds that a Lookup reads.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), stored.AddToScheme(scheme),
		v1alpha1.AddToScheme(scheme))
}

// Configurations returns the operator's configuration.
func (l Lookup) Configurations(ctx context.Context) (review.Dependencies, error) {
	deps := review.Dependencies{Done: ctx.Done(), Tenancy: l.Tenancy}
	var configurations stored.ConfigurationList
	if err := l.Reader.List(ctx, &configurations, client.InNamespace(l.Tenancy.Operator)); err != nil {
		return deps, fmt.Errorf("listing the operator's configuration: %w", err)
	}
	deps.Configurations = stored.Items(&configurations)
	return deps, nil
}

// Defaults returns that, the templates that a resource may use, and the objects that it may adopt.
func (l Lookup) Defaults(ctx context.Context, request review.Request) (review.Dependencies, error) {
	deps, err := l.Configurations(ctx)
	if err != nil {
		return deps, err
	}
	if request.MayAdopt() {
		deps.Children, err = l.children(ctx, request)
		if err != nil {
			return deps, fmt.Errorf("looking for objects of the Altinity operator's: %w", err)
		}
	}
	if request.Engine != engine.ClickHouse {
		return deps, nil
	}
	if bytes.Contains(request.Object.Spec, []byte(`"restoreFrom"`)) {
		var backups v1alpha1.ClickHouseBackupList
		if err := l.Reader.List(ctx, &backups, client.InNamespace(request.Object.Namespace)); err != nil {
			return deps, fmt.Errorf("listing backups: %w", err)
		}
		deps.Backups = backups.Items
	}
	namespaces := append([]string{request.Object.Namespace, l.Tenancy.Operator}, l.Tenancy.Templates...)
	if slices.Contains(namespaces, tenancy.Everywhere) {
		namespaces = []string{corev1.NamespaceAll}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		var templates stored.TemplateList
		if err := l.Reader.List(ctx, &templates, client.InNamespace(namespace)); err != nil {
			return deps, fmt.Errorf("listing templates: %w", err)
		}
		for _, template := range stored.Items(&templates) {
			deps.Templates = append(deps.Templates, review.OfferTemplate(template))
		}
	}
	return deps, nil
}

func (l Lookup) children(ctx context.Context, request review.Request) (adoption.Children, error) {
	var (
		running    appsv1.StatefulSetList
		configMaps corev1.ConfigMapList
		services   corev1.ServiceList
		claims     corev1.PersistentVolumeClaimList
	)
	e, resource := request.Engine, request.Object
	if len(validation.IsValidLabelValue(resource.Name)) > 0 || !l.Tenancy.Watches(resource.Namespace) {
		return adoption.Children{}, nil
	}
	labels := client.MatchingLabels(e.ChildLabels(resource.Name))
	for _, list := range []client.ObjectList{&running, &configMaps, &services, &claims} {
		if err := l.Reader.List(ctx, list, client.InNamespace(resource.Namespace), labels); err != nil {
			return adoption.Children{}, err
		}
	}
	return adoption.Children{
		Sets: running.Items, ConfigMaps: configMaps.Items, Services: services.Items, Claims: claims.Items,
	}, nil
}

// Surroundings returns the Keepers, the namesakes and the volume sizes that an update check needs.
func (l Lookup) Surroundings(
	ctx context.Context, check review.UpdateCheck, form *normalized.Form,
) (review.Dependencies, error) {
	const maxNamespaces = 5
	deps := review.Dependencies{
		Tenancy: l.Tenancy, Keepers: map[string][]*normalized.Form{}, Capacities: corev1.ResourceList{},
	}
	namespaces := check.KeeperNamespaces()
	for _, namespace := range namespaces[:min(len(namespaces), maxNamespaces)] {
		var keepers stored.KeeperList
		// What is not seen draws no warning, so a failure here need not refuse anything.
		if l.Reader.List(ctx, &keepers, client.InNamespace(namespace)) != nil {
			continue
		}
		deps.Keepers[namespace] = nil
		for _, keeper := range keepers.Items {
			form, err := keeper.LastForm()
			if err != nil {
				delete(deps.Keepers, namespace)
				break
			}
			deps.Keepers[namespace] = append(deps.Keepers[namespace], form)
		}
	}
	if check.NeedsNamesakes() {
		deps.Namesakes = l.installations(ctx, client.MatchingFields{"metadata.name": form.Name})
	}
	if check.StopsKeeper() {
		deps.Installations = l.installations(ctx)
	}
	if !check.NeedsClaims() {
		return deps, nil
	}
	var claims corev1.PersistentVolumeClaimList
	err := l.Reader.List(ctx, &claims, client.InNamespace(form.Namespace),
		client.MatchingLabels(form.Engine.ChildLabels(form.Name)))
	if apierrors.IsForbidden(err) {
		return deps, nil
	}
	if err != nil {
		return deps, fmt.Errorf("listing claims: %w", err)
	}
	deps.OwnClaims = sets.New[string]()
	for _, claim := range claims.Items {
		deps.OwnClaims.Insert(claim.Name)
		if capacity, bound := claim.Status.Capacity[corev1.ResourceStorage]; bound {
			deps.Capacities[corev1.ResourceName(claim.Name)] = capacity
		}
	}
	return deps, nil
}

// installations returns those that are not being deleted. It passes over a namespace that cannot
// be listed, since the reconciler looks again.
func (l Lookup) installations(ctx context.Context, options ...client.ListOption) []*normalized.Form {
	namespaces := l.Tenancy.Watched
	if len(namespaces) == 0 {
		namespaces = []string{corev1.NamespaceAll}
	}
	// Without this, some API servers read and decode the whole fleet to find one name.
	fromItsCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	options = append(options, fromItsCache)
	var forms []*normalized.Form
	for _, namespace := range namespaces {
		var list stored.InstallationList
		if l.Reader.List(ctx, &list, append(options, client.InNamespace(namespace))...) != nil {
			continue
		}
		for _, other := range list.Items {
			if form, err := other.LastForm(); err == nil && other.DeletionTimestamp == nil {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

// Installation returns the form of one, or nil if it has none or cannot be looked at.
func (l Lookup) Installation(ctx context.Context, namespace, name string) *normalized.Form {
	var list stored.InstallationList
	err := l.Reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name})
	if err != nil || len(list.Items) == 0 {
		return nil
	}
	form, _ := list.Items[0].LastForm()
	return form
}
