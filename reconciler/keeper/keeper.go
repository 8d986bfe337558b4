// Package keeper asks the members of an ensemble about themselves.
package keeper

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

const (
	patience     = time.Second
	longestReply = 64 << 10
)

// Role returns keys.Leader or keys.Follower, by the member's own account.
func Role(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close() }()
	deadline, _ := ctx.Deadline()
	if err := connection.SetDeadline(deadline); err != nil {
		return "", err
	}
	if _, err := io.WriteString(connection, "mntr"); err != nil {
		return "", err
	}
	lines := bufio.NewScanner(io.LimitReader(connection, longestReply))
	for lines.Scan() {
		switch strings.Join(strings.Fields(lines.Text()), " ") {
		case "zk_server_state leader", "zk_server_state standalone":
			return keys.Leader, nil
		case "zk_server_state follower", "zk_server_state observer":
			return keys.Follower, nil
		}
	}
	return "", errors.Join(errors.New("the member is in no quorum"), lines.Err())
}
