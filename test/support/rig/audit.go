//go:build e2e

package rig

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Request is the part of an entry of the audit log that the specs read.
type Request struct {
	Verb     string                    `json:"verb"`
	URI      string                    `json:"requestURI"`
	Object   struct{ Resource string } `json:"objectRef"`
	User     authenticationv1.UserInfo `json:"user"`
	Response metav1.Status             `json:"responseStatus"`
	Received time.Time                 `json:"requestReceivedTimestamp"`
}

// toEverybody matches what a namespace forbids whatever one's roles are.
var toEverybody = regexp.MustCompile(`because it is being terminated|violates PodSecurity|exceeded quota`)

// Requests returns what a service has asked of the API server since a time. Only the test node's log can be read.
func (o *Operator) Requests(service Service, since time.Time) []Request {
	GinkgoHelper()
	log := must(os.ReadFile(required("E2E_AUDIT_LOG")))
	account := "system:serviceaccount:" + o.Name + ":" + string(service)
	var requests []Request
	for line := range strings.Lines(string(log)) {
		// The last line may be half written.
		if !strings.Contains(line, account) || !strings.HasSuffix(line, "\n") {
			continue
		}
		var request Request
		Expect(json.Unmarshal([]byte(line), &request)).To(Succeed())
		if request.User.Username == account && request.Received.After(since) {
			requests = append(requests, request)
		}
	}
	return requests
}

// Forbidden returns what a service was not allowed to do since a time: from the logs of its
// present pods and, on the test node, from the audit log.
func (o *Operator) Forbidden(service Service, since time.Time) []string {
	GinkgoHelper()
	if since.Before(o.uninstalled) {
		since = o.uninstalled
	}
	var refusals []string
	for pod := range o.Pods(service.Selector()) {
		log, err := o.TryKubectl("logs", pod, "--since-time", since.Format(time.RFC3339))
		if _, stays := o.Pods(service.Selector())[pod]; stays {
			Expect(err).NotTo(HaveOccurred())
		}
		for line := range strings.Lines(log) {
			if strings.Contains(line, "is forbidden") && !toEverybody.MatchString(line) {
				refusals = append(refusals, line)
			}
		}
	}
	if o.Outside {
		return refusals
	}
	for _, request := range o.Requests(service, since) {
		if request.Response.Code == http.StatusForbidden && !toEverybody.MatchString(request.Response.Message) {
			refusals = append(refusals, request.Verb+" "+request.URI+": "+request.Response.Message)
		}
	}
	return refusals
}
