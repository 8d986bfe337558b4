// Package chdb runs queries in a real ClickHouse engine, which make engine installs.
package chdb

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/gatehouse-operator/gatehouse/test/repository"
)

// Query starts an engine in a directory, whose config.xml it reads if there is one.
// The engine reports some faults only by printing nothing, so that is an error too.
func Query(ctx context.Context, directory, query string, env ...string) (string, error) {
	args := []string{"--query=" + query, "--output-format=TSVRaw", "--log-level=error"}
	if _, err := os.Stat(directory + "/config.xml"); err == nil {
		args = append(args, "--config-file=config.xml")
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, repository.Path(".local", "bin", "chdb"), args...)
	command.Dir, command.Stdout, command.Stderr = directory, &stdout, &stderr
	command.Env = append([]string{"LIBCHDB=" + repository.Path(".local", "chdb", "libchdb.so"), "AWS_EC2_METADATA_DISABLED=true", "HOME=" + directory}, env...)
	if err := command.Run(); err != nil || stdout.Len() == 0 {
		return "", fmt.Errorf("the engine failed (%s): %s", command.ProcessState, &stderr)
	}
	return stdout.String(), nil
}
