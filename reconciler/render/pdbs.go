package render

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func pdbs(form *normalized.Form, positions []normalized.Position) []*policyv1.PodDisruptionBudget {
	var list []*policyv1.PodDisruptionBudget
	for _, position := range positions {
		if position.InCluster == 0 && position.Cluster.PDB != nil {
			list = append(list, budget(form, position.OfCluster(), position.Cluster.PDB))
		}
		if position.ReplicaIndex == 0 && position.Shard.PDB != nil {
			list = append(list, budget(form, position.OfShard(), position.Shard.PDB))
		}
	}
	return list
}

func budget(form *normalized.Form, position normalized.Position, limit *normalized.PDB) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: objectMeta(form, position, limit.Name, form.Metadata),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: form.Selector(position)},
			MaxUnavailable: new(intstr.FromInt32(limit.MaxUnavailable)),
			// A pod that serves nobody must not hold up the drain of its node.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
