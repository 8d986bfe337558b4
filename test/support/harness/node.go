package harness

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// BrokenImage is an image that the node cannot pull.
	BrokenImage = "clickhouse/server:0.0"
	// FixedClass is a storage class whose volumes cannot grow. Those of the default class can.
	FixedClass = "fixed"

	sickMark = "test/sick"
)

// Node stands in for a scheduler, a kubelet and a storage driver. No container runs: a pod
// gets a server that only answers the reconciler.
type Node struct {
	api client.Client
	// addresses counts the pods so far, each of which gets a loopback address of its own.
	addresses atomic.Int32
	paused    sync.Map
	listeners sync.Map

	// These are by namespace.
	mutex   sync.Mutex
	leaders map[string]string
	hooks   map[string][]string
	queries map[string]int
}

func (n *Node) start(config *rest.Config) (stop func()) {
	options := managerOptions()
	mgr, err := ctrl.NewManager(config, options)
	Expect(err).NotTo(HaveOccurred())
	n.api, n.leaders, n.hooks, n.queries = mgr.GetClient(), map[string]string{}, map[string][]string{}, map[string]int{}
	for name, expands := range map[string]bool{"standard": true, FixedClass: false} {
		Expect(n.api.Create(context.Background(), &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{
				Name:        name,
				Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": fmt.Sprint(expands)},
			},
			Provisioner: "test/node", AllowVolumeExpansion: &expands,
		})).To(Succeed())
	}
	Expect(ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(quietly(n.api, n.runPod))).To(Succeed())
	Expect(ctrl.NewControllerManagedBy(mgr).For(&corev1.PersistentVolumeClaim{}).Complete(quietly(n.api, n.provision))).
		To(Succeed())
	return background(mgr.Start)
}

var errNotYet = errors.New("not yet")

// quietly retries at a steady pace and logs nothing, so that a failure's log is the reconciler's.
func quietly[T client.Object](api client.Client, work func(context.Context, T) error) reconcile.Reconciler {
	return reconcile.AsReconciler(api, objectFunc[T](work))
}

type objectFunc[T client.Object] func(context.Context, T) error

func (f objectFunc[T]) Reconcile(ctx context.Context, object T) (reconcile.Result, error) {
	if client.IgnoreNotFound(f(ctx, object)) != nil {
		return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil //nolint:nilerr // The retry handles it.
	}
	return reconcile.Result{}, nil
}

// Pause keeps the new pods of a namespace from starting, until resume is called.
func (n *Node) Pause(namespace string) (resume func()) {
	n.paused.Store(namespace, true)
	return func() { n.paused.Delete(namespace) }
}

func (n *Node) runPod(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return nil
	}
	if pod.DeletionTimestamp != nil {
		n.halt(pod.UID)
		return n.api.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	}
	if pod.Spec.NodeName == "" {
		return n.schedule(ctx, pod)
	}
	broken := strings.Contains(pod.Spec.Containers[0].Image, BrokenImage)
	ready := corev1.ConditionTrue
	if broken || pod.Annotations[sickMark] != "" {
		ready = corev1.ConditionFalse
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == ready {
			return nil
		}
	}
	if pod.Status.PodIP == "" {
		pod.Status.PodIP = n.addressOf(pod)
	}
	if err := n.serve(ctx, pod); err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()},
	}
	if broken {
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
		pod.Status.Phase = corev1.PodPending
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: waiting}}
	}
	return n.api.Status().Update(ctx, pod)
}

// addressOf is the same at every try, and differs from those of another suite that runs meanwhile.
func (n *Node) addressOf(pod *corev1.Pod) string {
	if listener, runs := n.listeners.Load(pod.UID); runs {
		return listener.(net.Listener).Addr().(*net.TCPAddr).IP.String()
	}
	count := n.addresses.Add(1)
	return fmt.Sprintf("127.%d.%d.%d", 64+os.Getpid()%128, count/250, 1+count%250)
}

func (n *Node) schedule(ctx context.Context, pod *corev1.Pod) error {
	if _, paused := n.paused.Load(pod.Namespace); paused {
		return errNotYet
	}
	for _, volume := range pod.Spec.Volumes {
		var claim corev1.PersistentVolumeClaim
		if source := volume.PersistentVolumeClaim; source != nil &&
			(n.api.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: source.ClaimName}, &claim) != nil ||
				claim.Status.Phase != corev1.ClaimBound) {
			return errNotYet
		}
	}
	return n.api.SubResource("binding").Create(ctx, pod, &corev1.Binding{Target: corev1.ObjectReference{Name: "node"}})
}

// provision makes a volume, which the real controller binds, and later grows it.
func (n *Node) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	requested := claim.Spec.Resources.Requests
	switch {
	case claim.Spec.VolumeName == "":
		return client.IgnoreAlreadyExists(n.api.Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: string(claim.UID)},
			Spec: corev1.PersistentVolumeSpec{
				Capacity:         requested,
				AccessModes:      claim.Spec.AccessModes,
				StorageClassName: ptr.Deref(claim.Spec.StorageClassName, ""),
				ClaimRef: &corev1.ObjectReference{
					Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
				},
				PersistentVolumeSource: corev1.PersistentVolumeSource{
					CSI: &corev1.CSIPersistentVolumeSource{Driver: "node.test", VolumeHandle: string(claim.UID)},
				},
			},
		}))
	case claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Cmp(*requested.Storage()) < 0:
		claim.Status.Capacity = requested
		return n.api.Status().Update(ctx, claim)
	}
	return nil
}
