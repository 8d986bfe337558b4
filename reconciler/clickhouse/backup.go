package clickhouse

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Location is the directory of a native backup, with that of its base or "". The server's configuration has the keys.
type Location struct {
	URL, Base string
}

// clause returns what follows TO or FROM.
func (l Location) clause(settings ...string) string {
	if l.Base != "" {
		settings = append(settings, "base_backup = S3("+literal(l.Base)+")")
	}
	return "S3(" + literal(l.URL) + ") SETTINGS " + strings.Join(settings, ", ")
}

const accessTables = "TABLE system.users, TABLE system.roles, TABLE system.settings_profiles, " +
	"TABLE system.row_policies, TABLE system.quotas"

// bucketSettings are for a statement that uses a bucket, as far as the server knows them.
func (c *Client) bucketSettings(ctx context.Context) (url.Values, error) {
	wanted := map[string]string{
		// By default, a server that cannot reach the bucket tries for so long that it never says so.
		"backup_restore_s3_retry_attempts": "30",
		// Without this, it does not use its pod's identity.
		"s3_allow_server_credentials_in_user_queries": "1",
	}
	known, err := rows[struct{ Name string }](ctx, c, statement{
		purpose: "settings",
		sql:     "SELECT name FROM system.settings WHERE name IN " + literals(slices.Sorted(maps.Keys(wanted))),
	})
	settings := url.Values{}
	for _, setting := range known {
		settings.Set(setting.Name, wanted[setting.Name])
	}
	return settings, err
}

// StoreHeldRows moves the rows that a server has accepted, and that no backup would take, into their tables.
func (c *Client) StoreHeldRows(ctx context.Context) error {
	tables, _, err := c.localTables(ctx)
	if err != nil {
		return err
	}
	unflushed := c.flush(ctx, tables)
	held, err := c.Holdings(ctx)
	for _, own := range tables {
		isUnsent := func(data LocalData) bool { return data.Kind == Unsent && data.Table == own.String() }
		if slices.ContainsFunc(held.Local, isUnsent) {
			err = cmp.Or(err, c.exec(ctx, statement{purpose: "flush", sql: "SYSTEM FLUSH DISTRIBUTED " + own.quoted()}))
		}
	}
	return cmp.Or(unflushed, err)
}

// StartBackup takes all of a server's contents, but for the tables at some places that another server saves.
// The same id is never started twice.
func (c *Client) StartBackup(ctx context.Context, id string, to Location, contents Contents,
	saved sets.Set[string]) error {
	databases, tables := slices.Clone(builtInDatabases), []string(nil)
	for _, object := range contents.Objects {
		if object.isExternal() {
			databases = append(databases, identifier(object.Database))
		} else if saved.Has(object.Place) {
			tables = append(tables, object.name().quoted())
		}
	}
	what := "ALL EXCEPT DATABASES " + strings.Join(databases, ", ")
	if len(tables) > 0 {
		what += " EXCEPT TABLES " + strings.Join(tables, ", ")
	}
	if len(contents.Access) > 0 {
		what = accessTables + ", " + what
	}
	head, named := "BACKUP "+what+" TO ", "id = "+literal(id)
	err := c.start(ctx, id, head+to.clause(named, "backup_data_from_refreshable_materialized_view_targets = 1"))
	if hasCode(err, unknownSetting) {
		// A release without that setting always takes those rows.
		return c.start(ctx, id, head+to.clause(named))
	}
	return err
}

func (c *Client) start(ctx context.Context, id, sql string) error {
	settings, err := c.bucketSettings(ctx)
	if err != nil {
		return err
	}
	err = c.exec(ctx, statement{purpose: "backup", subject: id, sql: sql + " ASYNC", settings: settings})
	if hasCode(err, badArguments) {
		if running, _ := c.Operation(ctx, id); running.State != Unheard {
			return nil
		}
	}
	return err
}

// OperationState is what a server knows of a BACKUP or a RESTORE.
type OperationState string

// The states.
const (
	// Unheard is also that of one from before the server's restart.
	Unheard   OperationState = ""
	UnderWay  OperationState = "UnderWay"
	Succeeded OperationState = "Succeeded"
	GivenUp   OperationState = "GivenUp"
)

// Operation is a BACKUP or a RESTORE.
type Operation struct {
	State OperationState
	// Bytes have been written or read so far.
	Bytes int64
	// Failure is nil unless it was given up.
	Failure error

	queryID string
}

// HasFixedContents reports whether a BACKUP is past choosing what it holds.
func (o Operation) HasFixedContents() bool {
	return o.State == Succeeded || o.State == UnderWay && o.Bytes > 0
}

// Operation asks about the one with an id.
func (c *Client) Operation(ctx context.Context, id string) (Operation, error) {
	type row struct {
		State, Error, Query string
		Bytes               int64
	}
	listed, err := rows[row](ctx, c, statement{
		purpose: "operation",
		sql: "SELECT toString(status) AS state, error, query_id AS query, " +
			"greatest(compressed_size, bytes_read) AS bytes FROM system.backups WHERE id = " + literal(id),
	})
	if len(listed) == 0 {
		return Operation{}, err
	}
	operation := Operation{State: GivenUp, Bytes: listed[0].Bytes, queryID: listed[0].Query}
	switch listed[0].State {
	case "CREATING_BACKUP", "RESTORING":
		operation.State = UnderWay
	case "BACKUP_CREATED", "RESTORED":
		operation.State = Succeeded
	default:
		operation.Failure = errorFrom(cmp.Or(listed[0].Error, listed[0].State), "")
	}
	return operation, err
}

// Cancel asks the server to stop an operation, which it does after the present file.
func (c *Client) Cancel(ctx context.Context, id string) error {
	operation, err := c.Operation(ctx, id)
	if operation.State != UnderWay {
		return err
	}
	return c.exec(ctx, statement{
		purpose: "cancel", subject: id, sql: "KILL QUERY WHERE query_id = " + literal(operation.queryID) + " ASYNC",
	})
}

// Confirmed takes the index of a finished backup, its file .backup. It returns the contents less the
// tables that were dropped between their listing and the backup, unless another server has saved their place.
// It also returns the names of those that came in that time.
func (c Contents) Confirmed(index io.Reader, saved sets.Set[string]) (_ Contents, unlisted []string, _ error) {
	defined, filled, err := tablesIn(index)
	if err != nil {
		return c, nil, fmt.Errorf("reading the backup's index: %w", err)
	}
	c.Objects = slices.DeleteFunc(slices.Clone(c.Objects), func(object Object) bool {
		return object.Kind == tableKind && !defined.Has(object.name()) && !saved.Has(object.Place)
	})
	for _, object := range c.Objects {
		mayHaveRows := object.HasLocalRows || object.Place != "" && !saved.Has(object.Place)
		// Newer releases pass over a view that replaces its own table at each refresh, whatever the settings.
		if object.Writes && object.HasData() && mayHaveRows && !filled.Has(object.name()) {
			c.Missing = append(slices.Clip(c.Missing),
				"any rows of the view "+object.String()+", which the server saves only with TO or APPEND")
		}
	}
	return c, c.unlisted(defined), nil
}

// unlisted returns the tables that were created or renamed after the contents were read. No restore would bring them
// back.
func (c Contents) unlisted(defined sets.Set[objectName]) (names []string) {
	defined = defined.Clone()
	for _, object := range c.Objects {
		defined.Delete(object.name())
	}
	for name := range defined {
		if !slices.Contains(builtInDatabases, name.Database) && !serversOwn.MatchString(name.Name) {
			names = append(names, name.String())
		}
	}
	slices.Sort(names)
	return names
}

// serversOwn matches the tables that a server makes for a view, or for the length of a statement.
var serversOwn = regexp.MustCompile(`^(\.inner|\.tmp|_tmp_)`)

// tablesIn returns those whose definition an index lists, and those of which it lists data.
func tablesIn(index io.Reader) (defined, filled sets.Set[objectName], err error) {
	below := map[string]sets.Set[objectName]{"metadata": {}, "data": {}}
	for decoder, element := xml.NewDecoder(index), ""; ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return below["metadata"], below["data"], nil
		} else if err != nil {
			return nil, nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
		case xml.CharData:
			names := strings.Split(strings.TrimSuffix(string(token), ".sql"), "/")
			if element == "name" && len(names) > 2 && below[names[0]] != nil {
				// The server escapes every other character with a percent sign.
				database, _ := url.PathUnescape(names[1])
				table, _ := url.PathUnescape(names[2])
				below[names[0]].Insert(objectName{database, table})
			}
		}
	}
}

// Redefined returns the tables whose definitions are no longer those of some contents.
func (c *Client) Redefined(ctx context.Context, listed Contents) ([]string, error) {
	if err := c.learnVersion(ctx); err != nil {
		return nil, err
	}
	definitions, err := c.objects(ctx, withDefinitions, ownDatabases)
	return listed.redefinedIn(definitions), err
}

func (c Contents) redefinedIn(definitions []definition) (names []string) {
	present := map[objectName]string{}
	for _, own := range definitions {
		if own.Kind == tableKind {
			present[own.objectName] = own.DDL
		}
	}
	// A table that was exchanged for its like, as at each refresh of a view, is restored as well as ever.
	shape := func(ddl string) string { return namesUUID.ReplaceAllString(ddl, "") }
	for _, object := range c.Objects {
		ddl, stays := present[object.name()]
		if object.Kind == tableKind && object.DDL != "" && stays && shape(ddl) != shape(object.DDL) {
			names = append(names, object.String())
		}
	}
	return names
}
