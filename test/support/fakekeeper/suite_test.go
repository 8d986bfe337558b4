package fakekeeper

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestStandIn(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Keeper's stand-in")
}

// write replaces a file in one step, as the kubelet does.
func write(path, text string) {
	GinkgoHelper()
	draft := filepath.Join(filepath.Dir(path), ".draft")
	Expect(os.MkdirAll(filepath.Dir(path), 0o750)).To(Succeed())
	Expect(os.WriteFile(draft, []byte(text), 0o600)).To(Succeed())
	Expect(os.Rename(draft, path)).To(Succeed())
}

func settings(inner string) string {
	return "<clickhouse>" + inner + "</clickhouse>\n"
}

func keeper(inner string) string {
	return settings("<keeper_server>" + inner + "</keeper_server>")
}

func raft(inner string) string {
	return keeper("<raft_configuration>" + inner + "</raft_configuration>")
}
