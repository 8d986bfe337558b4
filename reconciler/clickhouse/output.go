package clickhouse

import (
	"regexp"
	"slices"
	"strings"
)

// lastLines is how many of a crashed server's are shown.
const lastLines = 3

var (
	// logPrefix differs at every crash.
	logPrefix  = regexp.MustCompile(`^\d{4}\.\d\d\.\d\d [\d:.]+ \[ \d+ \] (?:\{[^}]*\} )?`)
	stackFrame = regexp.MustCompile(`^\d+(?:\.\d+)?\. `)
	failure    = regexp.MustCompile(`<(?:Error|Fatal|Critical)>|Exception`)
	assignment = regexp.MustCompile(
		`(?i)((?:password|secret|token|key|sig(?:nature)?|identity)\w*\s*[=>:]\s*|--?(?:password|secret|token)\S*\s+|` +
			`\b(?:Bearer|Basic)\s+)[^\s<]+`)
	colour = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// LastWords returns the lines of a server's output that best tell why it ended: its last errors, or else its
// last lines. They have none of some known secrets in them, and nothing that looks like one.
func LastWords(output string, secrets []string) string {
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) >= shortestSecret {
			output = strings.ReplaceAll(output, secret, hidden)
		}
	}
	var all, failures []string
	for line := range strings.Lines(colour.ReplaceAllString(output, "")) {
		line = strings.TrimSpace(logPrefix.ReplaceAllString(line, ""))
		if line == "" || stackFrame.MatchString(line) {
			continue
		}
		line, _, _ = strings.Cut(line, ", Stack trace")
		line = withoutSecrets(assignment.ReplaceAllString(line, "$1"+hidden))
		all = append(all, line)
		if failure.MatchString(line) {
			failures = append(failures, line)
		}
	}
	if len(failures) > 0 {
		all = failures
	}
	all = slices.Compact(all)
	return strings.Join(all[max(0, len(all)-lastLines):], " | ")
}
