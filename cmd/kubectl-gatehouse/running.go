package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/webhook/offline"
)

// running is a resource in a cluster, with its pods.
type running struct {
	*stored.Resource
	engine engine.Engine
	// form has no hosts if none has been derived.
	form *normalized.Form
	pods map[string]*corev1.Pod
}

func observe(ctx context.Context, reader client.Reader, e engine.Engine, resource *stored.Resource) (running, error) {
	seen := running{Resource: resource, engine: e, form: &normalized.Form{}, pods: map[string]*corev1.Pod{}}
	if form, _ := resource.LastForm(); form != nil { // Status says why there is none.
		seen.form = form
	}
	var pods corev1.PodList
	err := reader.List(ctx, &pods, client.InNamespace(resource.Namespace),
		client.MatchingLabels(e.ChildLabels(resource.Name)))
	if err != nil {
		return seen, fmt.Errorf("listing pods: %w", err)
	}
	for i, pod := range pods.Items {
		seen.pods[pod.Name] = &pods.Items[i]
	}
	return seen, nil
}

// find takes NAME, chi/NAME or chk/NAME.
func (p *plugin) find(ctx context.Context, argument string) (client.Client, running, error) {
	api, err := p.connect()
	if err != nil {
		return nil, running{}, err
	}
	e, resource, err := p.resolveLive(ctx, api, argument)
	if err != nil {
		return nil, running{}, err
	}
	seen, err := observe(ctx, api, e, resource)
	return api, seen, err
}

func (r running) String() string {
	return r.engine.Traits().Short + "/" + r.Name
}

func (r running) serves(pod *corev1.Pod) bool {
	return kube.IsReady(pod) && pod.Labels[r.engine.Label(engine.LabelReady)] == engine.Ready
}

// container returns the name of a host's server. A sidecar may have been injected before it.
func (r running) container(host *normalized.Host) string {
	pod := &r.form.Pods[host.Pod]
	return pod.Spec.Containers[pod.Server].Name
}

func takeHost(command *cobra.Command, fallback string) *string {
	return command.Flags().String("host", "",
		"a host, by its own name or that of its StatefulSet or pod (default "+fallback+")")
}

// findHosts is find, with the host of a name, or with all for "".
func (p *plugin) findHosts(ctx context.Context, argument, name string) (running, []normalized.Position, error) {
	_, seen, err := p.find(ctx, argument)
	switch {
	case err != nil:
		return seen, nil, err
	case len(seen.form.Hosts()) == 0:
		return seen, nil, fmt.Errorf("%s has no hosts yet; kubectl gatehouse status says why", seen)
	case name == "":
		return seen, seen.form.Hosts(), nil
	}
	host, err := offline.FindHost(seen.form, name)
	return seen, []normalized.Position{host}, err
}
