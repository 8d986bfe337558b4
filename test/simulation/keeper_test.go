package simulation_test

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// ensemble is what Raft has committed. The leader follows its own file, one member at a time.
type ensemble struct {
	// committed holds the id of each member, by its host.
	committed map[string]int
	leader    *process
}

func (p *process) id() (id int, listed bool) {
	if p.membership != nil {
		for _, member := range p.membership.Members {
			if member.Name == p.host {
				return member.ID, member.IsListed()
			}
		}
	}
	return 0, false
}

func (w *world) voters() []*process {
	return slices.DeleteFunc(w.running(), func(p *process) bool {
		_, member := w.ensemble.committed[p.host]
		return !member || p.dismissed
	})
}

func (w *world) hasQuorum() bool {
	return len(w.voters()) > len(w.ensemble.committed)/2
}

func (w *world) roleOf(p *process) keeper.Role {
	switch voters := w.voters(); {
	case !w.hasQuorum() || !slices.Contains(voters, w.ensemble.leader) || !slices.Contains(voters, p):
		return keeper.NoRole
	case p == w.ensemble.leader:
		return keeper.Leader
	}
	return keeper.Follower
}

func (w *world) runEnsemble() {
	e := &w.ensemble
	if running := w.running(); e.committed == nil && len(running) > 0 {
		e.committed = map[string]int{}
		for _, member := range listedIn(running[0].membership) {
			e.committed[member.Name] = member.ID
		}
	}
	voters := w.voters()
	switch {
	case !w.hasQuorum():
		e.leader = nil
	case !slices.Contains(voters, e.leader):
		e.leader = voters[w.IntN(len(voters))]
	case !w.chance(2):
		w.reconfigure(listedIn(e.leader.membership))
	}
}

func (w *world) reconfigure(file []state.Member) {
	e := &w.ensemble
	for _, member := range file {
		joiner := w.processes[member.Name+"-0"]
		if id, in := e.committed[member.Name]; in && id != member.ID {
			w.breach("ids are stable", "%s has another", member.Name)
		} else if !in && slices.Contains(w.running(), joiner) && !joiner.dismissed {
			w.tell("%s is added", member.Name)
			e.committed[member.Name] = member.ID
			return
		}
	}
	if hosts := surplus(e.committed, file); len(hosts) > 0 {
		host := hosts[0]
		w.tell("%s is removed", host)
		delete(e.committed, host)
		if w.processes[host+"-0"] != nil {
			w.processes[host+"-0"].dismissed = true
		}
	}
}

// surplus returns the members that a file does not list.
func surplus(committed map[string]int, file []state.Member) (hosts []string) {
	for host := range committed {
		if !slices.ContainsFunc(file, func(member state.Member) bool { return member.Name == host }) {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return hosts
}

// checkMemberStopped is called before a server that runs is stopped. One or two members cannot spare any.
func (w *world) checkMemberStopped(victim *process) {
	voters, size := w.voters(), len(w.ensemble.committed)
	if size > 2 && slices.Contains(voters, victim) && len(voters) == size/2+1 {
		w.breach("no quorum is broken", "%s was stopped, one of %d that ran of %d", victim.pod, len(voters), size)
	}
}

// checkRaftFile is called after the file has been written.
func (w *world) checkRaftFile(before []state.Member) {
	file, committed := w.listed(), w.ensemble.committed
	leaving := surplus(committed, file)
	if joining := len(file) + len(leaving) - len(committed); committed != nil && len(leaving)+joining > 1 {
		w.breach("members change one at a time", "the file lists %v, and %v are committed", file, committed)
	}
	left := slices.DeleteFunc(w.voters(), func(p *process) bool { return slices.Contains(leaving, p.host) })
	if len(file) < len(before) && len(leaving) > 0 && len(left) <= len(file)/2 {
		w.breach("no quorum is broken", "%v is to leave, and %d would run of %d", leaving, len(left), len(file))
	}
}
