package plan

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// staleErrorsFor is how long after a change the server may still be reading the files from before it.
const staleErrorsFor = 8 * time.Second

// touchAgainAfter repeats a touch that may have reached the kubelet before the new files did.
var touchAgainAfter = []time.Duration{3 * time.Second, 10 * time.Second, 20 * time.Second}

var zeroTime time.Time

// touch is the annotation whose change makes the kubelet refresh a pod's files.
type touch struct {
	files   string
	since   time.Time
	attempt int
}

func touchOf(pod *corev1.Pod) touch {
	var live touch
	var millis int64
	if text := pod.Annotations[keys.MountedFiles]; text != "" {
		_, _ = fmt.Sscan(text, &live.files, &millis, &live.attempt) // What cannot be read differs from any wanted value.
		live.since = time.UnixMilli(millis)
	}
	return live
}

func (t touch) String() string {
	return fmt.Sprint(t.files, " ", t.since.UnixMilli(), " ", t.attempt)
}

// mounted is all that a server should have loaded.
type mounted struct {
	Markers

	// Certificate is empty where there is none, or its Secret cannot be read.
	Certificate string
}

func (m mounted) String() string {
	return fmt.Sprintf("%.8s-%.8s-%s-%.8s", m.Common, m.Host, m.Users, m.Certificate)
}

func markerOf(object client.Object) string {
	if object == nil {
		return ""
	}
	return object.GetAnnotations()[keys.Marker]
}

// liveFiles returns what a host's live ConfigMaps and Secrets hold.
func (c *Course) liveFiles(h *host) mounted {
	files := mounted{Certificate: c.Certificates[render.MountedCertificate(h.pod)].Fingerprint}
	files.Common, files.Users = markerOf(c.Live[Key{"ConfigMap", c.Form.Common.ConfigMap}]), markerOf(c.Live[Key{"Secret", c.Form.Access.Secret}])
	if h.Host != nil {
		files.Host = markerOf(c.Live[Key{"ConfigMap", h.Host.ConfigMap}])
	}
	return files
}

// hasLoaded reports whether a server showed that it runs with some files. A Keeper shows only its certificate.
func (c *Course) hasLoaded(h *host, server Server, files mounted) bool {
	certified := files.Certificate == "" || server.Certificate == "" || server.Certificate == files.Certificate
	return server.Err == "" && certified && (c.Form.Engine == engine.Keeper || c.hasLoadedMarkers(h, server, files.Markers))
}

func (c *Course) hasLoadedMarkers(h *host, server Server, wanted Markers) bool {
	// A file of the user's may replace all macros that were read before it, the host's among them.
	own := server.Markers.Host == wanted.Host || server.Markers.Host == "" || h.Host == nil
	return server.Refusal == "" && own && server.Markers.Common == wanted.Common && server.Markers.Users == wanted.Users
}

func (c *Course) inspection(h *host) Task {
	task, files := c.task(Inspect, h), c.liveFiles(h)
	last, known := c.lastKnown(h)
	if c.Form.Engine == engine.ClickHouse {
		// The server polls its files too, but tells only its log if it refuses them.
		task.Reload = touchOf(h.pod).files != "" && (!known || !c.hasLoaded(h, last, files))
	} else if h.member != nil && files.Certificate != "" && last.Certificate != files.Certificate {
		task.RaftPort = h.member.Port
	}
	return task
}

// unprovenSince is when a server last got files to load.
func unprovenSince(pod *corev1.Pod) time.Time {
	if touched := touchOf(pod).since; touched.After(changedAt(pod)) {
		return touched
	}
	return changedAt(pod)
}

// proveFiles asks a server until it shows that it has loaded its files, and then no more.
func (c *Course) proveFiles(h *host) {
	if !h.up || !h.answers || c.Form.Stop {
		return
	}
	files, touched := c.liveFiles(h), touchOf(h.pod)
	server, known := c.lastKnown(h)
	if known && server.Loading == 0 && c.hasLoaded(h, server, files) {
		return
	}
	since := unprovenSince(h.pod)
	if !known || server.At.Before(touched.since) || c.waited(server.At, pace(c.Now.Sub(since))) {
		server, known = c.ask(h)
	}
	c.recheck(pace(c.Now.Sub(since)))
	// Only these files have been waiting since the touch.
	var waited time.Duration
	if touched.files == files.String() {
		waited = server.At.Sub(since)
	}
	if known {
		c.judgeFiles(h, server, files, waited)
	} else {
		h.unproven = silence(server)
	}
}

func (c *Course) judgeFiles(h *host, server Server, files mounted, waited time.Duration) {
	switch {
	case server.Untrusted && files.Certificate != "" && server.Certificate != files.Certificate && (h.outdated || c.restartsForCertificate(h, waited)):
		// It cannot be asked until it is restarted with the new certificate, so its probes must do.
		h.outdated, h.answers = true, false
	case server.Err != "":
		h.unproven = silence(server)
	case server.Loading > 0:
		h.unproven = "its tables to load"
	case server.Refusal != "" && waited >= staleErrorsFor && !h.outdated:
		h.unproven = "a configuration that its server accepts"
		c.notes.problem(status.ConfigurationRefused, "the server of %s refuses its configuration: %s", h.name, server.Refusal)
	case c.Form.Engine == engine.ClickHouse && !c.hasLoadedMarkers(h, server, files.Markers):
		h.unproven = "its server to load the new configuration"
	case !c.hasLoaded(h, server, files):
		h.unproven = "its server to load the new certificate"
		h.outdated = h.outdated || c.restartsForCertificate(h, waited)
	}
}

// nextTouch returns the annotation that makes a pod see some files, or "" to leave it as it is.
func (c *Course) nextTouch(h *host, files mounted) string {
	provable := c.Form.Engine == engine.ClickHouse && render.LiveEndpoint(h.pod).Port != 0
	if h.pod.Status.Phase != corev1.PodRunning || h.replace && provable {
		// The next start mounts the latest files anyway. Should it be called off, only a proof would show what was missed.
		return ""
	}
	live := touchOf(h.pod)
	server, known := c.lastKnown(h)
	loaded := known && c.hasLoaded(h, server, files)
	switch {
	case provable && (loaded || live.files == "" && !known && !c.waited(h.pod.CreationTimestamp.Time, cacheLag)):
		return ""
	case live.files != files.String():
		return touch{files: files.String(), since: c.Now}.String()
	case known && !loaded && live.attempt < len(touchAgainAfter) && c.waited(live.since, touchAgainAfter[live.attempt]):
		live.attempt++
		return live.String()
	}
	return ""
}
