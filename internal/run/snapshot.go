package run

import (
	"fmt"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// kinds lists the kinds of object that a target has.
func kinds(h spec.Hello) []spec.Kind {
	all := []spec.Kind{spec.KindService}
	add := func(has bool, kinds ...spec.Kind) {
		if has {
			all = append(all, kinds...)
		}
	}
	add(h.Covers(spec.AreaAddr), spec.KindNetwork)
	add(scenario.HasNodes(h), spec.KindNode)
	add(h.Covers(spec.AreaSlots), spec.KindTask)
	add(h.Covers(spec.AreaAssign), spec.KindSecret, spec.KindConfig)
	add(h.Covers(spec.AreaAssign) && h.Can(spec.Volumes), spec.KindVolume)
	return all
}

// snapshot lists all that a target without a log holds, and tells the world of
// the difference from the last time as if it were a commit.
func (r *Run) snapshot() {
	var objects []spec.Object
	for _, kind := range kinds(r.hello) {
		reply := r.send(spec.Request{Op: spec.OpList, Kind: kind}, unrecorded)
		if reply.Code != spec.Accepted {
			if !r.over() {
				r.fail(&stdio.ProtocolError{Problem: fmt.Sprintf("refused to list objects of kind %s as %s", kind, reply.Code)})
			}
			return
		}
		objects = append(objects, reply.Objects...)
	}
	r.mark(spec.Event{Snapshot: &spec.Snapshot{Objects: objects}})

	gone := r.listed
	r.listed = make(map[spec.Ref]spec.Object, len(objects))
	var changes []spec.Change
	for _, o := range objects {
		if old, seen := gone[o.Ref()]; !seen || old.Version() != o.Version() {
			changes = append(changes, spec.Change{Object: o})
		}
		r.listed[o.Ref()] = o
		delete(gone, o.Ref())
	}
	for _, o := range gone {
		changes = append(changes, spec.Change{Object: o, Deleted: true})
	}
	r.notice(spec.Notice{Commit: &spec.Commit{Changes: changes}})
}
