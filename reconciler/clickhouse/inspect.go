package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// A query without a port is the server's own.
var stateQuery = fmt.Sprintf(`SELECT version() AS version,
	(SELECT any(substitution) FROM system.macros WHERE macro = %[1]s) AS commonMarker,
	(SELECT any(substitution) FROM system.macros WHERE macro = %[2]s) AS hostMarker,
	(SELECT any(value) FROM system.settings WHERE name = %[3]s) AS usersMarker,
	(SELECT count() FROM system.processes WHERE port != 0 AND user != %[4]s) AS queries,
	(SELECT max(elapsed) FROM system.processes WHERE port != 0 AND user != %[4]s) AS oldestQuery,
	(SELECT sum(value) FROM system.metrics WHERE metric = 'DistributedFilesToInsert') AS unsent`,
	literal(normalized.CommonMacro), literal(normalized.HostMacro), literal(normalized.UsersSetting),
	literal(normalized.ReconcilerUser))

const loadingQuery = "SELECT count() AS loading FROM system.asynchronous_loader WHERE status = 'PENDING'"

// None of these columns costs a request to Keeper.
const replicationQuery = `SELECT count() AS replicated, countIf(is_readonly OR is_session_expired) AS readOnly,
	sum(inserts_in_queue) AS fetches, max(absolute_delay) AS lag FROM system.replicas`

// Status is what a server says of itself.
type Status struct {
	Version string
	// CommonMarker, HostMarker and UsersMarker are those of the files that it has loaded.
	CommonMarker, HostMarker, UsersMarker string
	// ConfigError is its refusal of the files that it was told to reload.
	ConfigError error
	// Queries counts those of clients and peers.
	Queries     int
	OldestQuery time.Duration
	// Unsent counts the inserts into Distributed tables that it has yet to pass on.
	Unsent int

	// Loading counts tables. Until it is zero, the fields below are not known.
	Loading int
	// Replicated and ReadOnly count tables.
	Replicated, ReadOnly int
	// Fetches counts the inserts that it still has to fetch, and Lag is the age of the oldest.
	Fetches int
	Lag     time.Duration
}

// Inspect returns what a server says of itself, after it has reloaded its files if that is wanted.
func (c *Client) Inspect(ctx context.Context, reload bool) (Status, error) {
	var status Status
	if reload {
		err := c.exec(ctx, statement{purpose: "reload", sql: "SYSTEM RELOAD CONFIG"})
		switch refusal, refused := errors.AsType[*Error](err); {
		case err == nil, hasCode(err, unsupportedMethod, notImplemented):
		case refused && !hasCode(err, loginRefused...):
			status.ConfigError = refusal
		default:
			return Status{}, err
		}
	}
	if err := c.readState(ctx, &status); err != nil {
		return Status{}, err
	}
	if err := c.readTables(ctx, &status); err != nil {
		return Status{}, err
	}
	return status, nil
}

func (c *Client) readState(ctx context.Context, into *Status) error {
	type row struct {
		Version                               string
		CommonMarker, HostMarker, UsersMarker string
		Queries, Unsent                       int
		// OldestQuery is in seconds.
		OldestQuery float64
	}
	state, err := oneRow[row](ctx, c, statement{purpose: "state", sql: stateQuery})
	if err != nil {
		return err
	}
	into.Version = state.Version
	into.CommonMarker, into.HostMarker, into.UsersMarker = state.CommonMarker, state.HostMarker, state.UsersMarker
	into.Queries, into.OldestQuery = state.Queries, time.Duration(state.OldestQuery*float64(time.Second))
	into.Unsent = state.Unsent
	c.version, err = parseVersion(state.Version)
	return err
}

func (c *Client) readTables(ctx context.Context, into *Status) error {
	if c.version.atLeast(loaderSince) {
		loader, err := oneRow[struct{ Loading int }](ctx, c, statement{purpose: "loading", sql: loadingQuery})
		into.Loading = loader.Loading
		if err != nil || loader.Loading > 0 {
			// The next question would wait for the tables.
			return err
		}
	}
	type row struct {
		Replicated, ReadOnly, Fetches int
		// Lag is in seconds. A table that has never reached Keeper counts them from 1970.
		Lag uint32
	}
	tables, err := oneRow[row](ctx, c, statement{purpose: "replication", sql: replicationQuery})
	into.Replicated, into.ReadOnly = tables.Replicated, tables.ReadOnly
	into.Fetches, into.Lag = tables.Fetches, time.Duration(tables.Lag)*time.Second
	return err
}
