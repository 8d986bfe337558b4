package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/footprint"
)

// consents reports whether the user has agreed, for this very edit, to the loss of a host's data.
func (c comparison) consents(host string) bool {
	return slices.Contains(c.New.Policy.AllowDataLoss, host)
}

// howToConsent completes a sentence that starts like "to delete them, ".
func (c comparison) howToConsent(hosts []string) string {
	spent := func(host string) bool { return slices.Contains(c.Old.Policy.SpentConsent, host) }
	advice := fmt.Sprintf("set the annotation %s: %s",
		keys.AllowDataLoss, strings.Join(slices.Concat(c.New.Policy.AllowDataLoss, hosts), ","))
	if slices.ContainsFunc(hosts, spent) {
		return "first remove the entries that an earlier edit has used, and then " + advice
	}
	return advice
}

// replicates reports whether the other hosts of a host's shard could hold its data.
func (c comparison) replicates(host string) bool {
	return c.Old.Engine == engine.Keeper || c.footprintBefore[host].Replica != nil
}

// strandedData refuses an edit after which a host that stays would not find its data.
func strandedData(change comparison, findings *finding.List) {
	if findings.Has(finding.LastCopy) {
		return
	}
	change.judgeStayingHosts(findings, finding.StrandedData, "would come back empty", change.moved)
}

// strandedTables refuses an edit after which replicated tables would not find their metadata.
func strandedTables(change comparison, findings *finding.List) {
	const outcome = "would have replicated tables cut off from their metadata in Keeper"
	change.judgeStayingHosts(findings, finding.StrandedTables, outcome, change.renamed)
}

// judgeStayingHosts refuses the hosts for which there is a cause, or announces them if the user consents.
func (c comparison) judgeStayingHosts(
	findings *finding.List, rule *finding.Rule, outcome string, causeFor func(normalized.Position) string,
) {
	refused, agreed := map[string][]string{}, map[string][]string{}
	var allRefused []string
	for _, position := range c.Old.Hosts() {
		host := position.Host.StatefulSet
		if c.after[host].Host == nil {
			continue
		}
		switch cause := causeFor(position); {
		case cause == "":
		case c.consents(host):
			agreed[cause] = append(agreed[cause], host)
		default:
			refused[cause], allRefused = append(refused[cause], host), append(allRefused, host)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(refused)) {
		findings.Add(rule, finding.Spec, "%s %s, because %s", finding.Enumerate(refused[cause], named), outcome, cause).
			Fix("to do it all the same, %s", c.howToConsent(allRefused))
	}
	for _, cause := range slices.Sorted(maps.Keys(agreed)) {
		findings.Add(finding.Removal, "", "%s %s, because %s", finding.Enumerate(agreed[cause], named), outcome, cause)
	}
}

// moved says why a host would look for its data elsewhere, or is "".
func (c comparison) moved(old normalized.Position) string {
	host := old.Host.StatefulSet
	after := c.footprintAfter[host]
	for _, had := range c.footprintBefore[host].Directories {
		index := slices.IndexFunc(after.Directories, func(d footprint.Directory) bool {
			return d.Setting == had.Setting
		})
		if index < 0 || had.Location == (footprint.Location{}) || after.Directories[index].Location == had.Location {
			continue
		}
		switch has := after.Directories[index]; {
		case has.Path != had.Path:
			return fmt.Sprintf("%s goes from %s to %s", had.Setting, finding.Quote(had.Path), finding.Quote(has.Path))
		case has.Location == footprint.Location{}:
			return "no lasting volume is left at " + finding.Quote(had.Path)
		case has.Location.Volume == had.Location.Volume && has.SubPath != had.SubPath:
			return fmt.Sprintf("the subPath of the mount goes from %s to %s", finding.Quote(had.SubPath),
				finding.Quote(has.SubPath))
		case !c.isRebuiltFromSibling(old, had):
			return "something else is mounted at " + finding.Quote(had.Path)
		}
	}
	return ""
}

// isRebuiltFromSibling reports whether a host gives up a claim while a replica of it keeps all its own.
// That is how a shard moves to another storage class.
func (c comparison) isRebuiltFromSibling(old normalized.Position, had footprint.Directory) bool {
	host := old.Host.StatefulSet
	givenUp := func(claim string) bool {
		return !c.wanted[claim] && footprint.ClaimLocation(claim).Volume == had.Location.Volume
	}
	keepsAll := func(sibling normalized.Host) bool {
		before, after := c.footprintBefore[sibling.StatefulSet], c.footprintAfter[sibling.StatefulSet]
		return len(before.Claims) > 0 && slices.Equal(before.Directories, after.Directories)
	}
	return c.replicates(host) && slices.ContainsFunc(c.footprintBefore[host].Claims, givenUp) &&
		slices.ContainsFunc(old.Shard.Hosts, keepsAll)
}

// renamed says why Keeper would not know a host's tables any more, or is "".
func (c comparison) renamed(old normalized.Position) string {
	host := old.Host.StatefulSet
	had, has := c.footprintBefore[host].Replica, c.footprintAfter[host].Replica
	switch {
	case had == nil:
		return ""
	case has == nil:
		return "zookeeper is removed"
	case had.Root != has.Root:
		return fmt.Sprintf("zookeeper.root goes from %s to %s", finding.Quote(had.Root), finding.Quote(has.Root))
	}
	for _, macro := range footprint.PathMacros {
		if had.Macros[macro] != has.Macros[macro] && had.Macros[macro] != "" {
			return "the macro " + macro + " changes"
		}
	}
	return ""
}
