package kube_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

type refusing struct {
	client.Writer

	err error
}

func (r refusing) Create(context.Context, client.Object, ...client.CreateOption) error {
	return r.err
}

func TestAQuotaIsJudgedWithoutThePodThatGoes(t *testing.T) {
	present := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("2Gi")},
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")},
	}}}}}
	const over = "exceeded quota: team, "
	for refusal, admitted := range map[string]bool{
		over + "requested: pods=1, used: pods=4, limited: pods=4":                                  true,
		over + "requested: pods=1, used: pods=4, limited: pods=3":                                  false,
		over + "requested: limits.memory=2Gi, used: limits.memory=4Gi, limited: limits.memory=4Gi": true,
		over + "requested: limits.memory=3Gi, used: limits.memory=4Gi, limited: limits.memory=4Gi": false,
		over + "requested: cpu=500m,pods=1, used: cpu=1,pods=2, limited: cpu=1,pods=2":             true,
		over + "requested: cpu=600m,pods=1, used: cpu=1,pods=2, limited: cpu=1,pods=2":             false,
		"failed quota: team: must specify limits.cpu":                                              false,
	} {
		api := refusing{err: apierrors.NewForbidden(corev1.Resource("pods"), "next", errors.New(refusal))}
		err := kube.DryRunPod(t.Context(), api, &corev1.Pod{}, present)
		_, refused := errors.AsType[*kube.RefusedError](err)
		NewWithT(t).Expect(refused).To(Equal(!admitted), refusal)
	}
}
