//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

var (
	// commandBlock matches a block of commands, and the block after it with what they print, if there is one.
	commandBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?")
	// blanks differ with the width of a table's columns.
	blanks = regexp.MustCompile(`[ \t]+`)
)

var _ = It("the tutorial's commands do what it says", Label("tutorial"), func(ctx SpecContext) {
	page, err := os.ReadFile(repository.Path("docs", "tutorial.md"))
	Expect(err).NotTo(HaveOccurred())
	home := GinkgoT().TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	Expect(os.WriteFile(kubeconfig, []byte(space.Kubectl("config", "view", "--raw", "--flatten")), 0o600)).To(Succeed())
	Expect(os.Symlink(repository.Path("config"), filepath.Join(home, "config"))).To(Succeed())
	space.Kubectl("--kubeconfig", kubeconfig, "config", "set-context", "--current", "--namespace", space.Name)
	space.Kubectl("label", "namespace", space.Name, "pod-security.kubernetes.io/enforce-")

	if !operator.Outside {
		space.Kubectl("apply", "--filename", repository.Path("test", "support", "chdb", "template.yaml"))
	}
	steps := commandBlock.FindAllStringSubmatch(string(page), -1)
	Expect(len(steps)).To(BeNumerically(">", 8))
	for _, parts := range steps {
		By(strings.SplitN(parts[1], "\n", 2)[0])
		shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", parts[1])
		shell.Dir, shell.Env = home, append(os.Environ(), "KUBECONFIG="+kubeconfig)
		output, err := shell.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		// Three dots stand for what differs from run to run.
		expected := strings.ReplaceAll(regexp.QuoteMeta(blanks.ReplaceAllString(parts[2], " ")), `\.\.\.`, "(?s:.*)")
		Expect(blanks.ReplaceAllString(string(output), " ")).To(MatchRegexp(expected))
	}
})
