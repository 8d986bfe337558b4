package state

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Endpoint is where the reconciler reaches a server. It has no port if that cannot be done.
// Each pod carries its own, since the form may have moved on.
type Endpoint struct {
	Port   int32
	Secure bool
}

// EndpointOf returns the endpoint that a pod was started with.
func EndpointOf(pod *corev1.Pod) Endpoint {
	text, secure := strings.CutPrefix(pod.Annotations[EndpointKey], "tls:")
	port, _ := strconv.ParseUint(text, 10, 16) // Zero stands for none.
	return Endpoint{Port: int32(port), Secure: secure}
}

// Encode returns the value of EndpointKey.
func (e Endpoint) Encode() string {
	if e.Secure {
		return "tls:" + strconv.Itoa(int(e.Port))
	}
	return strconv.Itoa(int(e.Port))
}
