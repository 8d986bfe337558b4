package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Process is a program that runs in the background, with its output in a file.
type Process struct {
	// Exited is closed when the program has ended.
	Exited chan struct{}

	command *exec.Cmd
	log     string
}

// startProcess starts a program whose log goes into a directory.
func startProcess(directory, path string, args ...string) (*Process, error) {
	log, err := os.Create(filepath.Join(directory, filepath.Base(path)+".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	// Stop ends it, in order, so it shares neither a context nor the terminal's signals.
	command := exec.CommandContext(context.Background(), path, args...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	process := &Process{Exited: make(chan struct{}), command: command, log: log.Name()}
	go func() {
		_ = command.Wait() // Failure reads the status.
		close(process.Exited)
	}()
	return process, nil
}

// PID returns the program's process id.
func (p *Process) PID() int {
	return p.command.Process.Pid
}

// Failure describes a program that has ended by itself.
func (p *Process) Failure() error {
	return fmt.Errorf("%s ended with %s; see %s", filepath.Base(p.command.Path), p.command.ProcessState, p.log)
}

// await waits until the program is ready, or has ended.
func (p *Process) await(ctx context.Context, ready func(context.Context) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true,
		func(ctx context.Context) (bool, error) {
			select {
			case <-p.Exited:
				return false, p.Failure()
			default:
				return ready(ctx), nil
			}
		})
	if wait.Interrupted(err) {
		return fmt.Errorf("%s did not become ready; see %s", filepath.Base(p.command.Path), p.log)
	}
	return err
}

// Stop ends the program, gracefully if it can. The process may be nil.
func (p *Process) Stop() {
	if p == nil {
		return
	}
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.Exited:
	case <-time.After(30 * time.Second):
		_ = p.command.Process.Kill()
		<-p.Exited
	}
}
