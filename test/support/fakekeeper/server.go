package fakekeeper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
)

type server struct {
	*config
	child   *zookeeper
	peerTLS *tls.Config
	// lastCall says, by alias, whether the last call to a peer went through.
	lastCall sync.Map
	// changing admits one change of the membership at a time.
	changing sync.Mutex
	// pause is locked while the lead is handed over.
	pause sync.RWMutex

	mutex           sync.Mutex
	served, removed bool
	index           uint64
}

// Run serves until ctx ends. It takes the path of keeper_config.xml, and the directory that install.sh made.
func Run(ctx context.Context, configFile, home string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	files, err := readFiles(configFile)
	if err != nil {
		return err
	}
	c, err := parseAtStart(files)
	if err != nil {
		return err
	}
	child, proxy, err := newZooKeeper(ctx, c.snapshots)
	if err != nil {
		return err
	}
	defer hangUp(proxy)
	if err := child.prepare(c); err != nil {
		return fmt.Errorf("preparing the storage: %w", err)
	}
	s := &server{config: c, child: child, index: child.number(indexFile)}
	if err := s.open(ctx); err != nil {
		return err
	}
	go accept(ctx, proxy, s.proxy)
	go s.followFiles(ctx, configFile, files)

	// ZooKeeper would go on serving as a follower with no vote.
	membership, end := context.WithCancel(ctx)
	defer end()
	go func() {
		s.awaitRemoval(ctx)
		end()
	}()
	if err := child.run(membership, home); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// open starts the listeners, which no later edit changes.
func (s *server) open(ctx context.Context) (err error) {
	var forClients, forPeers *tls.Config
	if s.securePort != 0 || s.secureRaft {
		forClients, err = serverTLS(s.server)
		if err != nil {
			return err
		}
	}
	if s.secureRaft {
		forPeers = forClients.Clone()
		forPeers.ClientAuth = tls.NoClientCert
		s.peerTLS, err = peerTLS(s.client)
		if err != nil {
			return err
		}
	}
	open := func(hosts []string, port int, secure *tls.Config, serve func(net.Listener)) error {
		if port == 0 {
			return nil
		}
		listeners, err := listen(ctx, hosts, port, s.listenTry)
		for _, listener := range listeners {
			if secure != nil {
				listener = tls.NewListener(listener, secure)
			}
			go serve(listener)
		}
		return err
	}
	clients := func(listener net.Listener) { accept(ctx, listener, s.answerClient) }
	probes := &http.Server{Handler: http.HandlerFunc(s.answerProbe), ReadHeaderTimeout: patience}
	return errors.Join(
		open(s.raftHosts, s.self.port, forPeers, func(listener net.Listener) { accept(ctx, listener, s.answerPeer) }),
		open(s.clientHosts, s.port, nil, clients),
		open(s.clientHosts, s.securePort, forClients, clients),
		open(s.clientHosts, s.readyPort, nil, func(listener net.Listener) { _ = probes.Serve(listener) }),
	)
}
