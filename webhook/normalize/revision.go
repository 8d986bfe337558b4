package normalize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// intent is all that the user asks of a host and that only a new pod can give.
// Our own defaults are no part of it, so changing them restarts nothing.
type intent struct {
	Pod          string                    `json:"pod"`
	Mounts       []string                  `json:"mounts,omitempty"`
	Ports        map[engine.PortName]int32 `json:"ports"`
	Secure       bool                      `json:"secure,omitempty"`
	Secrets      string                    `json:"secrets"`
	Config       string                    `json:"config"`
	ZooKeeper    bool                      `json:"zookeeper,omitempty"`
	Root         string                    `json:"root,omitempty"`
	TLS          string                    `json:"tls,omitempty"`
	DDLProfile   string                    `json:"ddlProfile,omitempty"`
	Domain       string                    `json:"domain,omitempty"`
	Troubleshoot bool                      `json:"troubleshoot,omitempty"`
	Restarts     int                       `json:"restarts,omitempty"`
	RestartedAt  string                    `json:"restartedAt,omitempty"`
}

// assignRevisions keeps a host's revision for as long as its intent is the same under
// today's rules, so that a change to the rules restarts nothing either.
func (n *normalizer) assignRevisions(positions []normalized.Position) {
	before := n.Previous.HostsByStatefulSet()
	rules := newRestartRules(n.form.Engine, n.Defaults.RestartRules)
	wanted, had := newIntents(n.form, rules), newIntents(n.Previous, rules)
	// The user's edit is what then asks for a pod with the generated credentials.
	credentialsDue := needsCredentials(n.form) && !needsCredentials(n.Previous) ||
		n.form.Backup != nil && n.Previous.Backup == nil
	for _, position := range positions {
		host := position.Host
		host.Revision, host.PredatesCredentials = normalized.Hash(wanted.of(position)), n.Legacy.RunningPods
		old, existed := before[host.StatefulSet]
		switch {
		case !existed || normalized.Hash(had.of(old)) != host.Revision:
		case old.Host.PredatesCredentials && credentialsDue:
			host.Revision = normalized.Hash([]string{old.Host.Revision, "credentials"})
		default:
			host.Revision, host.PredatesCredentials = old.Host.Revision, old.Host.PredatesCredentials
		}
	}
}

type intents struct {
	form *normalized.Form
	// shared holds the parts that the hosts of one variant have in common.
	shared   map[string]intent
	restarts *restartKeys
}

func newIntents(form *normalized.Form, rules restartRules) intents {
	return intents{form, map[string]intent{}, newRestartKeys(form, rules)}
}

// VariantOf is the same for hosts with the same pod, settings and files.
func VariantOf(host *normalized.Host) string {
	settings := -1
	if host.Settings != nil {
		settings = *host.Settings
	}
	return fmt.Sprint(host.Pod, settings, host.Files)
}

func (i intents) of(position normalized.Position) intent {
	host, key := position.Host, VariantOf(position.Host)
	wanted, known := i.shared[key]
	if !known {
		wanted = i.common(host)
		i.shared[key] = wanted
	}
	wanted.Ports, wanted.Secure = host.Ports, host.Secure
	if position.Cluster.ZooKeeper != nil {
		wanted.ZooKeeper = true
		wanted.DDLProfile = i.form.DDLProfile
		wanted.Root = position.Cluster.ZooKeeper.Option("root")
	}
	return wanted
}

func (i intents) common(host *normalized.Host) intent {
	form, pod := i.form, &i.form.Pods[host.Pod]
	env := form.SecretEnv(host)
	slices.SortFunc(env, func(a, b normalized.SecretEnv) int { return strings.Compare(a.Variable, b.Variable) })
	wanted := intent{
		Pod:          pod.Written,
		Troubleshoot: form.Troubleshoot,
		Restarts:     form.Restart.Count,
		RestartedAt:  form.Metadata.Annotations[keys.RestartedAt],
		Config:       normalized.Hash(i.restarts.hashes(host)),
		Secrets: normalized.Hash([]string{
			normalized.Hash(env), normalized.Hash(form.SecretMounts(host)), form.Access.Secret,
		}),
	}
	for _, container := range pod.Spec.Containers {
		for _, mount := range container.VolumeMounts {
			if slices.Contains(pod.Claims, mount.Name) {
				wanted.Mounts = append(wanted.Mounts, container.Name+":"+mount.Name+":"+mount.MountPath)
			}
		}
	}
	if form.TLS != nil {
		wanted.TLS = cmp.Or(form.TLS.Secret, "/issued")
	}
	if form.PeersUseFQDN {
		wanted.Domain = form.Domain
	}
	return wanted
}
