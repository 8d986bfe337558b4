package state

import "time"

// Drain is the time at which a pod began to be drained, or one of the constants.
type Drain string

const (
	// NotDraining is a pod without the annotation.
	NotDraining Drain = ""
	// DrainCancelled is a pod that serves again, but whose server may not be listening to its peers yet.
	DrainCancelled Drain = "cancelled"
)

// DrainFrom returns a drain that begins at a moment.
func DrainFrom(now time.Time) Drain {
	return Drain(now.UTC().Format(time.RFC3339Nano))
}

// Began returns the zero time unless the drain is active.
func (d Drain) Began() time.Time {
	if d == NotDraining {
		return time.Time{}
	}
	began, _ := time.Parse(time.RFC3339Nano, string(d)) // Any other value is undone like a cancelled drain.
	return began
}

// IsActive reports whether the pod is being drained.
func (d Drain) IsActive() bool {
	return !d.Began().IsZero()
}
