package harness

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// server stands in for the program in a pod, as far as the reconciler talks to it. It has no
// tables, and sees a change of its files at once.
type server struct {
	node *Node
	pod  client.ObjectKey
}

// serve starts a pod's server at the pod's loopback address, unless it runs.
func (n *Node) serve(ctx context.Context, pod *corev1.Pod) error {
	endpoint := state.EndpointOf(pod)
	if _, ours := pod.Annotations[state.EndpointKey]; !ours {
		endpoint = render.DeclaredEndpoint(&pod.Spec)
	}
	if _, runs := n.listeners.Load(pod.UID); runs || endpoint.Port == 0 {
		return nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp",
		net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(endpoint.Port))))
	if err != nil {
		return err
	}
	n.listeners.Store(pod.UID, listener)
	s := server{n, client.ObjectKeyFromObject(pod)}
	if endpoint.Secure {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: s.certificate})
	}
	if pod.Labels[engine.Keeper.NameLabel()] != "" {
		go s.serveKeeper(listener)
	} else {
		go s.serveClickHouse(listener)
	}
	return nil
}

func (n *Node) halt(pod types.UID) {
	if listener, runs := n.listeners.LoadAndDelete(pod); runs {
		_ = listener.(net.Listener).Close()
	}
}

func (s server) current() *corev1.Pod {
	var pod corev1.Pod
	_ = s.node.api.Get(context.Background(), s.pod, &pod) // One that has gone mounts nothing.
	return &pod
}

func (s server) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	var secret corev1.Secret
	err := s.node.api.Get(context.Background(), client.ObjectKey{
		Namespace: s.pod.Namespace, Name: render.MountedCertificate(s.current()),
	}, &secret)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	return &pair, err
}

// files returns the text of all that the pod mounts.
func (s server) files() string {
	var text strings.Builder
	for _, volume := range s.current().Spec.Volumes {
		var configMap corev1.ConfigMap
		var secret corev1.Secret
		configMapName, secretName := render.Mounted(volume)
		// One that has been deleted is as good as empty.
		if configMapName != "" {
			_ = s.node.api.Get(context.Background(), client.ObjectKey{
				Namespace: s.pod.Namespace, Name: configMapName,
			}, &configMap)
		}
		if secretName != "" {
			_ = s.node.api.Get(context.Background(), client.ObjectKey{
				Namespace: s.pod.Namespace, Name: secretName,
			}, &secret)
		}
		for name, file := range configMap.Data {
			if secret.Data[name] == nil {
				text.WriteString(file)
			}
		}
		for _, file := range secret.Data {
			text.Write(file)
		}
	}
	return text.String()
}

// values returns the text of each element of a name.
func values(files, element string) []string {
	var found []string
	for _, rest := range strings.Split(files, "<"+element+">")[1:] {
		text, _, _ := strings.Cut(rest, "<")
		found = append(found, text)
	}
	return found
}
