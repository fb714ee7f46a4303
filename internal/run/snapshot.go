package run

import (
	"fmt"
	"slices"

	saved "github.com/swarmspec/swarmspec/internal/protocol/history"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

// listedKinds has nodes before their tasks.
var listedKinds = []spec.Kind{
	spec.KindService, spec.KindNetwork, spec.KindNode, spec.KindTask, spec.KindSecret, spec.KindConfig, spec.KindVolume,
}

// snapshot lists all that a target without a log holds, and tells the world of
// the difference from the last time as if it were a commit.
func (r *Run) snapshot() {
	var objects []spec.Object
	for _, kind := range listedKinds {
		if !r.offer.Has(kind) {
			continue
		}
		reply := r.send(spec.Request{Op: spec.OpList, Kind: kind}, unrecorded)
		if reply.Code != spec.Accepted {
			if !r.over() {
				r.fail(&stdio.ProtocolError{Problem: fmt.Sprintf("refused to list objects of kind %s as %s", kind, reply.Code)})
			}
			return
		}
		objects = append(objects, reply.Objects...)
	}
	snapshot := &spec.Snapshot{Objects: objects}
	r.mark(spec.Event{Snapshot: snapshot})
	r.notice(spec.Notice{Commit: &spec.Commit{Changes: saved.Changes(r.listed, snapshot)}})
	r.listed = saved.ByRef(slices.Values(objects))
}
