// Package chdb runs queries in a real ClickHouse engine, which make engine installs.
package chdb

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

// Command returns an engine that runs a query in a directory, whose config.xml it reads if there is one.
func Command(ctx context.Context, directory, query string, env ...string) *exec.Cmd {
	args := []string{"--query=" + query, "--output-format=TSVRaw", "--log-level=error"}
	if _, err := os.Stat(directory + "/config.xml"); err == nil {
		args = append(args, "--config-file=config.xml")
	}
	command := exec.CommandContext(ctx, repository.Path(".local", "bin", "chdb"), args...)
	command.Dir = directory
	command.Env = append([]string{
		"LIBCHDB=" + repository.Path(".local", "chdb", "libchdb.so"), "AWS_EC2_METADATA_DISABLED=true",
		"HOME=" + directory,
	}, env...)
	return command
}

// Query runs a Command. The engine reports some faults only by printing nothing, so that is an error too.
func Query(ctx context.Context, directory, query string, env ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := Command(ctx, directory, query, env...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil || stdout.Len() == 0 {
		return "", fmt.Errorf("the engine failed (%s): %s", command.ProcessState, &stderr)
	}
	return stdout.String(), nil
}
