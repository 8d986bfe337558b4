package scenario

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
)

func (s servers) DryRunPod(_ context.Context, next, _ *corev1.Pod) error {
	return s.order(probe.DryRunPod, probe.Target{Pod: next}, "")
}

func (s servers) HasStorageClass(_ context.Context, name string) (bool, error) {
	return slices.Contains(s.StorageClasses, name), nil
}

func (s servers) ReadLastWords(_ context.Context, pod *corev1.Pod) (string, error) {
	server, err := s.reach(probe.ReadLastWords, probe.Target{Pod: pod}, "")
	return server.Output, err
}
