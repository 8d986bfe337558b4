package kube

import (
	"context"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RefusedError is the API server's word that it would not make a pod.
type RefusedError struct {
	Message string
}

func (e *RefusedError) Error() string {
	return e.Message
}

// DryRunPod finds out whether a pod would be admitted once another, which may be nil, has gone.
func DryRunPod(ctx context.Context, api client.Writer, next, present *corev1.Pod) error {
	// The name is checked last, so a pod that only finds it taken is valid.
	err := client.IgnoreAlreadyExists(api.Create(ctx, next.DeepCopy(), client.DryRunAll))
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		return err
	}
	if present != nil && fitsInPlaceOf(err.Error(), present) {
		return nil
	}
	return &RefusedError{Message: err.Error()}
}

var overQuota = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

// fitsInPlaceOf reports whether a refusal is only that of a quota which still counts the present pod.
func fitsInPlaceOf(refusal string, present *corev1.Pod) bool {
	match := overQuota.FindStringSubmatch(refusal)
	if match == nil {
		return false
	}
	used, limits := quantities(match[2]), quantities(match[3])
	for name, needed := range quantities(match[1]) {
		needed.Add(used[name])
		needed.Sub(charge(present, name))
		if needed.Cmp(limits[name]) > 0 {
			return false
		}
	}
	return true
}

// quantities reads a list such as limits.cpu=2,pods=1.
func quantities(list string) map[string]resource.Quantity {
	values := map[string]resource.Quantity{}
	for entry := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(entry, "=")
		values[name], _ = resource.ParseQuantity(text) // The API server has written it.
	}
	return values
}

// charge returns what a quota counts for a pod under a name.
func charge(pod *corev1.Pod, name string) resource.Quantity {
	if name == "pods" || name == "count/pods" {
		return resource.MustParse("1")
	}
	if limited, isLimit := strings.CutPrefix(name, "limits."); isLimit {
		return podresource.PodLimits(pod, podresource.PodResourcesOptions{})[corev1.ResourceName(limited)]
	}
	requested := corev1.ResourceName(strings.TrimPrefix(name, "requests."))
	return podresource.PodRequests(pod, podresource.PodResourcesOptions{})[requested]
}
