package impact

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// KeeperDeletion names those of some installations for which the deletion of a Keeper waits.
func KeeperDeletion(keeper *normalized.Form, installations []*normalized.Form, findings *finding.List) {
	if users := usersOf(keeper, installations); len(users) > 0 {
		findings.Add(finding.Removal, "", "this Keeper is used by %s, and runs on until no installation does",
			finding.Enumerate(users, named)).Fix("delete those too, or give them another Keeper")
	}
}

// KeeperStop names those of some installations that run on without a Keeper which is being stopped.
func KeeperStop(keeper *normalized.Form, installations []*normalized.Form, findings *finding.List) {
	running := slices.DeleteFunc(slices.Clone(installations), func(form *normalized.Form) bool { return form.Stop })
	if users := usersOf(keeper, running); len(users) > 0 {
		findings.Add(finding.Restart, finding.Spec.Child("stop"),
			"this Keeper is used by %s, whose replicated tables take no inserts until it runs again",
			finding.Enumerate(users, named))
	}
}

func usersOf(keeper *normalized.Form, installations []*normalized.Form) (names []string) {
	services := render.ServiceNames(keeper)
	isKeeper := func(ref normalized.KeeperRef) bool {
		return ref.Namespace == keeper.Namespace && ref.Name == keeper.Name
	}
	isKeepers := func(service types.NamespacedName) bool {
		return service.Namespace == keeper.Namespace && slices.Contains(services, service.Name)
	}
	for _, form := range installations {
		if slices.ContainsFunc(form.KeeperRefs(), isKeeper) || slices.ContainsFunc(form.EnsembleServices(), isKeepers) {
			names = append(names, form.Namespace+"/"+form.Name)
		}
	}
	return names
}
