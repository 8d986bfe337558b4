//go:build e2e

package rig

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Service is one of the operator's two, by the name of its Deployment and of its service account.
type Service string

// The two services.
const (
	Webhook    Service = "gatehouse-webhook"
	Reconciler Service = "gatehouse-reconciler"
)

func (s Service) component() string {
	return strings.TrimPrefix(string(s), "gatehouse-")
}

// Selector picks the service's pods.
func (s Service) Selector() string {
	return "app.kubernetes.io/name=gatehouse,app.kubernetes.io/component=" + s.component()
}

const release = "gatehouse"

// Operator is the installed chart, in its namespace.
type Operator struct {
	*Space

	// uninstalled is when the last pod had gone, which may have outlived its role.
	uninstalled time.Time
	spaces      []*Space
	deleted     []*corev1.Namespace
}

// Install installs or upgrades the packaged chart. Its namespace is not the usual one, so that
// Helm refuses to take over a Gatehouse that somebody runs in the cluster.
func (c *Cluster) Install() *Operator {
	GinkgoHelper()
	operator := &Operator{Space: &Space{c, "gatehouse-e2e"}}
	operator.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: "${NAMESPACE}", labels: {` + enforce +
		`: restricted}}}`)
	DeferCleanup(operator.leave)
	operator.install()
	return operator
}

// Uninstall takes the chart off, until the function that it returns is called or the spec ends.
func (o *Operator) Uninstall() (install func()) {
	GinkgoHelper()
	install = sync.OnceFunc(o.install)
	DeferCleanup(install)
	// Helm's own wait sometimes gives up at once, on a Deployment that is still terminating.
	must(run("", "helm", "uninstall", release, "--namespace", o.Name))
	Eventually(o.Kubectl).WithArguments("get", "deployments,pods", "--output", "name").Should(BeEmpty())
	o.uninstalled = time.Now()
	return install
}

func (o *Operator) install() {
	GinkgoHelper()
	args := []string{
		"upgrade", "--install", release, required("E2E_CHART"), "--namespace", o.Name,
		"--wait", "--timeout", Patience.String(), "--set", "clusterDomain=" + o.Domain,
	}
	for _, service := range []Service{Webhook, Reconciler} {
		image := required("E2E_" + strings.ToUpper(service.component()) + "_IMAGE")
		colon := strings.LastIndex(image, ":")
		Expect(colon).To(BeNumerically(">", strings.LastIndex(image, "/")), "the image %s has no tag", image)
		args = append(args, "--set-string", service.component()+".image.repository="+image[:colon]+","+
			service.component()+".image.tag="+image[colon+1:])
	}
	must(run("", "helm", args...))
	o.AwaitAdmission()
}

// leave takes the chart off an outside cluster. The test node keeps it, for the next run.
func (o *Operator) leave(ctx context.Context) {
	if CurrentSpecReport().Failed() {
		o.describe()
	}
	for _, namespace := range o.deleted {
		Eventually(o.Client.Get).WithArguments(ctx, client.ObjectKeyFromObject(namespace), namespace).
			Should(MatchError(apierrors.IsNotFound, "IsNotFound"), "the namespace %s should go", namespace.Name)
	}
	if o.Outside && len(o.deleted) == len(o.spaces) {
		must(run("", "helm", "uninstall", release, "--namespace", o.Name, "--ignore-not-found"))
		o.Delete("namespace/" + o.Name)
	}
}

// AwaitAdmission waits until the API server reaches the webhook.
func (o *Operator) AwaitAdmission() {
	GinkgoHelper()
	Eventually(func() error {
		_, err := o.TryApply(diskTemplate, "--dry-run=server")
		return err
	}).Should(Succeed())
}

// AwaitRollout waits until all of a service's pods are ready, and those on their way out have gone.
func (o *Operator) AwaitRollout(service Service) {
	GinkgoHelper()
	replicas := o.replicas(service)
	Eventually(func(g Gomega) {
		states := o.Kubectl("get", "pods", "--selector", service.Selector(), "--output",
			`jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status}`+
				`{.metadata.deletionTimestamp} {end}`)
		g.Expect(states).To(Equal(strings.TrimSpace(strings.Repeat("True ", replicas))))
	}).Should(Succeed(), "the pods of %s should be ready", service)
}

func (o *Operator) replicas(service Service) int {
	GinkgoHelper()
	return must(strconv.Atoi(o.Kubectl("get", "deployment", string(service), "--output", "jsonpath={.spec.replicas}")))
}

// Kill deletes a service's pods with a second's grace, and waits for those that replace them.
func (o *Operator) Kill(service Service) {
	GinkgoHelper()
	o.Kubectl("delete", "pods", "--selector", service.Selector(), "--now")
	o.AwaitRollout(service)
}

// Stop takes a service away until the function that it returns is called, or the spec ends.
func (o *Operator) Stop(service Service) (resume func()) {
	GinkgoHelper()
	scale := func(replicas int) {
		o.Kubectl("scale", "deployment", string(service), "--replicas", strconv.Itoa(replicas))
		o.AwaitRollout(service)
	}
	replicas := o.replicas(service)
	resume = func() {
		scale(replicas)
		if service == Webhook {
			o.AwaitAdmission()
		}
	}
	DeferCleanup(resume)
	scale(0)
	return resume
}
