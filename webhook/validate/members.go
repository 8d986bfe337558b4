package validate

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// keeperProbes finds settings under which the default probes can never pass.
func keeperProbes(s subject) {
	if s.form.Engine != engine.Keeper {
		return
	}
	server := func(host *normalized.Host) *corev1.Container {
		return &s.form.Pods[host.Pod].Spec.Containers[s.form.Pods[host.Pod].Server]
	}
	s.eachEffective("keeper_server/http_control/port", func(host *normalized.Host, entry source.Entry) {
		if entry.Text() != strconv.Itoa(engine.KeeperReadinessPort) && server(host).ReadinessProbe == nil {
			s.Add(finding.DoubtfulSetting, entry.Path, "the readiness probe asks port %d", engine.KeeperReadinessPort).
				Fix("give the container a readinessProbe of its own")
		}
	})
	for _, host := range s.objects.Hosts {
		for _, port := range s.form.Engine.Traits().Ports {
			if host.Host.Ports[port.Name] == engine.KeeperReadinessPort {
				s.Add(finding.DoubtfulSetting, s.portPath(host.Position, port),
					"%d is also the port of the readiness endpoint", engine.KeeperReadinessPort)
			}
		}
	}
}

// sentWords are the four-letter words that the reconciler sends, each with what is lost without it.
var sentWords = []struct{ word, without string }{
	{"mntr", "no member can be checked or restarted"},
	{"lgif", "a member that is behind passes for healthy"},
	{"csnp", "a member that joins a busy ensemble may crash"},
	{"ydld", "the restart of a leader takes an election"},
	{"rcvr", "a survivor without a claim cannot be recovered from"},
}

// keeperControl finds settings that keep the reconciler from checking or changing the members.
func keeperControl(s subject) {
	if s.form.Engine != engine.Keeper {
		return
	}
	for _, key := range []string{
		"keeper_server/four_letter_word_white_list", "keeper_server/four_letter_word_allow_list",
	} {
		s.eachEffective(key, func(_ *normalized.Host, entry source.Entry) { s.missingWords(entry) })
	}
	s.eachEffective("keeper_server/enable_reconfiguration", func(_ *normalized.Host, entry source.Entry) {
		if configfile.IsOn(entry.Text()) {
			s.Add(finding.DoubtfulSetting, entry.Path, "makes Keeper ignore the list of members that Gatehouse writes").
				Fix("switch it off before changing the members")
		}
	})
	for _, encoding := range []string{"", "_sha256_hex", "_double_sha1_hex"} {
		for _, key := range []string{"client_password" + encoding, "keeper_server/client_password" + encoding} {
			s.eachEffective(key, func(_ *normalized.Host, entry source.Entry) {
				s.Add(finding.DoubtfulSetting, entry.Path, "keeps the reconciler from reading the list of members").
					Fix("remove it before changing or recovering the members")
			})
		}
	}
}

func (s subject) missingWords(list source.Entry) {
	var words, losses []string
	for _, sent := range sentWords {
		if !strings.Contains(list.Text(), sent.word) && !strings.Contains(list.Text(), "*") {
			words, losses = append(words, sent.word), append(losses, sent.without)
		}
	}
	if len(words) > 0 {
		s.Add(finding.DoubtfulSetting, list.Path, "lacks %s, without which %s", words[0], losses[0]).
			Fix("add %s", strings.Join(words, ", "))
	}
}

// membersOnOneNode finds those that share their node's ports, and may be placed together.
func membersOnOneNode(s subject) {
	if s.form.Engine != engine.Keeper || len(s.hosts) < 2 {
		return
	}
	for i, pod := range s.form.Pods {
		affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
		apart := affinity.PodAntiAffinity != nil &&
			len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
		if pod.Spec.HostNetwork && !apart && s.spreadsPorts() {
			s.Add(finding.DoubtfulPod, s.podPath(i).Child("hostNetwork"),
				"lets members share a node, where they would share the readiness port and may refuse to start").
				Fix("require pod anti-affinity")
		}
	}
}

// spreadsPorts is false if the scheduler keeps the members apart anyway, since they ask for the same port.
func (s subject) spreadsPorts() bool {
	return s.hosts[0].Host.Ports[engine.Raft] != s.hosts[1].Host.Ports[engine.Raft]
}
