// Command keeper stands in for ClickHouse Keeper. Package fakekeeper says what it needs.
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/gatehouse-operator/gatehouse/test/support/fakekeeper"
)

func main() {
	config := flag.String("config-file", cmp.Or(os.Getenv("KEEPER_CONFIG"), "/etc/clickhouse-keeper/keeper_config.xml"),
		"Keeper's main configuration file")
	home := flag.String("zookeeper", cmp.Or(os.Getenv("GATEHOUSE_ZOOKEEPER"), "/opt/zookeeper"),
		"the directory that test/support/fakekeeper/install.sh made")
	flag.Parse()
	log.SetFlags(log.LstdFlags | log.Lmicroseconds)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := fakekeeper.Run(ctx, *config, *home)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
