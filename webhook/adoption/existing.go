// Package adoption judges an installation that the Altinity operator ran: which of that
// operator's ways it keeps, and what would change nonetheless. It is pure.
package adoption

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// Children are the live objects that have a resource's labels.
type Children struct {
	Sets       []appsv1.StatefulSet
	ConfigMaps []corev1.ConfigMap
	Services   []corev1.Service
	Claims     []corev1.PersistentVolumeClaim
}

// Existing is a resource as the Altinity operator left it.
type Existing struct {
	Children

	engine   engine.Engine
	resource *stored.Resource
	files    map[string]map[string]string
	// mended names the stock files that are not in files as they are live.
	mended []string
	// hostMaps holds the names of the ConfigMaps that only one host mounts.
	hostMaps map[string]bool
	// common and users name the ConfigMaps that all hosts mount.
	common, users string
	// completed and inFlight are that operator's expansions of the spec, or nil.
	completed, inFlight *source.Spec
	unfinished          bool
	editedAt            metav1.Time
}

// Find returns nil if nothing that decides what the servers do is left to take over.
// Earlier is what an earlier admission found, if any.
func Find(e engine.Engine, resource *stored.Resource, children Children, earlier *normalized.Adoption) *Existing {
	f := &Existing{
		Children: children,
		engine:   e,
		resource: resource,
		files:    map[string]map[string]string{},
		hostMaps: map[string]bool{},
	}
	completed, inFlight := []byte(nil), []byte(nil)
	if legacy := resource.Status.Legacy; legacy.NormalizedCompleted != nil {
		completed = legacy.NormalizedCompleted.Raw
	}
	if legacy := resource.Status.Legacy; legacy.Normalized != nil {
		inFlight = legacy.Normalized.Raw
	}
	held := slices.ContainsFunc(children.Sets, func(set appsv1.StatefulSet) bool { return altinity.Holds(e, &set) })
	for _, configMap := range children.ConfigMaps {
		f.files[configMap.Name] = f.mend(configMap.Data)
		switch configMap.Labels[e.Label(engine.LabelConfigMap)] {
		case render.CommonRole(e):
			f.common, held = configMap.Name, held || altinity.Holds(e, &configMap)
		case render.CommonRole(e) + "Users":
			f.users = configMap.Name
		case "Host":
			f.hostMaps[configMap.Name] = true
		case "ChiStorage":
			completed = []byte(configMap.Data["status-normalizedCompleted"])
			inFlight = []byte(configMap.Data["status-normalized"])
		}
	}
	if !held {
		return nil
	}
	var done *stored.Resource
	f.completed, done = f.read(completed)
	f.inFlight, _ = f.read(inFlight)
	f.unfinished, f.editedAt = f.inFlight != nil, lastEdit(resource)
	if earlier != nil {
		// Admission has raised the generation since, and the reconciler may have written the status.
		f.unfinished, f.editedAt = f.unfinished || earlier.Unfinished, earlier.EditedAt
	} else if altinity.Release(&resource.Status.Status) != "" {
		f.unfinished = f.unfinished || resource.Status.Phase != status.Completed ||
			done != nil && done.Generation > 0 && done.Generation < resource.Generation
	}
	return f
}

// mend returns live files as a takeover leaves them, so that the difference is not taken for a site's choice.
func (f *Existing) mend(live map[string]string) map[string]string {
	files := maps.Clone(live)
	for name, text := range live {
		files[name] = migration.MendStockFile(name, text)
		if files[name] != text {
			f.mended = append(f.mended, name)
		}
	}
	slices.Sort(f.mended)
	f.mended = slices.Compact(f.mended)
	return files
}

func (f *Existing) read(expansion []byte) (*source.Spec, *stored.Resource) {
	var resource stored.Resource
	if json.Unmarshal(expansion, &resource) != nil || len(resource.Spec) == 0 {
		return nil, nil
	}
	return source.Read(f.engine, &resource, finding.Spec, &finding.List{}), &resource
}

func lastEdit(resource *stored.Resource) metav1.Time {
	last := resource.CreationTimestamp
	for _, entry := range resource.ManagedFields {
		edits := entry.Manager != altinity.FieldManager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`))
		if edits && entry.Subresource == "" && entry.Time != nil && entry.Time.After(last.Time) {
			last = *entry.Time
		}
	}
	return last
}

// Record returns what must be remembered even of a resource that has no form yet.
func (f *Existing) Record() *normalized.Adoption {
	return &normalized.Adoption{Unfinished: f.unfinished, EditedAt: f.editedAt}
}

// ownFiles returns the files of the ConfigMap that only one host mounts.
func (f *Existing) ownFiles(set *appsv1.StatefulSet) map[string]string {
	for _, volume := range set.Spec.Template.Spec.Volumes {
		if name, _ := render.Mounted(volume); f.hostMaps[name] {
			return f.files[name]
		}
	}
	return nil
}
