package fakekeeper

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

const (
	leader   = "leader"
	follower = "follower"
	// indexFile keeps the highest index that was reported, for a start without a quorum.
	indexFile = "index"
)

// status is ZooKeeper's report as Keeper would give it: only a committed member has a mode.
type status struct {
	report
	committed members
}

func (s *server) status(ctx context.Context) status {
	now := status{report: s.child.report(ctx)}
	now.committed, _ = s.child.stored()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isMember := now.committed.has(s.self.id)
	s.removed = s.removed || s.served && !isMember
	if !isMember || s.removed {
		now.mode = ""
	}
	s.served = s.served || now.mode != ""
	if now.zxid > s.index {
		s.index = now.zxid
		err := os.WriteFile(filepath.Join(s.child.directory, indexFile), strconv.AppendUint(nil, s.index, 10), 0o600)
		if err != nil {
			log.Print(err)
		}
	}
	now.zxid = s.index
	return now
}

// awaitRemoval logs each new state, and returns when the member has been removed or ctx ends.
func (s *server) awaitRemoval(ctx context.Context) {
	for last := ""; sleep(ctx, 2*tick); {
		now := s.status(ctx)
		if now.state() != last {
			last = now.state()
			log.Printf("the state is now %q", last)
		}
		s.mutex.Lock()
		removed := s.removed
		s.mutex.Unlock()
		if removed {
			log.Print("this member has been removed, and takes no part until it is restarted")
			return
		}
	}
}
