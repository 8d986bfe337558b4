package fakekeeper

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
)

// yield moves the leader to its other quorum port, at which ZooKeeper names a successor.
// An election would not do, since of two equal members the same one always wins.
func (s *server) yield(ctx context.Context) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	now := s.status(ctx)
	if now.state() != leader {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// A write after the move would put this member ahead of its successor, which then cannot lead it.
	s.pause.Lock()
	defer s.pause.Unlock()
	var calls sync.WaitGroup
	for _, peer := range now.committed {
		if peer.id != s.self.id {
			calls.Go(func() { s.pausePeer(ctx, peer) })
		}
	}
	calls.Wait()

	self, _ := now.committed.find(s.self.id)
	self.quorumPort = quorumPort + spareQuorumPort - self.quorumPort
	// The reply may be lost with the lead, so an error counts only if the lead stays.
	err := s.child.reconfigure(ctx, change{member: self})
	for sleep(ctx, tick/5) {
		if s.status(ctx).mode != leader {
			return nil
		}
	}
	return errors.Join(errors.New("this member still leads"), err)
}

// pausePeer holds a peer's clients until ctx ends. One that does not answer soon is taken to be down.
func (s *server) pausePeer(ctx context.Context, peer member) {
	soon, cancel := context.WithTimeout(ctx, 4*tick)
	defer cancel()
	if connection, err := s.call(soon, peer.host, strconv.Itoa(peer.port), askPause); err == nil {
		context.AfterFunc(ctx, func() { hangUp(connection) })
	}
}

type pausable struct {
	to    io.Writer
	pause *sync.RWMutex
}

func (p pausable) Write(data []byte) (int, error) {
	p.pause.RLock()
	defer p.pause.RUnlock()
	return p.to.Write(data)
}
