// Package keeper asks the members of an ensemble about themselves, and reads and writes a few of its nodes.
package keeper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

const (
	connectsWithin = 2 * time.Second
	longestReply   = 64 << 10
)

// Member is one server of an ensemble.
type Member struct {
	Address string
	// TLS is nil for a plain port.
	TLS *tls.Config
}

// Dial connects, and completes the handshake if there is one.
func (m Member) Dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: connectsWithin}
	if m.TLS == nil {
		return dialer.DialContext(ctx, "tcp", m.Address)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: m.TLS}).DialContext(ctx, "tcp", m.Address)
}

// command sends a four-letter word.
func (m Member) command(ctx context.Context, word string) (string, error) {
	connection, err := m.Dial(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close() }()
	defer context.AfterFunc(ctx, func() { _ = connection.SetDeadline(time.Now()) })()
	if _, err := io.WriteString(connection, word); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(io.LimitReader(connection, longestReply))
	switch {
	// Keeper closes a connection without ending its TLS session.
	case err != nil && (len(reply) == 0 || !errors.Is(err, io.ErrUnexpectedEOF)):
		return "", err
	case len(reply) == 0:
		return "", fmt.Errorf("it does not answer %s; is that in four_letter_word_white_list?", word)
	}
	return string(reply), nil
}

func field(reply, name string) string {
	for line := range strings.Lines(reply) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == name {
			return words[1]
		}
	}
	return ""
}

// Role is the part that a member plays.
type Role string

// The roles.
const (
	// NoRole is that of a member outside a quorum.
	NoRole   Role = ""
	Leader   Role = keys.Leader
	Follower Role = keys.Follower
)

// Status is what a member says of itself.
type Status struct {
	Role Role
	// CommittedIndex is that of the last entry that it has committed, or zero if it does not say.
	CommittedIndex int64
}

// Inspect returns a member's role and how far its log is committed.
func (m Member) Inspect(ctx context.Context) (status Status, err error) {
	reply, err := m.command(ctx, "mntr")
	switch field(reply, "zk_server_state") {
	case "leader", "standalone":
		status.Role = Leader
	case "follower", "observer":
		status.Role = Follower
	default:
		return status, err
	}
	// Not every release knows this word, or is allowed to answer it.
	if reply, err := m.command(ctx, "lgif"); err == nil {
		status.CommittedIndex, _ = strconv.ParseInt(field(reply, "last_committed_log_idx"), 10, 64)
	}
	return status, nil
}

// TransferLeadership asks a leader to let another member lead.
func (m Member) TransferLeadership(ctx context.Context) error {
	_, err := m.command(ctx, "ydld")
	return err
}

// Members returns the ids of the members that the ensemble has committed.
func (m Member) Members(ctx context.Context) ([]int, error) {
	session, err := Open(ctx, []Member{m}, "", "")
	if err != nil {
		return nil, err
	}
	defer session.Close()
	listing, _, err := session.conn.Get("/keeper/config")
	if err != nil {
		return nil, fmt.Errorf("reading /keeper/config: %w", err)
	}
	var ids []int
	for line := range strings.Lines(string(listing)) {
		var id int
		if _, err := fmt.Sscanf(line, "server.%d=", &id); err == nil {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("/keeper/config lists no member")
	}
	return ids, nil
}

// Roots returns the nodes at the top of the ensemble that clients have made.
func (m Member) Roots(ctx context.Context) ([]string, error) {
	session, err := Open(ctx, []Member{m}, "", "")
	if err != nil {
		return nil, err
	}
	defer session.Close()
	names, _, err := session.conn.Children("/")
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "keeper" || name == "zookeeper" }), err
}
