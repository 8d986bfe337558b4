//go:build e2e

package rig

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Dial connects to a port of "pod/NAME" or "service/NAME". On an outside cluster it goes through
// kubectl port-forward, so the server sees loopback, and a Service stands for just one of its pods.
func (s *Space) Dial(ctx context.Context, target string, port int) (net.Conn, error) {
	if s.Outside {
		return s.forward(ctx, target, port)
	}
	kind, name, _ := strings.Cut(target, "/")
	host := s.FQDN(name)
	if kind == "pod" {
		var pod corev1.Pod
		if err := s.Get(name, &pod); err != nil {
			return nil, err
		}
		host = pod.Status.PodIP
		if host == "" {
			return nil, fmt.Errorf("%s has no address yet", target)
		}
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}

// FQDN is the full name of a Service.
func (s *Space) FQDN(service string) string {
	return service + "." + s.Name + ".svc." + s.Domain
}

var forwarding = regexp.MustCompile(`^Forwarding from (\S+)`)

// forwarded is a connection with a kubectl of its own, which cannot outlive the pod that it chose.
type forwarded struct {
	net.Conn

	stop func()
}

func (f forwarded) Close() error {
	defer f.stop()
	return f.Conn.Close()
}

func (s *Space) forward(ctx context.Context, target string, port int) (net.Conn, error) {
	lifetime, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	var stderr bytes.Buffer
	kubectl := exec.CommandContext(lifetime, "kubectl", "--namespace", s.Name, "port-forward", "--address", "127.0.0.1",
		target, ":"+strconv.Itoa(port))
	kubectl.Stderr = &stderr
	stdout, err := kubectl.StdoutPipe()
	if err == nil {
		err = kubectl.Start()
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("starting kubectl: %w", err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n') // Without a line, stderr says why.
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(io.Discard, stdout)
		_ = kubectl.Wait() // It ends by being killed.
	}()
	stop := func() { end(); <-ended }

	address := forwarding.FindStringSubmatch(line)
	if address == nil {
		stop()
		return nil, fmt.Errorf("forwarding to %s: %s", target, &stderr)
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address[1])
	if err != nil {
		stop()
		return nil, err
	}
	return forwarded{connection, stop}, nil
}
