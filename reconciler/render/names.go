package render

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// hostNames are the names by which a user admits an installation's own hosts, and no others.
type hostNames struct {
	// pattern matches what a reverse lookup gives for a host's pod, behind any of our Services.
	pattern string
	// pods are for a DNS without such lookups.
	pods []string
}

func ownHostNames(form *normalized.Form, membership *state.Membership) hostNames {
	var services, pods []string
	for _, service := range form.AllServices() {
		services = append(services, service.Name)
		if service.Host != nil {
			pods = append(pods, service.Host.PodName()+"."+form.FQDN(service.Name))
		}
	}
	// One that is leaving still sends its last rows.
	for _, member := range membership.Members {
		service, _, _ := strings.Cut(member.Hostname(), ".")
		services, pods = append(services, service), append(pods, member.Name+"-0."+form.FQDN(service))
	}
	domain := regexp.QuoteMeta(form.DNSName(""))
	return hostNames{
		pattern: `^[^.]+\.` + oneOf(services) + domain + `\.?$`,
		pods:    slices.Compact(slices.Sorted(slices.Values(pods))),
	}
}

// oneOf returns a pattern for exactly some names. It spells out once what they have in common
// between hyphens, since each user carries the pattern.
func oneOf(names []string) string {
	rests := map[string][]string{}
	for _, name := range names {
		end := len(name)
		if hyphen := strings.IndexByte(name, '-'); hyphen >= 0 {
			end = hyphen + 1
		}
		rests[name[:end]] = append(rests[name[:end]], name[end:])
	}
	heads := map[string][]string{}
	for _, head := range slices.Sorted(maps.Keys(rests)) {
		tail := ""
		if strings.HasSuffix(head, "-") {
			tail = oneOf(rests[head])
		}
		heads[tail] = append(heads[tail], regexp.QuoteMeta(head))
	}
	var branches []string
	for tail, list := range heads {
		branches = append(branches, either(list)+tail)
	}
	slices.Sort(branches)
	return either(branches)
}

func either(patterns []string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "(" + strings.Join(patterns, "|") + ")"
}
