package finding

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestQuote = 120

// Quote makes a user's text safe to show on one line, and of bounded length.
func Quote(text string) string {
	if len(text) > longestQuote {
		text = strings.ToValidUTF8(text[:longestQuote], "") + "..."
	}
	return strconv.Quote(text)
}

// Enumerate lists at most limit names, and counts the rest.
func Enumerate(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Count puts a number before a noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Nearest returns the valid name that a wrong one most likely stands for, or "".
func Nearest(wrong string, valid []string) string {
	return Within(max(2, len(wrong)/3), wrong, valid)
}

// Within returns the nearest name at most so many edits away, letter case aside, or "".
func Within(edits int, wrong string, valid []string) string {
	if len(wrong) > longestQuote {
		return ""
	}
	wrong = strings.ToLower(wrong)
	nearest := ""
	for _, name := range valid {
		if gap := len(name) - len(wrong); gap > edits || -gap > edits {
			continue
		}
		if distance := levenshtein.ComputeDistance(wrong, strings.ToLower(name)); distance <= edits {
			nearest, edits = name, distance-1
		}
	}
	return nearest
}

// Brief drops the examples and the regular expression from one of Kubernetes' complaints.
func Brief(complaint string) string {
	complaint, _, _ = strings.Cut(complaint, " (e.g.")
	return complaint
}

// MoreWarnings stands for the warnings that there is no room for.
func MoreWarnings(n int) string {
	return Count(n, "more warning") + ", which kubectl gatehouse validate lists"
}
