package servers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// DryRunPod implements probe.Servers.
func (s Servers) DryRunPod(ctx context.Context, next, present *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, slow)
	defer cancel()
	return stable(kube.DryRunPod(ctx, s.API, next, present))
}

// HasStorageClass implements probe.Servers.
func (s Servers) HasStorageClass(ctx context.Context, name string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	err := s.API.Get(ctx, client.ObjectKey{Name: name}, &storagev1.StorageClass{})
	return err == nil, client.IgnoreNotFound(err)
}

// A stack trace follows the line that matters, and may be long.
const outputLines, outputBytes = 200, 256 << 10

// ReadLastWords implements probe.Servers.
func (s Servers) ReadLastWords(ctx context.Context, pod *corev1.Pod) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	server := kube.ServerContainer(pod)
	secrets, err := s.valuesFromSecrets(ctx, pod)
	if err != nil {
		return "", err
	}
	// Until it is started again, the log of a container is that of its last run.
	output, err := s.Pods.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
		Container: server.Name, TailLines: new(int64(outputLines)), LimitBytes: new(int64(outputBytes)),
	}).DoRaw(ctx)
	if err != nil {
		return "", err
	}
	return clickhouse.LastWords(string(output), secrets), nil
}

// valuesFromSecrets returns all that a pod's server may have from any Secret.
func (s Servers) valuesFromSecrets(ctx context.Context, pod *corev1.Pod) ([]string, error) {
	names, server := sets.New[string](), kube.ServerContainer(pod)
	for _, volume := range pod.Spec.Volumes {
		if _, secret := render.Mounted(volume); secret != "" {
			names.Insert(secret)
		}
	}
	for _, variable := range server.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
			names.Insert(variable.ValueFrom.SecretKeyRef.Name)
		}
	}
	for _, source := range server.EnvFrom {
		if source.SecretRef != nil {
			names.Insert(source.SecretRef.Name)
		}
	}
	var values []string
	for name := range names {
		var secret corev1.Secret
		err := s.API.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, &secret)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		for _, value := range secret.Data {
			values = append(values, string(value))
		}
	}
	return values, nil
}
