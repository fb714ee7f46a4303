// Package terms has the words in which the model is written. Each is a function
// of objects alone.
//
// A task is live until it is told to stop, assigned once its node is to know of
// it, and has ended once it is seen to have stopped: a task that has just failed
// is both live and ended. It is working while it is live and has not ended.
//
// A node is available if it is ready and active, and takes a task if it also meets
// the task's constraints. It is away if it exists and is not ready, and lost if it
// is drained, down or gone.
//
// A port is dynamic if it is an ingress port without a number.
package terms

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// OneIf is a list of one if the condition holds, and else empty.
func OneIf[T any](condition bool, one T) []T {
	if !condition {
		return nil
	}
	return []T{one}
}

const (
	defaultRestartDelay = 5 * time.Second
	defaultGrace        = 10 * time.Second
	// DefaultMonitor is that of an update that names none.
	DefaultMonitor = 5 * time.Second
	// StopTimeout is how long a stop-first update waits for the old task.
	StopTimeout = time.Minute
	// Slack is how far a loop's idea of when something happened may lie from
	// the time of its commit.
	Slack       = 500 * time.Millisecond
	highestPort = 65535
)

// Either is the first that is not nil.
func Either[T any](a, b *T) *T { return cmp.Or(a, b) }

// OrEmpty reads an absent block as an empty one.
func OrEmpty[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// DurationOr reads a duration that may be absent.
func DurationOr(d *time.Duration, absent time.Duration) time.Duration {
	if d == nil {
		return absent
	}
	return *d
}

// ServiceRef names a service.
func ServiceRef(id spec.ServiceID) spec.Ref { return spec.Ref{Kind: spec.KindService, ID: spec.ID(id)} }

// NetworkRef names a network.
func NetworkRef(id spec.NetworkID) spec.Ref { return spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(id)} }

// TaskRef names a task.
func TaskRef(id spec.TaskID) spec.Ref { return spec.Ref{Kind: spec.KindTask, ID: spec.ID(id)} }

// NodeRef names a node.
func NodeRef(id spec.NodeID) spec.Ref { return spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)} }

// SecretRef names a secret.
func SecretRef(id spec.SecretID) spec.Ref { return spec.Ref{Kind: spec.KindSecret, ID: spec.ID(id)} }

// ConfigRef names a config.
func ConfigRef(id spec.ConfigID) spec.Ref { return spec.Ref{Kind: spec.KindConfig, ID: spec.ID(id)} }

// VolumeRef names a volume.
func VolumeRef(id spec.VolumeID) spec.Ref { return spec.Ref{Kind: spec.KindVolume, ID: spec.ID(id)} }

// After adds a duration to a time, and stops at the end of time.
func After(t, d time.Duration) time.Duration {
	if d > 0 && t > math.MaxInt64-d {
		return math.MaxInt64
	}
	return t + d
}

// Including appends an item, unless the list has it.
func Including[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	if list == nil {
		list = make([]T, 0, 4)
	}
	return append(list, item)
}
