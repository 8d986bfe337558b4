// Chdbserver is the entrypoint of the chDB image. It serves the configuration in a directory.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/gatehouse-operator/gatehouse/test/support/chdb"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: chdbserver DIRECTORY")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := chdb.Serve(ctx, os.Args[1])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
