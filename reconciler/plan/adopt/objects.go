package adopt

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// quietFor is how long the Altinity operator must have left alone what it wrote after we did.
const quietFor = 5 * time.Minute

// Unadopted returns the objects that are still the Altinity operator's.
func Unadopted(e engine.Engine, owner kube.Owner, live kube.Live) []client.Object {
	theirs := kube.Live{}
	for key, object := range live {
		if key.Kind == "Pod" || !altinity.Holds(e, object) {
			continue
		}
		// Users copy labels to Services of their own.
		_, wrote := altinity.LastWrite(object)
		surelyTheirs := wrote || key.Kind == "StatefulSet" || key.Kind == normalized.ClaimKind
		controller := metav1.GetControllerOfNoCopy(object)
		if (controller == nil && surelyTheirs) || owner.IsNamedBy(controller) {
			theirs[key] = object
		}
	}
	return kube.All[client.Object](theirs)
}

// Contested returns one of some objects that was ours, and that the Altinity operator has lately written, or nil.
func Contested(unadopted []client.Object, now time.Time) client.Object {
	for _, object := range unadopted {
		if at, wrote := altinity.LastWrite(object); wrote && kube.HasAppliedFields(object) && now.Sub(at) < quietFor {
			return object
		}
	}
	return nil
}

// AreJudged reports whether the webhook has compared a form with the objects as they are now.
func AreJudged(form *normalized.Form, unadopted []client.Object) bool {
	return !slices.ContainsFunc(unadopted, func(object client.Object) bool { return !isJudged(form, object) })
}

func isJudged(form *normalized.Form, object client.Object) bool {
	if _, isSet := object.(*appsv1.StatefulSet); isSet {
		return form.Adoption != nil && form.Adoption.Hosts[object.GetName()].Generation == object.GetGeneration()
	}
	return form.Adoption != nil || !isCommon(form, object)
}

func isCommon(form *normalized.Form, object client.Object) bool {
	return kube.KeyOf(object) == kube.Key{Kind: "ConfigMap", Name: form.Common.ConfigMap}
}
