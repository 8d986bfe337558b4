package topology

import "time"

// Alarm is when to reconcile again although no event tells of a change. Decisions set it, and the earliest counts.
type Alarm struct {
	now, taskStart time.Time
	timeout        time.Duration
	in             time.Duration
}

// NewAlarm returns one that is not set.
func NewAlarm(inputs Inputs) *Alarm {
	return &Alarm{now: inputs.Now, taskStart: inputs.TaskStart, timeout: Seconds(inputs.Form.Policy.ReadySeconds)}
}

// In returns zero if the alarm is not set.
func (a *Alarm) In() time.Duration {
	return a.in
}

// Set ignores a delay that is not positive.
func (a *Alarm) Set(in time.Duration) {
	if in > 0 && (a.in == 0 || in < a.in) {
		a.in = in
	}
}

// Poll sets the alarm for another look at something that began at a moment.
func (a *Alarm) Poll(since time.Time) {
	a.Set(Backoff(a.now.Sub(since)))
}

// Due reports whether a moment has come, and otherwise sets the alarm for it.
func (a *Alarm) Due(moment time.Time) bool {
	left := moment.Sub(a.now)
	a.Set(left)
	return left <= 0
}

// TimedOut is Due for the resource's timeout on something that began at a moment. Each edit starts that anew.
func (a *Alarm) TimedOut(since time.Time) bool {
	if since.Before(a.taskStart) {
		since = a.taskStart
	}
	return a.Due(since.Add(a.timeout))
}

// Backoff is how long to wait before looking again at something that has taken a while so far.
func Backoff(elapsed time.Duration) time.Duration {
	return min(max(elapsed/8, 250*time.Millisecond), 10*time.Second)
}

// Seconds converts a number of the form's.
func Seconds(count int32) time.Duration {
	return time.Duration(count) * time.Second
}
