package fakekeeper

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type member struct {
	id   int
	host string
	port int
	// joiner is start_as_follower in a file, and an observer to ZooKeeper.
	joiner bool
	// quorumPort is set only in what ZooKeeper has committed.
	quorumPort int
}

type members []member

func (m member) endpoint() string {
	return net.JoinHostPort(m.host, strconv.Itoa(m.port))
}

// alias is ZooKeeper's name for a member. It holds the Raft endpoint, which is thereby
// committed and stored with the membership.
func (m member) alias() string {
	return fmt.Sprintf("p%d.%s.raft", m.port, m.host)
}

const aliasPattern = `p(\d+)\.([^:\s]+)\.raft`

var (
	aliasSyntax = regexp.MustCompile(`^` + aliasPattern + `$`)
	lineSyntax  = regexp.MustCompile(`(?m)^server\.(\d+)=` + aliasPattern + `:(\d+):\d+:participant`)
)

// line is the member in ZooKeeper's configuration.
func (m member) line() string {
	role := "participant"
	if m.joiner {
		role = "observer"
	}
	return fmt.Sprintf("server.%d=%s:%d:%d:%s;%[2]s:%[6]d", m.id, m.alias(), cmp.Or(m.quorumPort, quorumPort),
		electionPort, role, clientPort)
}

// parseMembers returns the voters of a configuration of ZooKeeper's.
func parseMembers(text string) members {
	number := func(digits string) int {
		value, _ := strconv.Atoi(digits) // The pattern has matched.
		return value
	}
	var all members
	for _, match := range lineSyntax.FindAllStringSubmatch(text, -1) {
		all = append(all, member{
			id: number(match[1]), port: number(match[2]), host: match[3], quorumPort: number(match[4]),
		})
	}
	slices.SortFunc(all, func(a, b member) int { return a.id - b.id })
	return all
}

func (all members) find(id int) (member, bool) {
	if index := slices.IndexFunc(all, func(m member) bool { return m.id == id }); index >= 0 {
		return all[index], true
	}
	return member{}, false
}

func (all members) has(id int) bool {
	_, found := all.find(id)
	return found
}

// znode returns the content of /keeper/config.
func (all members) znode() string {
	var lines []string
	for _, m := range all {
		lines = append(lines, fmt.Sprintf("server.%d=%s;participant;1", m.id, m.endpoint()))
	}
	return strings.Join(lines, "\n")
}

// firstView returns the members with which a server starts that is in no stored membership.
// One that joins has no vote in it, and so can only learn the real one from the others.
func firstView(self member, listed, stored members) members {
	joins := self.joiner || len(stored) > 0
	view := slices.Clone(stored)
	for _, m := range listed {
		if !view.has(m.id) {
			m.joiner = joins && (m.joiner || m.id == self.id)
			view = append(view, m)
		}
	}
	return view
}

type change struct {
	member
	leaves bool
}

func (c change) String() string {
	if c.leaves {
		return fmt.Sprintf("remove %d", c.id)
	}
	return fmt.Sprintf("add %d at %s", c.id, c.endpoint())
}

// difference returns the changes that lead to the listed members, additions first.
func difference(committed, listed members) ([]change, error) {
	var changes []change
	for _, m := range listed {
		if old, found := committed.find(m.id); !found {
			m.joiner = false
			changes = append(changes, change{member: m})
		} else if old.endpoint() != m.endpoint() {
			return nil, fmt.Errorf("server %d cannot move from %s to %s", m.id, old.endpoint(), m.endpoint())
		}
	}
	for _, m := range committed {
		if !listed.has(m.id) {
			changes = append(changes, change{member: m, leaves: true})
		}
	}
	return changes, nil
}
