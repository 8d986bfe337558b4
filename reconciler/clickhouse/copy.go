package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Copy gives a server what its sources have and it lacks. It changes nothing that the
// server has, so it can be broken off and repeated.
type Copy struct {
	Target  *Client
	Sources []*Client
	// OtherShards has a server of each shard that is in use, unless the sources are of the target's own.
	OtherShards []*Client
	Part        normalized.Schema
	// DropLost lets it remove the target's entries in Keeper that a lost disk has left behind.
	DropLost bool
	Erase    Eraser
}

// Run reports whether there was anything to do.
func (c Copy) Run(ctx context.Context) (changed bool, err error) {
	present, err := c.Target.schema(ctx, false)
	if err != nil {
		return false, err
	}
	missing, err := c.missing(ctx, present, false)
	if err == nil && len(missing) > 0 {
		missing, err = c.missing(ctx, present, true)
	}
	if err != nil {
		return false, fmt.Errorf("reading it from a peer: %w", err)
	}
	if len(missing) == 0 {
		return c.awaitDatabases(ctx, present)
	}
	if err := c.checkPaths(ctx, missing); err != nil {
		return false, err
	}
	left, err := c.createAll(ctx, missing)
	if ctx.Err() != nil && left < len(missing) {
		// The next try goes on from here.
		return true, nil
	}
	return true, err
}

func (c Copy) missing(ctx context.Context, present []definition, withDDL bool) ([]definition, error) {
	var missing []definition
	seen := map[objectName]bool{}
	for _, object := range present {
		seen[object.objectName] = true
	}
	for _, source := range c.Sources {
		schema, err := source.schema(ctx, withDDL)
		if err != nil {
			return nil, err
		}
		markConsumers(schema)
		if withDDL && c.Part == normalized.DistributedSchema {
			schema = distributedPart(schema)
		}
		for _, object := range schema {
			if !seen[object.objectName] {
				seen[object.objectName], missing = true, append(missing, object)
			}
		}
	}
	sortDefinitions(missing)
	return missing, nil
}

// createAll tries again for as long as that gets it further, since an object may depend on any
// other. Consumers wait for all else: a row that passes before a view exists is lost to that view.
func (c Copy) createAll(ctx context.Context, missing []definition) (left int, err error) {
	settings, err := c.Target.permissive(ctx)
	if err != nil {
		return len(missing), err
	}
	cleared := !c.DropLost
	for {
		var failed []definition
		var first error
		for _, object := range missing {
			if object.consumer && len(failed) > 0 && !failed[0].consumer || ctx.Err() != nil {
				failed = append(failed, object)
				continue
			}
			err := c.create(ctx, object, settings)
			if hasCode(err, replicaExists) && !cleared {
				cleared, err = true, c.dropLost(ctx)
				if err == nil {
					err = c.create(ctx, object, settings)
				}
			}
			if err != nil && first == nil {
				first = fmt.Errorf("%s: %w", object.quoted(), err)
			}
			if err != nil {
				failed = append(failed, object)
			}
		}
		if len(failed) == 0 || len(failed) == len(missing) {
			return len(failed), summary(first, len(failed), ctx.Err())
		}
		missing = failed
	}
}

func summary(first error, left int, expired error) error {
	switch {
	case left == 0:
		return nil
	case first == nil:
		return expired
	case left == 1:
		return first
	}
	return fmt.Errorf("%w; %d more objects are missing", first, left-1)
}

func (c Copy) create(ctx context.Context, object definition, settings url.Values) error {
	if strings.Contains(object.DDL, "'[HIDDEN]'") {
		return errors.New(
			"its peer hides a secret in the definition; set display_secrets_in_show_and_select, or create it by hand")
	}
	return c.Target.exec(ctx, statement{
		purpose: "create", subject: object.quoted(), sql: object.creation(), settings: settings,
	})
}

// permissive returns the settings under which a definition that one server accepted means the same on another.
func (c *Client) permissive(ctx context.Context) (url.Values, error) {
	names, err := rows[struct{ Name string }](ctx, c, statement{
		purpose: "settings", sql: `SELECT name FROM system.settings
		WHERE (match(name, '^allow_(experimental|suspicious|deprecated)_') AND value = '0'
		AND NOT match(name, 'analyzer|parallel|dedup'))
		OR name IN ('flatten_nested', 'data_type_default_nullable')`,
	})
	settings := url.Values{}
	for _, setting := range names {
		settings.Set(setting.Name, "0")
		if strings.HasPrefix(setting.Name, "allow_") {
			settings.Set(setting.Name, "1")
		}
	}
	return settings, err
}

// dropLost removes the entries that are named after the target, for tables that it does not have.
func (c Copy) dropLost(ctx context.Context) error {
	own, err := c.Target.keeperEntries(ctx)
	if err != nil {
		return err
	}
	for _, source := range c.Sources {
		other, err := source.keeperEntries(ctx)
		if err == nil {
			err = c.Target.drop(ctx, own, other.as(own.Identity), c.Erase)
		}
		if err != nil {
			return fmt.Errorf("removing its old replica %w", err)
		}
	}
	return nil
}

// awaitDatabases reports whether a Replicated database is still creating its tables.
func (c Copy) awaitDatabases(ctx context.Context, present []definition) (busy bool, err error) {
	isOther := func(d definition) bool { return d.Name != "" || d.Engine != replicatedDatabase }
	for _, database := range slices.DeleteFunc(present, isOther) {
		if !c.Target.version.atLeast(databaseSyncSince) {
			break
		}
		err := c.Target.exec(ctx, statement{
			purpose:  "sync",
			sql:      "SYSTEM SYNC DATABASE REPLICA " + database.quoted(),
			settings: url.Values{"receive_timeout": {"2"}},
		})
		if hasCode(err, timeoutExceeded) {
			return true, nil
		} else if err != nil {
			return false, fmt.Errorf("%s: %w", database.quoted(), err)
		}
	}
	return false, nil
}
