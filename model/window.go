package model

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// window follows what comes of a lone change. A loop may act on any old view,
// so its choices can be judged only when there is just one that it can have.
// The next write, leader change, failed commit or automatic rollback shuts the
// window.
type window struct {
	calm calm
	// opened is when the cluster converged, or zero if the window is shut.
	opened tick
	// updated is the service, if any, whose update was the lone change.
	updated spec.ServiceID
	// delayed has the earliest time at which each replacement task may run.
	delayed table[spec.TaskID, time.Duration]

	scaling *scaling
	rollout *rollout
}

// calm is the strongest barrier since which nothing has happened.
type calm uint8

const (
	astir calm = iota
	settled
	converged
)

func (j *judge) openWindow() {
	j.window = window{calm: converged}
	if j.target.Can(spec.Log) {
		j.window.opened = j.tick
	}
}

// disturb notes a change from outside. Only the first leaves the window open.
func (j *judge) disturb() {
	if j.window.calm == converged {
		j.window = window{opened: j.window.opened}
	} else {
		j.window = window{}
	}
}

// loneChange notes a write, and starts to follow it if it came alone. Scaling
// depends on no timer, so for that a settled cluster is calm enough.
func (j *judge) loneChange(req *spec.Request, e edit, before *Cluster) {
	was := j.window.calm
	j.disturb()
	s := e.new.Service
	if s == nil {
		return
	}
	j.remember(s.ID).written = j.tick
	if was >= settled && s.Spec.Mode == spec.Replicated && j.target.Can(spec.Log) {
		j.window.scaling = j.newScaling(e.old.Service, s)
	}
	if j.window.opened != 0 && !e.created() {
		j.window.updated = s.ID
		j.window.rollout = newRollout(e.old.Service, s, req.Rollback, *before)
	}
}
