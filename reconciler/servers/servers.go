// Package servers carries out the tasks of a plan on ClickHouse and Keeper, as apply does its steps on the API server.
package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const parallelTasks = 32

// Access is all that it takes to reach the servers of one resource.
type Access struct {
	Form *normalized.Form
	// Password is that of normalized.ReconcilerUser.
	Password string
	// Certificates are by the name of their Secret, and Authorities are the PEM that a Trust refers to.
	Certificates map[string]plan.Certificate
	Authorities  map[normalized.SecretKey][]byte
	Ensembles    render.Ensembles
	// Resolver is nil for the system's.
	Resolver *net.Resolver
}

// Perform carries out tasks side by side, and records what came of each.
func (a *Access) Perform(ctx context.Context, tasks []plan.Task, known plan.Knowledge) {
	var group errgroup.Group
	var mutex sync.Mutex
	group.SetLimit(parallelTasks)
	for _, task := range tasks {
		group.Go(func() error {
			at := time.Now()
			server, result := a.perform(ctx, task)
			// An answer is as old as its question.
			if task.Kind != plan.Inspect || server.Err != "" {
				at = time.Now()
			}
			mutex.Lock()
			defer mutex.Unlock()
			known.Learn(task, server, result, at)
			return nil
		})
	}
	_ = group.Wait() // Each task has its own error.
}

// patience bounds a task. Those that take longer go on in the next pass, apart from a hook.
func (a *Access) patience(task plan.Task) time.Duration {
	switch task.Kind {
	case plan.RunHook:
		return time.Duration(a.Form.Policy.ReadySeconds) * time.Second
	case plan.CopySchema, plan.DropReplicas, plan.DropOwnReplicas:
		return 30 * time.Second
	default:
		return 5 * time.Second
	}
}

func (a *Access) perform(ctx context.Context, task plan.Task) (server plan.Server, result plan.Result) {
	ctx, cancel := context.WithTimeout(ctx, a.patience(task))
	defer cancel()
	visit := &visit{Access: a, task: task}
	defer visit.close()
	var err error
	switch {
	case task.Kind == plan.CreateRoot:
		err = visit.createRoot(ctx)
	case a.Form.Engine == engine.Keeper:
		err = visit.onKeeper(ctx)
	default:
		err = visit.onClickHouse(ctx)
	}
	visit.server.Certificate, visit.server.Untrusted = visit.presented.get()
	if err != nil {
		visit.server.Err = describe(err)
		visit.result.Err = visit.server.Err
	}
	return visit.server, visit.result
}

// visit is one task on its way.
type visit struct {
	*Access

	task      plan.Task
	server    plan.Server
	result    plan.Result
	presented presented
	closers   []func()
}

func (v *visit) close() {
	for _, end := range v.closers {
		end()
	}
}

func address(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// ownPort differs at every try, and would cost a write of the status each time.
var ownPort = regexp.MustCompile(`\S+:\d+->`)

func describe(err error) string {
	if timeout, is := errors.AsType[net.Error](err); is && timeout.Timeout() {
		return "it did not answer in time"
	}
	return ownPort.ReplaceAllString(err.Error(), "")
}

func unknownTask(task plan.Task) error {
	return fmt.Errorf("this kind of server has no task %s", task.Kind)
}
