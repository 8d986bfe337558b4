// Package figures collects what the benchmarks measure, as the rows of one Markdown table.
package figures

import (
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Short writes a duration with about three digits.
func Short(took time.Duration) string {
	if took < time.Second {
		return fmt.Sprintf("%.3g ms", took.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", took.Seconds())
}

// Beside writes a duration with its ratio to a floor, unless that is zero.
func Beside(took, floor time.Duration) string {
	if floor == 0 {
		return Short(took)
	}
	return fmt.Sprintf("%s, %.1f times the floor", Short(took), float64(took)/float64(floor))
}

// Note adds a row to the file in $BENCH_FIGURES, and to the running spec's report.
func Note(measure, result string) {
	GinkgoHelper()
	AddReportEntry(measure, result)
	path := os.Getenv("BENCH_FIGURES")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600) //nolint:gosec // The Makefile names it.
	Expect(err).NotTo(HaveOccurred())
	defer func() { Expect(file.Close()).To(Succeed()) }()
	row := func(a, b string) {
		Expect(fmt.Fprintf(file, "| %-66s | %-60s |\n", a, b)).Error().NotTo(HaveOccurred())
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		row("Measure", "Result")
		row("---", "---")
	}
	row(measure, result)
}
