package health

import (
	"cmp"
	"errors"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

const (
	// rolesEvery is how often a Keeper's members are asked, since no event tells of a new leader.
	rolesEvery = 10 * time.Second
	// staleErrorsFor is how long after a change the server may still be reading the files from before it.
	staleErrorsFor = 8 * time.Second
	// certificateLoadsWithin is how long a server has to take up a renewed certificate by itself.
	certificateLoadsWithin = 30 * time.Second
)

// Observe returns a round whose snapshot has the condition of every host.
func Observe(inputs topology.Inputs, session probe.Session) probe.Round {
	alarm := topology.NewAlarm(inputs)
	e := examiner{Inputs: inputs, ask: probe.NewAsker(session, inputs, alarm), alarm: alarm}
	return probe.Round{Snapshot: topology.Observe(inputs, e.examine), Ask: e.ask, Alarm: alarm}
}

type examiner struct {
	topology.Inputs

	ask   *probe.Asker
	alarm *topology.Alarm
}

func (e examiner) examine(host *topology.Host) topology.Condition {
	condition := topology.Condition{Up: host.PodReady, Reachable: host.HasEndpoint, Outdated: host.PodOutdated}
	if !e.Form.Stop && !host.IsRemoved() && !host.PodReady {
		condition.Obstacle = e.findObstacle(host)
	}
	if e.Form.Stop || !host.HasEndpoint {
		return condition
	}
	if e.Form.Engine == engine.Keeper && host.Member != nil {
		condition.Role, condition.Vote = e.askRole(host)
		// A member with a failing sidecar has a vote to lose, but is no proof that a change is good.
		hasVote := condition.Role != keeper.NoRole && (host.PodOutdated || kube.SidecarsAreReady(host.Pod))
		condition.Up = condition.Up || hasVote
	}
	if condition.Up && !host.IsRemoved() {
		verdict := e.verifyConfig(host)
		condition.Config = verdict.wait.From(host.FilesSince())
		condition.Reachable = !verdict.unreachable
		condition.Outdated = condition.Outdated || verdict.needsRestart || e.drainsForCertificate(host)
		if condition.Reachable && e.Form.Engine == engine.ClickHouse {
			e.checkUp(host)
		}
	}
	return condition
}

// drainsForCertificate keeps a restart going whose own drain has changed the files, and so begun the wait anew.
func (e examiner) drainsForCertificate(host *topology.Host) bool {
	server, _ := e.ask.LastInspection(host).Value()
	mounted := host.Files.Certificate
	// The files say that it is avoided before its pod says that it is drained.
	hasBegun := host.Drain.IsActive() || host.Member != nil && host.Member.Avoided && host.Stage.Phase == state.Serving
	return hasBegun && mounted != "" && server.Certificate != "" && server.Certificate != mounted
}

// askRole returns a wait too for a member whose pod is ready although it has none.
func (e examiner) askRole(member *topology.Host) (keeper.Role, *topology.Wait) {
	e.alarm.Set(rolesEvery)
	answer := e.ask.Inspect(member)
	server, _ := answer.Value()
	if server.Keeper.Role != keeper.NoRole || !member.PodReady {
		return server.Keeper.Role, nil
	}
	e.alarm.Poll(e.TaskStart)
	wait := cmp.Or(awaitAnswer(answer), &topology.Wait{Reason: topology.ForQuorum})
	return keeper.NoRole, wait.From(kube.ReadinessChangedAt(member.Pod))
}

// configVerdict is the zero value for a server that has loaded its files.
type configVerdict struct {
	wait                      *topology.Wait
	needsRestart, unreachable bool
}

// verifyConfig asks a server until it shows that it has loaded its files, and then no more.
func (e examiner) verifyConfig(host *topology.Host) configVerdict {
	answer := e.ask.LastInspection(host)
	last, _ := answer.Value()
	if last.ClickHouse.Loading == 0 && e.ask.HasLoaded(host, host.Files) {
		return configVerdict{}
	}
	since, refresh := host.FilesSince(), state.RefreshOf(host.Pod)
	backoff := topology.Backoff(e.Now.Sub(since))
	if answer.IsPending() || answer.At.Before(refresh.Since) || e.alarm.Due(answer.At.Add(backoff)) {
		answer = e.ask.Inspect(host)
	}
	e.alarm.Set(backoff)

	// Only these files have been waiting since the refresh.
	var waited time.Duration
	if refresh.Files == host.Files.Digest() {
		waited = answer.At.Sub(since)
	}
	if server, known := answer.Value(); known {
		return e.judgeConfig(host, server, waited)
	}
	return e.judgeSilence(host, answer, waited)
}

func (e examiner) judgeSilence(
	host *topology.Host, answer probe.Answer[probe.Server], waited time.Duration,
) configVerdict {
	wait := awaitAnswer(answer)
	untrusted, isUntrusted := errors.AsType[*probe.UntrustedError](answer.Err)
	if !isUntrusted || host.Files.Certificate == "" || untrusted.Certificate == host.Files.Certificate {
		return configVerdict{wait: wait}
	}
	if verdict := e.judgeOldCertificate(host, wait, waited); !host.PodOutdated && !verdict.needsRestart {
		return verdict
	}
	// It cannot be asked until it is restarted with the new certificate, so its probes must do.
	return configVerdict{needsRestart: true, unreachable: true}
}

func (e examiner) judgeConfig(host *topology.Host, server probe.Server, waited time.Duration) configVerdict {
	switch refusal := server.ClickHouse.ConfigError; {
	case server.ClickHouse.Loading > 0:
		return configVerdict{wait: &topology.Wait{Reason: topology.ForTablesLoaded}}
	case refusal != nil && waited >= staleErrorsFor && !host.PodOutdated:
		wait := &topology.Wait{Reason: topology.ForAcceptedConfig}
		return configVerdict{
			wait: wait.Stalls(status.ConfigurationRefused,
				"the server of %s refuses its configuration: %s", host.Name, refusal),
		}
	case e.Form.Engine == engine.ClickHouse && !server.HasMarkers(host.Files):
		return configVerdict{wait: &topology.Wait{Reason: topology.ForConfigReload}}
	case e.ask.HasLoaded(host, host.Files):
		return configVerdict{}
	case host.PodOutdated:
		return configVerdict{wait: &topology.Wait{Reason: topology.ForCertificateReload}}
	}
	return e.judgeOldCertificate(host, &topology.Wait{Reason: topology.ForCertificateReload}, waited)
}

// judgeOldCertificate is for a server that presents another certificate than the one that it has mounted.
// An older release reads that only at its start. One that began with it would only start the same again.
func (e examiner) judgeOldCertificate(host *topology.Host, wait *topology.Wait, waited time.Duration) configVerdict {
	if waited < certificateLoadsWithin {
		return configVerdict{wait: wait}
	}
	name := render.MountedCertificate(host.Pod)
	renewed := e.Certificates[name].Leaf.NotBefore.After(host.Pod.CreationTimestamp.Time)
	if host.Stage.Phase == state.Serving || host.IsBeingReplaced() || renewed {
		return configVerdict{wait: wait, needsRestart: true}
	}
	return configVerdict{wait: wait.Stalls(status.CertificateProblem,
		"the server of %s presents another certificate than the one in the Secret %s; "+
			"remove any openSSL setting of your own that names one, or else delete its pod", host.Name, name)}
}
