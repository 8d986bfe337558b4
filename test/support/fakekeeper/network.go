package fakekeeper

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"strconv"
	"time"
)

// patience bounds each step that waits for another process.
const patience = 5 * time.Second

func dial(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", address)
}

func hangUp(connection io.Closer) {
	_ = connection.Close()
}

// listen opens a port on each host until ctx ends. With try, one host is enough.
func listen(ctx context.Context, hosts []string, port int, try bool) ([]net.Listener, error) {
	var listeners []net.Listener
	var faults []error
	for _, host := range hosts {
		network := "tcp"
		if net.ParseIP(host).To4() != nil {
			network = "tcp4"
		}
		listener, err := new(net.ListenConfig).Listen(ctx, network, net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			faults = append(faults, err)
			continue
		}
		context.AfterFunc(ctx, func() { hangUp(listener) })
		listeners = append(listeners, listener)
	}
	if try && len(listeners) > 0 {
		return listeners, nil
	}
	return listeners, errors.Join(faults...)
}

// accept hands over each connection with a deadline for its opening words.
func accept(ctx context.Context, listener net.Listener, handle func(context.Context, net.Conn)) {
	for {
		connection, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			log.Print(err)
			time.Sleep(tick)
			continue
		}
		go func() {
			defer hangUp(connection)
			_ = connection.SetDeadline(time.Now().Add(2 * patience))
			handle(ctx, connection)
		}()
	}
}

// splice copies both ways until either side ends.
func splice(a, b net.Conn) {
	_, _ = a.SetDeadline(time.Time{}), b.SetDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(a, b)
		hangUp(a)
	}()
	_, _ = io.Copy(b, a)
	hangUp(b)
}
