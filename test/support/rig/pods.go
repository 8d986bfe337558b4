//go:build e2e

package rig

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Life tells one run of a pod from another: it changes if the pod is replaced or a container restarts.
type Life struct {
	UID      types.UID
	Restarts int32
}

// Lives are those of several pods, by name.
type Lives map[string]Life

// Names are the pods' names, in order.
func (l Lives) Names() []string {
	return slices.Sorted(maps.Keys(l))
}

// Pods returns the lives of the pods that a label selector picks; "" picks all.
func (s *Space) Pods(selector string) Lives {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(s.List(&pods, client.MatchingLabelsSelector{Selector: must(labels.Parse(selector))})).To(Succeed())
	lives := Lives{}
	for _, pod := range pods.Items {
		life := Life{UID: pod.UID}
		for _, container := range pod.Status.ContainerStatuses {
			life.Restarts += container.RestartCount
		}
		lives[pod.Name] = life
	}
	return lives
}

// Exec runs a command in a pod's first container.
func (s *Space) Exec(pod string, command ...string) (string, error) {
	return s.TryKubectl(append([]string{"exec", pod, "--"}, command...)...)
}

// Visitor starts a pod that belongs to no installation and has clickhouse-client, and returns its name.
func (s *Space) Visitor() string {
	GinkgoHelper()
	// The namespace's service account, without which no pod is admitted, may still be missing.
	Eventually(s.TryApply).WithArguments(`
apiVersion: v1
kind: Pod
metadata: {name: visitor}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: client
      image: ${SERVER_IMAGE}
      command: [sleep, "86400"]
      securityContext: ${RESTRICTED}
`).Should(BeEmpty())
	s.Kubectl("wait", "pod/visitor", "--for", "condition=Ready", "--timeout", Patience.String())
	return "visitor"
}
