// Catalogue writes the names and types of a real engine's settings into webhook/catalogue/generated.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/gatehouse-operator/gatehouse/test/support/chdb"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

var queries = map[string]string{
	"version": "SELECT extract(version(), '^[0-9]+[.][0-9]+')",
	"server": "SELECT DISTINCT if(name LIKE '%.%', splitByChar('.', name)[1], " +
		"name || ':' || type) AS top FROM system.server_settings ORDER BY top",
	"reloadable": "SELECT name FROM system.server_settings WHERE changeable_without_restart = 'Yes' AND name NOT " +
		"LIKE '%.%' ORDER BY name",
	"profile":    "SELECT name || ':' || type FROM system.settings ORDER BY name",
	"merge_tree": "SELECT name || ':' || type FROM system.merge_tree_settings ORDER BY name",
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	directory, err := os.MkdirTemp("", "catalogue")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(directory) }()
	for name, query := range queries {
		names, err := chdb.Query(context.Background(), directory, query)
		if err == nil {
			err = os.WriteFile(repository.Path("webhook", "catalogue", "generated", name+".txt"), []byte(names), 0o600)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
