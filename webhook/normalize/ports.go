package normalize

import (
	"cmp"
	"strconv"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

func (n *normalizer) assignPorts(positions []normalized.Position) {
	for _, position := range positions {
		template := n.Spec.HostTemplate(n.ref(position, source.HostTemplateRef))
		if template == nil {
			// Hosts that share a node's network need ports of their own.
			template = &source.HostTemplate{Spread: n.form.Pods[position.Host.Pod].Spec.HostNetwork}
		}
		secure, insecure := switches(n.levels(position), &template.Spec, n.form.TLS != nil)
		open := map[engine.PortUse]bool{engine.PlainClients: insecure, engine.SecureClients: secure, engine.Peers: true}
		ports := map[engine.PortName]int32{}
		for _, port := range n.form.Engine.Traits().Ports {
			if port.Name == engine.Interserver && n.form.TLS != nil {
				port.Default = engine.SecureInterserverPort
			}
			if number := n.port(position, template, port, open[port.Use]); number != 0 {
				ports[port.Name] = number
			}
		}
		position.Host.Ports = ports
		position.Host.NoPlainProtocols = !insecure && n.form.Engine == engine.ClickHouse && !n.Legacy.PlainProtocols
		position.Host.Secure = secure || ports[engine.TCP] == 0 && ports[engine.TLS] != 0
	}
}

// switches reads secure and insecure from the host, then its host template, then its cluster.
func switches(levels []*source.Level, template *source.Level, certified bool) (secure, insecure bool) {
	var tls, plain manifest.Bool
	for _, level := range levels {
		if level.Kind == source.ClusterLevel {
			tls, plain = cmp.Or(tls, template.Secure), cmp.Or(plain, template.Insecure)
		}
		tls, plain = cmp.Or(tls, level.Secure), cmp.Or(plain, level.Insecure)
	}
	return tls.Or(certified), plain.Or(true)
}

// port returns zero for a port that is closed.
func (n *normalizer) port(
	position normalized.Position, template *source.HostTemplate, port engine.Port, open bool,
) int32 {
	for _, level := range n.levels(position) {
		if own := level.Ports[port.Name].Value; own != 0 && level.Kind == source.HostLevel {
			return own
		}
	}
	number := template.Spec.Ports[port.Name].Value
	if number == 0 {
		if entry, set := n.Spec.Setting(port.Setting, n.levels(position)); set {
			number = n.portNumber(entry)
		} else if open {
			number = port.Default
		}
	}
	if number != 0 && template.Spread {
		number += int32(position.InCluster) //nolint:gosec // It is below MaxHosts.
	}
	return number
}

func (n *normalizer) portNumber(entry source.Entry) int32 {
	number, err := strconv.ParseUint(entry.Text(), 10, 16)
	if err != nil && !entry.Remove {
		n.findings.Add(finding.BadPorts, entry.Path, "must be one port number, up to 65535")
		return 1
	}
	return int32(number)
}

// IsPortSetting reports whether a setting is taken up into the hosts' ports, and rendered from there.
func IsPortSetting(e engine.Engine, key string) bool {
	for _, port := range e.Traits().Ports {
		if port.Setting == key {
			return true
		}
	}
	return false
}
