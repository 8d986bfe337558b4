package harness

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Fault is what happens to a request.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// Unsent fails the request before the API server sees it.
	Unsent
	// Unanswered loses the reply to a request that took effect.
	Unanswered
)

// Traffic records the reconciler's writes, and can make them fail.
type Traffic struct {
	mutex  sync.Mutex
	writes []string
	inject func(write string) Fault
}

// Writes returns the writes to a namespace so far, as "METHOD resource/name". Events are left out.
func (t *Traffic) Writes(namespace string) []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var within []string
	for _, write := range t.writes {
		if before, after, found := strings.Cut(write, " "+namespace+"/"); found {
			within = append(within, before+" "+after)
		}
	}
	return within
}

// Inject sets what decides the fate of each write, or ends that if it is nil.
func (t *Traffic) Inject(decide func(write string) Fault) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.inject = decide
}

func (t *Traffic) record(request *http.Request) Fault {
	_, path, _ := strings.Cut(request.URL.Path, "/namespaces/")
	if request.Method == http.MethodGet || slices.Contains(strings.Split(path, "/"), "events") {
		return NoFault
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	write := request.Method + " " + path
	if request.URL.Query().Has("dryRun") {
		write = "DRYRUN " + path
	}
	t.writes = append(t.writes, write)
	if t.inject == nil {
		return NoFault
	}
	return t.inject(write)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func (t *Traffic) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		fault := t.record(request)
		if fault == Unsent {
			return nil, errors.New("injected: not sent")
		}
		response, err := next.RoundTrip(request)
		if err == nil && fault == Unanswered {
			return nil, errors.Join(errors.New("injected: not answered"), response.Body.Close())
		}
		return response, err
	})
}
