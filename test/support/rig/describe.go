//go:build e2e

package rig

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
)

// DescribeFailure prints the state of the newest namespace and of the operator, if the spec has failed.
func (o *Operator) DescribeFailure() {
	if !CurrentSpecReport().Failed() {
		return
	}
	if len(o.spaces) > 0 {
		space := o.spaces[len(o.spaces)-1]
		space.show("get", "chi,chk", "--output",
			`jsonpath={range .items[*]}{.kind}/{.metadata.name} generation {.metadata.generation}: `+
				`{.status}{"\n"}{end}`)
		space.describe()
	}
	o.describe()
}

func (s *Space) describe() {
	s.show("get", "pods,statefulsets,services,pvc,certificates", "--output", "wide")
	s.show("events")
	for name, life := range s.Pods("") {
		s.show("logs", name, "--all-containers", "--tail", "60")
		if life.Restarts > 0 {
			s.show("logs", name, "--previous", "--tail", "30")
		}
	}
}

func (s *Space) show(args ...string) {
	output, err := s.TryKubectl(args...)
	if err != nil {
		output = fmt.Sprint(output, err)
	}
	GinkgoWriter.Printf("\n--- %s: kubectl %s %s\n%s\n", s.Name, args[0], args[1:], output)
}
