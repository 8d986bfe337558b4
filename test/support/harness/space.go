package harness

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/controlplane"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

// Space is a namespace for one spec, in which the resource under test is named demo.
type Space struct {
	*Cluster

	Name   string
	Engine engine.Engine
	// Written is the manifest that was last applied.
	Written fixture.Manifest
}

// NewSpace makes a namespace, until the spec ends.
func (c *Cluster) NewSpace(e engine.Engine) *Space {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "space-"}}
	Expect(c.API.Create(context.Background(), namespace)).To(Succeed())
	// What a spec leaves running would slow every later restart of the reconciler.
	DeferCleanup(func(ctx SpecContext) { Expect(client.IgnoreNotFound(c.API.Delete(ctx, namespace))).To(Succeed()) })
	return &Space{Cluster: c, Name: namespace.Name, Engine: e, Written: fixture.New(e)}
}

// Expand lets one spec name the objects of either kind: it turns "chi" at the start of a word into
// the engine's own prefix, and "entry" into the name of the installation-wide Service.
func (s *Space) Expand(name string) string {
	traits := s.Engine.Traits()
	if name == "entry" {
		return traits.ServicePrefix + "-demo"
	}
	return strings.ReplaceAll(name, "chi-", traits.Short+"-")
}

// Replicate gives the manifest what makes the hosts of a shard copies of each other. A Keeper needs nothing.
func (s *Space) Replicate() {
	if s.Engine == engine.ClickHouse {
		s.Written = s.Written.With("config.zookeeper.nodes=[{host: zk}]")
	}
}

// Run runs kubectl in the namespace.
func (s *Space) Run(stdin string, args ...string) controlplane.Result {
	return s.Kubectl(context.Background(), stdin, append([]string{"-n", s.Name}, args...)...)
}

// Must runs kubectl, which has to succeed, and returns its warnings.
func (s *Space) Must(stdin string, args ...string) string {
	GinkgoHelper()
	result := s.Run(stdin, args...)
	Expect(result.Err).NotTo(HaveOccurred(), result.Stderr)
	return result.Stderr
}

// Try edits the manifest and applies it. A refused edit is forgotten.
func (s *Space) Try(edits ...string) controlplane.Result {
	edited := s.Written.With(edits...)
	result := s.Run(edited.JSON(), "apply", "-f", "-")
	if result.Err == nil {
		s.Written = edited
	}
	return result
}

// Apply edits the manifest and applies it, and returns the warnings.
func (s *Space) Apply(edits ...string) string {
	GinkgoHelper()
	result := s.Try(edits...)
	Expect(result.Err).NotTo(HaveOccurred(), result.Stderr)
	return result.Stderr
}

// Converge is Apply, and then waits until the task is completed.
func (s *Space) Converge(edits ...string) string {
	GinkgoHelper()
	warnings := s.Apply(edits...)
	s.AwaitCompleted()
	return warnings
}

// AwaitCompleted waits until the latest spec has taken effect.
func (s *Space) AwaitCompleted() {
	GinkgoHelper()
	Eventually(s.Status).Should(HaveField("Phase", status.Completed), func() string {
		return s.Condition(status.Ready)().Message
	})
	Eventually(s.Condition(status.Ready)).Should(HaveField("Reason", BeElementOf("HostsReady", "Stopped")))
}

// Resource returns the resource under test, or nil.
func (s *Space) Resource() *stored.Resource {
	GinkgoHelper()
	object := stored.New(s.Engine)
	err := s.API.Get(context.Background(), client.ObjectKey{Namespace: s.Name, Name: "demo"}, object)
	if err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return object.Stored()
}

// Status returns the status of the latest spec, which is empty until that has been seen.
func (s *Space) Status() status.Status {
	if resource := s.Resource(); resource.Status.ObservedGeneration == resource.Generation {
		return resource.Status.Status
	}
	return status.Status{}
}

// Condition returns a function that polls one condition.
func (s *Space) Condition(kind string) func() metav1.Condition {
	return func() metav1.Condition {
		if condition := meta.FindStatusCondition(s.Status().Conditions, kind); condition != nil {
			return *condition
		}
		return metav1.Condition{}
	}
}

// AwaitStalled waits for the condition Stalled, with a reason and some words.
func (s *Space) AwaitStalled(reason, says string) {
	GinkgoHelper()
	Eventually(s.Condition(status.Stalled)).Should(And(
		HaveField("Status", metav1.ConditionTrue), HaveField("Reason", reason),
		HaveField("Message", ContainSubstring(s.Expand(says)))))
}

// Delete deletes the resource under test, waits until it is gone, and returns the warnings.
func (s *Space) Delete(args ...string) string {
	GinkgoHelper()
	warnings := s.Must("", append([]string{"delete", s.Engine.Traits().Short, "demo", "--wait=false"}, args...)...)
	Eventually(s.Resource).Should(BeNil())
	return warnings
}

// Get returns an object, or nil.
func Get[T client.Object](s *Space, name string) T {
	GinkgoHelper()
	object := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	err := s.API.Get(context.Background(), client.ObjectKey{Namespace: s.Name, Name: s.Expand(name)}, object)
	if err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		var none T
		return none
	}
	return object
}

// Poll is Get for Eventually.
func Poll[T client.Object](s *Space, name string) func() T {
	return func() T { return Get[T](s, name) }
}

// Patch merges YAML into an object, as another controller or a person would.
func Patch[T client.Object](s *Space, name string, edits ...string) {
	GinkgoHelper()
	patch, err := json.Marshal(fixture.Manifest{}.With(edits...))
	Expect(err).NotTo(HaveOccurred())
	Expect(s.API.Patch(context.Background(), Get[T](s, name), client.RawPatch(types.MergePatchType, patch),
		client.FieldOwner("another"))).To(Succeed())
}

// List returns the objects of a kind.
func (s *Space) List(list client.ObjectList) []client.Object {
	GinkgoHelper()
	var objects []client.Object
	Expect(s.API.List(context.Background(), list, client.InNamespace(s.Name))).To(Succeed())
	Expect(meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))
		return nil
	})).To(Succeed())
	return objects
}

func (s *Space) uids(list client.ObjectList) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, object := range s.List(list) {
		if object.GetDeletionTimestamp() == nil {
			uids[object.GetName()] = object.GetUID()
		}
	}
	return uids
}

// Pods returns the UID of each pod that is not being deleted.
func (s *Space) Pods() map[string]types.UID { return s.uids(&corev1.PodList{}) }

// Claims returns the UID of each claim that is not being deleted.
func (s *Space) Claims() map[string]types.UID { return s.uids(&corev1.PersistentVolumeClaimList{}) }

// Writes returns the reconciler's writes to the namespace so far.
func (s *Space) Writes() []string { return s.Traffic.Writes(s.Name) }

// SetSick makes a pod fail its readiness probe, or pass it again.
func (s *Space) SetSick(pod string, sick bool) {
	GinkgoHelper()
	Patch[*corev1.Pod](s, pod, "annotations."+sickMark+"="+map[bool]string{true: "'yes'", false: "''"}[sick])
}

// UsersFile returns the users as the servers would read them.
func (s *Space) UsersFile() string {
	if secret := Get[*corev1.Secret](s, "chi-demo-common-usersd"); secret != nil {
		return string(secret.Data["chop-generated-users.xml"])
	}
	return ""
}
