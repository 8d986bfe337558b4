package installation

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
)

// send carries out requests side by side, logs each order, and returns the first failure.
func (r *run) send(ctx context.Context, to probe.Servers, requests []probe.Request) error {
	records, errs := make([]func(), len(requests)), make([]error, len(requests))
	var group errgroup.Group
	group.SetLimit(r.ParallelRequests)
	for i, request := range requests {
		group.Go(func() error {
			records[i], errs[i] = request.Send(ctx, to, r.Now)
			if request.IsOrder {
				logOrder(ctx, request, errs[i])
			}
			return nil
		})
	}
	_ = group.Wait() // Each request has its own error.
	for _, record := range records {
		record()
	}
	for i, err := range errs {
		if err != nil {
			return fmt.Errorf("%s on %s: %w", requests[i].Kind, requests[i].Pod, err)
		}
	}
	return nil
}
