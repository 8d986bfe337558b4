package clickhouse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// objectName names a table, a database if it has no name, and a function if it has no database.
type objectName struct {
	Database, Name string
}

// String is for messages.
func (n objectName) String() string {
	return n.Database + "." + n.Name
}

func (n objectName) quoted() string {
	switch {
	case n.Name == "":
		return identifier(n.Database)
	case n.Database == "":
		return identifier(n.Name)
	}
	return identifier(n.Database) + "." + identifier(n.Name)
}

// definition is one object of a schema.
type definition struct {
	objectName

	Engine, UUID, DDL string
	// ReaderDatabases and Readers name the materialized views that read from a table.
	ReaderDatabases, Readers []string

	// consumer says that a view begins to take messages from a stream once it exists.
	consumer bool
}

const replicatedDatabase = "Replicated"

var (
	builtInDatabases = []string{"system", "INFORMATION_SCHEMA", "information_schema"}
	// Any other database gets its tables from Keeper or from another system.
	plainDatabases = []string{"Atomic", "Ordinary", "Lazy", "Memory", "Overlay"}
	// diskDatabases keep the definitions of their tables across a restart.
	diskDatabases = []string{"Atomic", "Ordinary", "Lazy", replicatedDatabase}
	streams       = []string{"Kafka", "RabbitMQ", "NATS", "S3Queue", "AzureQueue", "FileLog"}
	innerUUID     = regexp.MustCompile(`TO INNER UUID '([-0-9a-f]{36})'`)
)

// isInner reports whether a table is made by its view.
func (d definition) isInner() bool {
	return strings.HasPrefix(d.Name, ".inner.") || strings.HasPrefix(d.Name, ".inner_id.") ||
		strings.HasPrefix(d.Name, ".tmp.inner")
}

// rank is the order in which most schemas can be created at the first try.
func (d definition) rank() int {
	switch {
	case d.Name == "":
		return 0
	case d.Database == "":
		return 1
	case d.consumer:
		return 6
	case d.Engine == "Dictionary":
		return 3
	case slices.Contains([]string{"Distributed", "Merge", "Buffer"}, d.Engine):
		return 4
	case strings.HasSuffix(d.Engine, "View"):
		return 5
	}
	return 2
}

func sortDefinitions(list []definition) {
	slices.SortFunc(list, func(a, b definition) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.Database, b.Database),
			strings.Compare(a.Name, b.Name))
	})
}

// markConsumers finds the views that read from streams.
func markConsumers(list []definition) {
	consumers := map[objectName]bool{}
	for _, table := range list {
		for i := range min(len(table.Readers), len(table.ReaderDatabases)) {
			if slices.Contains(streams, table.Engine) {
				consumers[objectName{table.ReaderDatabases[i], table.Readers[i]}] = true
			}
		}
	}
	for i := range list {
		list[i].consumer = consumers[list[i].objectName]
	}
}

// distributedPart keeps the functions, the Distributed tables, the tables behind those, and their databases.
func distributedPart(list []definition) []definition {
	wanted := map[objectName]bool{}
	for _, table := range list {
		names := []objectName{table.objectName}
		if arguments := engineArguments(table.DDL); table.Engine != "Distributed" {
			continue
		} else if len(arguments) >= 3 {
			names = append(names, objectName{cmp.Or(arguments[1], table.Database), arguments[2]})
		}
		for _, name := range names {
			wanted[name], wanted[objectName{Database: name.Database}] = true, true
		}
	}
	return slices.DeleteFunc(list, func(d definition) bool { return d.Database != "" && !wanted[d.objectName] })
}

// creation returns the statement that makes the same object on another server. Most releases
// expand {uuid} only in a statement ON CLUSTER, so that is done here.
func (d definition) creation() string {
	engine, arguments := engineClause(d.DDL)
	uuid := d.UUID
	if match := innerUUID.FindStringSubmatch(d.DDL); match != nil && d.Engine == "MaterializedView" {
		uuid = match[1]
	}
	if d.Name == "" || !strings.HasPrefix(engine, "Replicated") || len(arguments) == 0 || uuid == "" {
		return d.DDL
	}
	path := arguments[0]
	return d.DDL[:path.from] + strings.ReplaceAll(path.of(d.DDL), "{uuid}", uuid) + d.DDL[path.to:]
}
