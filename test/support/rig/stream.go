//go:build e2e

package rig

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Stream repeats an action in the background while a spec disturbs the cluster.
type Stream struct {
	cancel   context.CancelFunc
	stopped  chan struct{}
	attempts atomic.Int64
	failures []error
}

// NewStream calls action with 0, 1, 2 and so on, pausing between calls, until Stop or the end of the spec.
func NewStream(pause time.Duration, action func(n int) error) *Stream {
	ctx, cancel := context.WithCancel(context.Background())
	stream := &Stream{cancel: cancel, stopped: make(chan struct{})}
	go func() {
		defer GinkgoRecover()
		defer close(stream.stopped)
		for n := 0; ctx.Err() == nil; n++ {
			if err := action(n); err != nil {
				stream.failures = append(stream.failures,
					fmt.Errorf("attempt %d at %s: %w", n, time.Now().Format(time.StampMilli), err))
			}
			stream.attempts.Add(1)
			time.Sleep(pause)
		}
	}()
	DeferCleanup(func() { stream.Stop() })
	return stream
}

// Await waits for that many more attempts, so that some are sure to follow a disturbance.
func (s *Stream) Await(more int) {
	GinkgoHelper()
	Eventually(s.attempts.Load).Should(BeNumerically(">", s.attempts.Load()+int64(more)))
}

// Stop ends the stream, and returns how often it tried and how it failed.
func (s *Stream) Stop() (attempts int, failures []error) {
	s.cancel()
	<-s.stopped
	return int(s.attempts.Load()), s.failures
}
