// Package figures collects what the benchmarks measure, as the rows of one Markdown table.
// A missed target is written down, and fails nothing.
package figures

import (
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Note adds a row to the file in $BENCH_FIGURES, and to the running spec's report.
func Note(measure, result string) {
	GinkgoHelper()
	write(measure, result, "")
}

// Judge is Note for a figure that has a target.
func Judge(measure, result, target string, met bool) {
	GinkgoHelper()
	if !met {
		target += ", **missed**"
	}
	write(measure, result, target)
}

// Time is Judge for a duration that has a limit.
func Time(measure string, took, limit time.Duration) {
	GinkgoHelper()
	Judge(measure, Short(took), Short(limit), took <= limit)
}

// Short writes a duration with about three digits.
func Short(took time.Duration) string {
	if took < time.Second {
		return fmt.Sprintf("%.3g ms", took.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", took.Seconds())
}

func write(measure, result, target string) {
	GinkgoHelper()
	AddReportEntry(measure, result)
	path := os.Getenv("BENCH_FIGURES")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600) //nolint:gosec // The Makefile names it.
	Expect(err).NotTo(HaveOccurred())
	defer func() { Expect(file.Close()).To(Succeed()) }()
	row := func(a, b, c string) {
		Expect(fmt.Fprintf(file, "| %-66s | %-60s | %-26s |\n", a, b, c)).Error().NotTo(HaveOccurred())
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		row("Measure", "Result", "Target")
		row("---", "---", "---")
	}
	row(measure, result, target)
}
