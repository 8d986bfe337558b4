package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// mostSamples bounds the series that one source of one server can give.
const mostSamples = 50000

// Sample is one value of a server's. Its name has the dot that exclusions match, as in metric.Query.
type Sample struct {
	Name  string
	Value float64
	// Labels are the values for those of its source.
	Labels []string
}

// Source is a part of a scrape that can fail by itself.
type Source struct {
	// Name is the value of the label fetch_type.
	Name   string
	Labels []string
	// table is the system table without which a release has nothing to say.
	table, sql string
}

// Sources lists the parts of a scrape. The first is put together from the tables that a server has.
var Sources = []Source{
	{Name: "system.metrics", table: "metrics"},
	{"table sizes", []string{"database", "table", "active"}, "parts", `SELECT name, value, labels FROM (
		SELECT [database, table, toString(active)] AS labels,
			[uniqExact(partition), count(), sum(bytes_on_disk), sum(data_uncompressed_bytes), sum(rows)] AS sums
		FROM system.parts GROUP BY database, table, active)
		ARRAY JOIN ['table_partitions', 'table_parts', 'table_parts_bytes',
			'table_parts_bytes_uncompressed', 'table_parts_rows'] AS name, sums AS value`},
	{
		"system parts", nil, "parts",
		`SELECT name, value FROM (
		SELECT [sum(bytes_on_disk), sum(primary_key_bytes_in_memory_allocated)] AS sums FROM system.parts)
		ARRAY JOIN ['metric.DiskDataBytes', 'metric.MemoryPrimaryKeyBytesAllocated'] AS name, sums AS value`,
	},
	{"system.replicas", []string{"database", "table"}, "replicas",
		`SELECT 'system_replicas_is_session_expired' AS name, toUInt8(is_session_expired) AS value, [database, ` +
			`table] AS labels FROM system.replicas`},
	{"system.mutations", []string{"database", "table"}, "mutations", `SELECT name, value, labels FROM (
		SELECT [database, table] AS labels, [toInt64(count()), toInt64(sum(parts_to_do))] AS sums
		FROM system.mutations WHERE is_done = 0 GROUP BY database, table)
		ARRAY JOIN ['table_mutations', 'table_mutations_parts_to_do'] AS name, sums AS value`},
	{"system.disks", []string{"disk"}, "disks", `SELECT name, value, labels FROM (
		SELECT [name] AS labels, [free_space, total_space] AS sums
		FROM system.disks WHERE lower(toString(type)) = 'local')
		ARRAY JOIN ['metric.DiskFreeBytes', 'metric.DiskTotalBytes'] AS name, sums AS value`},
	{
		"system.detached_parts", []string{"database", "table", "disk", "reason"}, "detached_parts",
		`SELECT 'metric.DetachedParts' AS name, count() AS value,
		[database, table, disk,
				if(ifNull(reason, 'unknown') = '', 'detached_by_user', ifNull(reason, 'unknown'))] AS labels
		FROM system.detached_parts GROUP BY labels`,
	},
}

// generalSamples are the selects of the first source, by the table that each needs.
var generalSamples = [][2]string{
	{"asynchronous_metrics", "concat('metric.', metric), toFloat64(value) FROM system.asynchronous_metrics"},
	{"events", "concat('event.', event), toFloat64(value) FROM system.events"},
	{"errors", "concat('metric.SystemErrors_', name), toFloat64(sum(value)) FROM system.errors GROUP BY name"},
	{
		"dictionaries",
		"'metric.MemoryDictionaryBytesAllocated', toFloat64(sum(bytes_allocated)) FROM system.dictionaries",
	},
	{"processes", "'metric.LongestRunningQuery', toFloat64(max(elapsed)) FROM system.processes"},
}

func generalQuery(tables []string, metricTables *regexp.Regexp) string {
	selects := []string{"SELECT 'metric.ChangedSettingsHash' AS name, toFloat64(hash) AS value FROM (SELECT " +
		"groupBitXor(cityHash64(name, value)) AS hash " +
		"FROM system.settings WHERE changed AND name != " + literal(normalized.UsersSetting) + ")"}
	for _, general := range generalSamples {
		if slices.Contains(tables, general[0]) {
			selects = append(selects, "SELECT "+general[1])
		}
	}
	for _, table := range tables {
		if metricTables.MatchString(table) && table != "asynchronous_metrics" {
			selects = append(selects,
				"SELECT concat('metric.', toString(metric)), toFloat64(value) FROM system."+identifier(table))
		}
	}
	return strings.Join(selects, " UNION ALL ")
}

// Scrape hands over what came of each source. Once the server has failed to answer, it is asked no more.
func (c *Client) Scrape(ctx context.Context, metricTables *regexp.Regexp, take func(Source, []Sample, error)) {
	var tables []string
	listed, silence := rows[struct{ Name string }](ctx, c, statement{
		purpose: "metrics", sql: "SELECT name FROM system.tables WHERE database = 'system'",
	})
	for _, table := range listed {
		tables = append(tables, table.Name)
	}
	for _, source := range Sources {
		if silence != nil || !slices.Contains(tables, source.table) {
			take(source, nil, silence)
			continue
		}
		if source.sql == "" {
			source.sql = generalQuery(tables, metricTables)
		}
		samples, err := rows[Sample](ctx, c, statement{
			purpose: "metrics", sql: fmt.Sprintf("SELECT * FROM (%s) LIMIT %d", source.sql, mostSamples),
		})
		if _, refused := errors.AsType[*Error](err); !refused {
			silence = err
		}
		take(source, samples, err)
	}
}
