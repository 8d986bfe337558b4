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
	(SELECT count() FROM system.processes WHERE port != 0 AND user != %[4]s AND match(query, '(?i)insert')) AS inserts,
	(SELECT max(elapsed) FROM system.processes WHERE port != 0 AND user != %[4]s AND match(query, '(?i)insert'))
		AS oldestInsert,
	(SELECT any(data_path) FROM system.databases WHERE name = 'system') AS dataPath`,
	literal(normalized.CommonMacro), literal(normalized.HostMacro), literal(normalized.UsersSetting),
	literal(normalized.ReconcilerUser))

const loadingQuery = "SELECT count() AS loading FROM system.asynchronous_loader WHERE status = 'PENDING'"

// awaitedRows selects the entries of a replication queue that bring rows. The server's own figures
// for inserts and lag leave out a partition that was moved or replaced.
const awaitedRows = "type IN ('GET_PART', 'ATTACH_PART', 'REPLACE_RANGE')"

// None of these columns costs a request to Keeper.
var tablesQuery = `SELECT count() AS replicated, countIf(is_readonly OR is_session_expired) AS readOnly,
	countIf(is_session_expired) AS withoutSession, max(absolute_delay) AS lag,
	(SELECT count() FROM system.replication_queue WHERE ` + awaitedRows + `) AS fetches,
	(SELECT max(dateDiff('second', create_time, now())) FROM system.replication_queue
		WHERE type = 'REPLACE_RANGE') AS moveLag,
	(SELECT count() FROM system.tables WHERE database IN (SELECT name FROM system.databases
		WHERE engine IN ` + literals(diskDatabases) + ` AND name NOT IN ` + literals(builtInDatabases) + `
	)) AS tables
	FROM system.replicas`

// diskColumns describe the fullest local disk. They are empty and zero if there is none.
var diskColumns = fmt.Sprintf("(SELECT any(name) %[1]s) AS diskName, (SELECT any(free_space) %[1]s) AS diskFree, "+
	"(SELECT any(total_space) %[1]s) AS diskTotal",
	`FROM (SELECT name, free_space, total_space FROM system.disks WHERE lower(toString(type)) = 'local'
	AND total_space > 0 ORDER BY free_space / total_space, name LIMIT 1)`)

// Status is what a server says of itself.
type Status struct {
	Version string
	// CommonMarker, HostMarker and UsersMarker are those of the files that it has loaded.
	CommonMarker, HostMarker, UsersMarker string
	// ConfigError is its refusal of the files that it was told to reload.
	ConfigError error
	// Queries counts those of clients and peers, and Inserts those of them that may be writing.
	Queries, Inserts          int
	OldestQuery, OldestInsert time.Duration
	// DataPath is a directory in which it keeps its tables.
	DataPath string

	// Loading counts tables. Until it is zero, the fields below are not known.
	Loading int
	// Tables counts those of users. Of the Replicated ones, some may be ReadOnly, and of those some WithoutSession.
	Tables, Replicated, ReadOnly, WithoutSession int
	// Forgotten counts, among a sample of the read-only ones, those for which Keeper answers that it has no metadata.
	Forgotten int
	// Fetches counts the inserts and moved partitions that it still has to fetch, and Lag is the age of the oldest.
	Fetches int
	Lag     time.Duration
	// DataID is what it gave its data directory when it found that empty. Old releases give none.
	DataID string
	// PoliciesInKeeper counts the row policies that it has from there.
	PoliciesInKeeper int
	// FullestDisk is the zero value if the release does not tell.
	FullestDisk Disk
}

// Disk is a local one. Its sizes are in bytes.
type Disk struct {
	Name        string
	Free, Total uint64
}

// Inspect returns what a server says of itself, after it has reloaded its files if that is wanted.
func (c *Client) Inspect(ctx context.Context, reload bool) (Status, error) {
	var status Status
	if reload {
		err := c.exec(ctx, statement{purpose: "reload", sql: "SYSTEM RELOAD CONFIG"})
		switch refusal, refused := errors.AsType[*Error](err); {
		case err == nil, hasCode(err, unsupportedMethod, notImplemented):
		case refused && refusal.Message != loginRefused:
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
		Queries, Inserts                      int
		DataPath                              string
		// These are in seconds.
		OldestQuery, OldestInsert float64
	}
	state, err := oneRow[row](ctx, c, statement{purpose: "state", sql: stateQuery})
	if err != nil {
		return err
	}
	into.Version = state.Version
	into.CommonMarker, into.HostMarker, into.UsersMarker = state.CommonMarker, state.HostMarker, state.UsersMarker
	into.Queries, into.OldestQuery = state.Queries, time.Duration(state.OldestQuery*float64(time.Second))
	into.Inserts, into.OldestInsert = state.Inserts, time.Duration(state.OldestInsert*float64(time.Second))
	into.DataPath = state.DataPath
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
		Tables, Replicated, ReadOnly, WithoutSession, Fetches, PoliciesInKeeper int
		// These are in seconds. A table that has never reached Keeper counts them from 1970.
		Lag, MoveLag int64

		DataID, DiskName    string
		DiskFree, DiskTotal uint64
	}
	sql := tablesQuery
	if c.isModern() {
		sql = "SELECT *, " + diskColumns + " FROM (" + sql + ")"
	}
	if c.version.atLeast(serverIDSince) {
		const policies = "(SELECT count() FROM system.row_policies WHERE storage = 'replicated')"
		sql = "SELECT *, serverUUID() AS dataID, " + policies + " AS policiesInKeeper FROM (" + sql + ")"
	}
	tables, err := oneRow[row](ctx, c, statement{purpose: "replication", sql: sql})
	into.Tables, into.Replicated, into.DataID = tables.Tables, tables.Replicated, tables.DataID
	into.ReadOnly, into.WithoutSession = tables.ReadOnly, tables.WithoutSession
	into.Fetches, into.Lag = tables.Fetches, time.Duration(max(tables.Lag, tables.MoveLag))*time.Second
	into.PoliciesInKeeper = tables.PoliciesInKeeper
	into.FullestDisk = Disk{Name: tables.DiskName, Free: tables.DiskFree, Total: tables.DiskTotal}
	if tables.ReadOnly > 0 {
		into.Forgotten = c.countForgotten(ctx)
	}
	return err
}

// keeperAnswersWithin leaves time for the rest of an inspection while Keeper is away.
const keeperAnswersWithin = time.Second

// countForgotten returns zero if Keeper does not answer.
func (c *Client) countForgotten(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, keeperAnswersWithin)
	defer cancel()
	if !c.isModern() {
		count, _ := c.countForgottenBefore21(ctx)
		return count
	}
	sample, _ := rows[struct{ Forgotten int }](ctx, c, statement{
		purpose: "forgotten",
		sql: fmt.Sprintf("SELECT %s AS forgotten FROM system.replicas WHERE (database, table) IN "+
			"(SELECT database, table FROM system.replicas WHERE is_readonly LIMIT %d)", isForgotten, sampledTables),
	})
	count := 0
	for _, own := range sample {
		count += own.Forgotten
	}
	return count
}
