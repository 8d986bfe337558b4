package chdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Listen is a query that lasts until standard input is closed. The engine listens for as long.
const Listen = `SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
SELECT * FROM file('/dev/stdin', LineAsString) FORMAT Null`

var errChanged = errors.New("the configuration has changed")

// Serve runs the chdb command as a server for the config.xml in a directory, until the context ends.
// The engine cannot reload, so it is started again whenever a file that it merges has changed.
// If it ends by itself, so does Serve, as a server would.
func Serve(ctx context.Context, directory string) error {
	for {
		err := serveOnce(ctx, directory)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // It was asked to stop.
		}
		if !errors.Is(err, errChanged) {
			return err
		}
		log.Print("Starting the engine again: ", err)
	}
}

func serveOnce(ctx context.Context, directory string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func(loaded string) {
		for ctx.Err() == nil {
			time.Sleep(250 * time.Millisecond)
			if fingerprint(directory) != loaded {
				stop(errChanged)
			}
		}
	}(fingerprint(directory))

	engine := exec.CommandContext(ctx, "chdb", "--config-file=config.xml", "--log-level=warning", "--query="+Listen)
	engine.Dir, engine.Stdout, engine.Stderr = directory, os.Stdout, os.Stderr
	input, err := engine.StdinPipe()
	if err != nil {
		return fmt.Errorf("starting the engine: %w", err)
	}
	engine.Cancel, engine.WaitDelay = input.Close, 2*time.Second
	if err := engine.Start(); err != nil {
		return fmt.Errorf("starting the engine: %w", err)
	}
	_ = engine.Wait() // Any end that was not asked for is a failure, whatever its status.
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the engine has ended (%s)", engine.ProcessState)
}

func fingerprint(directory string) string {
	digest := sha256.New()
	names, _ := filepath.Glob(filepath.Join(directory, "*.d", "[^.]*")) // The pattern is valid.
	for _, name := range names {
		content, _ := os.ReadFile(name) // A file that has just gone differs, as it should.
		digest.Write([]byte(name))
		digest.Write(content)
	}
	return string(digest.Sum(nil))
}
