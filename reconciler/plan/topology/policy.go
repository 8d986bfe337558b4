package topology

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// policyBook gives a removed host the cluster under which it ran.
type policyBook struct {
	form   *normalized.Form
	stored state.Policies
	// storedFault is why there are none.
	storedFault error

	// needed are the policies to store from now on, and fault is the stored one's if some host needs those.
	needed state.Policies
	fault  error
}

func newPolicyBook(inputs Inputs) *policyBook {
	book := &policyBook{form: inputs.Form}
	if inputs.Form.Engine == engine.Keeper {
		return book
	}
	credentials := kube.Get[*corev1.Secret](inputs.Live, inputs.Form.CredentialsSecret())
	book.stored, book.storedFault = state.PoliciesOf(credentials)
	book.needed = state.Policies{}
	for i, cluster := range inputs.Form.Clusters {
		book.needed[cluster.Name] = state.PolicyOf(&inputs.Form.Clusters[i])
	}
	return book
}

func (b *policyBook) cluster(name string) *normalized.Cluster {
	for i := range b.form.Clusters {
		// A Keeper is one ensemble, whatever its cluster is called.
		if b.form.Clusters[i].Name == name || b.form.Engine == engine.Keeper {
			return &b.form.Clusters[i]
		}
	}
	b.fault = b.storedFault
	policy, known := b.stored[name]
	if !known {
		return b.unrecorded().Cluster(name)
	}
	b.needed[name] = policy
	return policy.Cluster(name)
}

// unrecorded is for a cluster that left the form before its policy was stored. Its hosts are drained,
// but have no hooks run, and stay in whichever Keeper they had.
func (b *policyBook) unrecorded() state.ClusterPolicy {
	return state.ClusterPolicy{
		HostLifecycle: normalized.HostLifecycle{DrainSeconds: b.form.Policy.ReadySeconds},
		// The reconciler's password must not go to a server with less of a check than the others get.
		ServerTrust: b.form.Clusters[0].ServerTrust,
	}
}
