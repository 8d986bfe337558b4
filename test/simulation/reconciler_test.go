package simulation_test

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// reconciler runs passes as the real one does: when its cache changes, or when it asked for one.
type reconciler struct {
	disabled []string

	generation int64
	taskStart  time.Time
	// completed lasts until the next edit. Idle says that the last pass found nothing to do or await.
	completed, idle bool
	awaits          []string

	cache    plan.Live
	due      time.Time
	known    plan.Knowledge
	renderer *render.Renderer
	memo     *plan.Memo
	dead     bool
}

func (r *reconciler) edited(w *world) {
	r.generation, r.taskStart, r.due, r.completed, r.idle = r.generation+1, w.now, w.now, false, false
	r.renderer, r.memo = render.New(w.form), plan.NewMemo()
}

func (w *world) restartReconciler() {
	r := &w.reconciler
	r.cache, r.due, r.known, r.dead = maps.Clone(w.api.live), w.now, plan.NewKnowledge(), false
	clear(w.api.unseen)
}

// refreshCache lets each kind lag by itself, as informers do.
func (w *world) refreshCache() (changed bool) {
	kinds := []string{"ConfigMap", "Secret", "Service", "PodDisruptionBudget", "NetworkPolicy", "PersistentVolumeClaim", "StatefulSet", "Pod"}
	for _, kind := range kinds {
		changes := w.api.unseen[kind]
		seen := len(changes)
		if seen > 0 && w.chance(4) {
			seen = w.IntN(seen)
			w.tell("the cache of each %s lags", kind)
		}
		for _, next := range changes[:seen] {
			if delete(w.reconciler.cache, next.key); next.object != nil {
				w.reconciler.cache[next.key] = next.object
			}
		}
		w.api.unseen[kind], changed = changes[seen:], changed || seen > 0
	}
	return changed
}

func (w *world) reconcile() {
	r := &w.reconciler
	if r.dead {
		w.restartReconciler()
	}
	if !w.refreshCache() && (r.due.IsZero() || w.now.Before(r.due)) {
		return
	}
	situation := plan.Situation{
		Form: w.form, Owner: metav1.OwnerReference{Kind: "Resource", Name: "demo", UID: "owner", Controller: new(true)},
		Generation: r.generation, Live: r.cache, Known: r.known, Memo: r.memo, Disabled: r.disabled,
		Now: w.now, Began: w.now, AskedSince: w.now, TaskStart: r.taskStart, Settled: r.completed,
	}
	r.known.Forget(r.cache)
	next := r.follow(plan.Consult(situation, w.perform))
	unfinished := w.carryOut(next.Support)
	unfinished = append(unfinished, w.carryOut(slices.DeleteFunc(slices.Clone(next.Workloads), func(step plan.Step) bool {
		return slices.ContainsFunc(unfinished, step.Needs)
	}))...)
	steps := next.Destructive(!slices.ContainsFunc(unfinished, func(step plan.Step) bool { return !step.Optional }))
	if len(steps) > 0 {
		situation.Live = maps.Clone(w.api.live)
		fresh := r.follow(plan.Steer(situation))
		w.carryOut(fresh.Confirm(steps))
	}
	w.conclude(next, len(unfinished)+len(steps) > 0)
}

func (r *reconciler) follow(course *plan.Course) plan.Plan {
	return course.Next(r.renderer.Render(render.Facts{Roster: new(course.Roster)}))
}

func (w *world) conclude(next plan.Plan, retry bool) {
	r := &w.reconciler
	before := r.awaits
	r.due, r.awaits = time.Time{}, next.Pending
	switch {
	case retry:
		r.due = w.now
	case next.RecheckIn > 0:
		r.due = w.now.Add(next.RecheckIn)
	case len(next.Problems) > 0:
		r.due = w.now.Add(10 * time.Second)
	}
	for _, host := range next.Hosts {
		if host.Awaits != "" {
			r.awaits = append(r.awaits, host.Name+": "+host.Awaits)
		}
	}
	for _, problem := range next.Problems {
		r.awaits = append(r.awaits, problem.Message)
	}
	r.idle = len(r.awaits)+len(next.Support)+len(next.Workloads)+len(next.Disruptions) == 0
	r.completed = r.completed || len(r.awaits) == 0 && !retry
	if !slices.Equal(before, r.awaits) {
		w.tell("  awaits %q", r.awaits)
	}
}

func (w *world) perform(tasks []plan.Task) time.Time {
	reach := func(target plan.Target) *process {
		if p := w.processes[target.Pod.Name]; p != nil && p.runs && p.object().UID == target.Pod.UID && !w.now.Before(p.silentUntil) {
			return p
		}
		return nil
	}
	for _, task := range tasks {
		var peers []*process
		for _, peer := range task.Peers {
			peers = append(peers, reach(peer))
		}
		server, result := plan.Server{Err: "no answer"}, plan.Result{Err: "no answer"}
		switch p := reach(task.Target); {
		case w.reconciler.dead, p == nil, task.Kind != plan.Announce && slices.Contains(peers, nil):
		case w.spec.engine == engine.Keeper:
			server, result = w.askKeeper(task, p)
		default:
			server, result = w.askClickHouse(task, p, slices.DeleteFunc(peers, func(peer *process) bool { return peer == nil }))
		}
		if task.Kind != plan.Inspect {
			w.tell("  %s on %s: %v %s", task.Kind, task.Target.Pod.Name, result.Changed, result.Err)
			w.mayDie()
		}
		w.reconciler.known.Learn(task, server, result, w.now)
	}
	return w.now
}

func (w *world) mayDie() {
	if w.chance(40) {
		w.tell("the reconciler is killed")
		w.reconciler.dead = true
	}
}

// carryOut returns the steps that did not, or not visibly, take effect.
func (w *world) carryOut(steps []plan.Step) (unfinished []plan.Step) {
	w.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		if w.reconciler.dead || w.chance(25) || !w.sendChecked(step) || w.chance(25) {
			unfinished = append(unfinished, step)
		}
		w.mayDie()
	}
	return unfinished
}

// sendChecked holds each step against the promises, as things really are.
func (w *world) sendChecked(step plan.Step) (done bool) {
	key, keeper := plan.KeyOf(step.Object), w.spec.engine == engine.Keeper
	host := strings.TrimPrefix(key.Name, "data-")
	if key.Kind != "StatefulSet" {
		host = strings.TrimSuffix(host, "-0")
	}
	victim := w.processes[host+"-0"]
	if (key.Kind == "Pod" || key.Kind == "StatefulSet") && slices.Contains(w.running(), victim) && !w.spec.stop {
		w.checkDisruption(step, victim)
	}
	if _, member := w.ensemble.committed[host]; member && step.Action == plan.Delete && (key.Kind == "StatefulSet" || key.Kind == "PersistentVolumeClaim") {
		w.breach("a leaver stops only after its removal", "the %s was deleted", key)
	}
	raft := keeper && key.Name == w.form.Common.ConfigMap
	var before []render.Member
	if raft {
		before = w.listed()
	}
	seen, done := w.send(step)
	if seen != nil {
		w.reconciler.memo.Applied(step, seen)
	}
	if done && raft {
		w.checkRaftFile(before)
	}
	if done && w.story != nil {
		w.tell("  %s %s %s%s", step, patchOf(step), step.Object.GetAnnotations()["gatehouse.dev/stage"], step.Object.GetAnnotations()["gatehouse.dev/roster"])
	}
	return done
}

func patchOf(step plan.Step) []byte {
	if step.Action == plan.Patch {
		return step.Patch
	}
	return nil
}

func (w *world) checkDisruption(step plan.Step, victim *process) {
	pod, isPod := step.Object.(*corev1.Pod)
	stops := step.Action == plan.Delete && !step.Orphan
	excludes := isPod && step.Action == plan.Patch && strings.Contains(string(step.Patch), `/ready":"no"`) && w.isSelected(victim.object())
	switch {
	case isPod && pod.UID != victim.object().UID:
	case w.spec.engine == engine.Keeper && stops:
		w.checkMemberStopped(victim)
	case w.spec.engine == engine.ClickHouse && (stops || excludes):
		w.checkReplicaTaken(victim, stops)
	}
	if isPod && stops {
		w.checkCanary(victim)
	}
}

func (w *world) checkCanary(victim *process) {
	if w.spec.image != brokenImage || !plan.IsReady(victim.object()) || !victim.disk.hasTable || victim.disk.replaced {
		return
	}
	for _, other := range plan.All[*corev1.Pod](w.api.live) {
		if imageOf(&other.Spec) == brokenImage && w.form.HostsByStatefulSet()[strings.TrimSuffix(other.Name, "-0")].Host != nil {
			w.breach("a bad spec stops at the canary", "%s was restarted although %s fails", victim.pod, other.Name)
		}
	}
}
