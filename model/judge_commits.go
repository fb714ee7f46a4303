package model

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

func (j *judge) logged(commit *spec.Commit) {
	j.now = commit.Time
	if commit.Failed {
		j.calls.failures++
		j.excuseReports()
		j.rest.shaken, j.window = true, window{}
		return
	}
	j.revision = commit.Revision
	if j.broken(spec.RuleAPILog, commit.Revision == j.cluster.revision+1) {
		j.violate(spec.RuleAPILog, "revision %d follows %d", commit.Revision, j.cluster.revision)
	}
	c := j.calls.find(commit.Cause)
	if c == nil || !isWrite(c.Op) {
		j.commit(nil, commit.Changes)
		return
	}
	j.request = c.ID
	if c.written != 0 {
		j.violate(spec.RuleAPILog, "%s is in the log twice", j.title(c)).against(c.written)
	} else {
		j.accepted(c)
	}
	done := *c
	done.written = commit.Revision
	j.calls.put(done)
	j.commit(c, commit.Changes)
}

// commit applies changes and judges them. A commit is atomic, so only the
// states before and after it count. Its cause is a write, or nil.
func (j *judge) commit(cause *call, changes []spec.Change) {
	before := j.cluster
	edits := j.cluster.edits(changes)
	j.cluster.revision = j.revision
	for _, e := range edits {
		j.cluster.write(e)
	}
	j.addView()

	subject := -1
	if cause != nil {
		subject = j.carriesOut(cause, edits)
	}
	for i, e := range edits {
		if i != subject {
			j.background(e)
		}
		j.note(e)
	}
	if subject >= 0 {
		j.loneChange(cause.Request, edits[subject], &before)
	} else if len(edits) > 0 {
		j.window.calm = astir
	}

	// A task may copy an endpoint that comes with it.
	for _, e := range edits {
		if e.new.Service != nil {
			j.endpointWritten(e.old.Service, e.new.Service)
		}
	}
	for _, e := range edits {
		j.leasesGranted(e)
		switch {
		case e.new.Network != nil:
			j.networkWritten(e.old.Network, e.new.Network)
		case e.ref.Kind == spec.KindNode:
			j.nodeWritten(e.old.Node, e.new.Node)
		case e.ref.Kind == spec.KindTask:
			j.taskWritten(e.old.Task, e.new.Task)
		}
		j.assignmentsTouched(e)
	}
	// Within a commit, what ended makes room for what begins.
	j.scaleStep(edits)
	for _, e := range edits {
		if e.old.Task != nil {
			j.rolloutTaskChanged(e.old.Task, e.new.Task)
		}
	}
	for _, e := range edits {
		switch {
		case e.created() && e.new.Task != nil:
			j.rolloutTaskMade(e.new.Task)
			j.taskMade(e.new.Task)
		case e.old.Service != nil && e.new.Service != nil && cause == nil:
			j.updateStateWritten(e.old.Service, e.new.Service)
		}
	}
}

// edits folds a commit's changes into one for each object.
func (c *Cluster) edits(changes []spec.Change) []edit {
	edits := make([]edit, 0, len(changes))
	position := map[spec.Ref]int{}
	for _, change := range changes {
		e := c.edit(change)
		if i, again := position[e.ref]; again {
			edits[i] = e
			continue
		}
		if len(changes) > 1 {
			position[e.ref] = len(edits)
		}
		edits = append(edits, e)
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return e.created() && e.deleted() })
}

// carriesOut checks that a commit does what its cause asked for, and returns
// the edit that does.
func (j *judge) carriesOut(c *call, edits []edit) int {
	i := slices.IndexFunc(edits, func(e edit) bool {
		if c.Op == spec.OpCreate {
			return e.ref.Kind == c.Kind && e.created()
		}
		return e.ref == spec.Ref{Kind: c.Kind, ID: c.Object} && e.deleted() == (c.Op == spec.OpRemove)
	})
	asked := requested(c.Request)
	switch {
	case i < 0:
		if c.Kind != spec.KindVolume || c.Force {
			j.violate(spec.RuleAPILog, "the commit of %s does not carry it out", j.title(c))
		}
	case c.Op == spec.OpRemove || asked == spec.Object{}:
	case c.Op == spec.OpUpdate && edits[i].old.Service != nil:
		j.updateEffect(c, edits[i].old.Service, edits[i].new.Service)
	case !sameSpec(asked, edits[i].new):
		j.violate(spec.RuleAPILog, "%s stored another spec than was sent", j.title(c)).about(edits[i].ref)
	case asked.Secret != nil:
		j.streams.values = j.streams.values.with(edits[i].new.Secret.ID, asked.Secret.Spec.Data)
	}
	return i
}

func (j *judge) updateEffect(c *call, old, next *spec.Service) {
	want, state := c.Service, spec.NoUpdate
	if c.Rollback {
		want, state = old.Previous, spec.RollbackStarted
	}
	flaw := ""
	switch {
	case want == nil:
		// Refusals has spoken.
	case !next.Spec.Equal(want):
		flaw = "stored the wrong spec"
	case !next.Previous.Equal(&old.Spec):
		flaw = "did not keep the old spec as previous"
	case next.Update != state && j.target.Can(spec.Log):
		flaw = "left the update status " + next.Update.String() + ", not " + state.String()
	}
	if j.broken(spec.RuleAPIUpdateEffect, flaw == "") {
		j.violate(spec.RuleAPIUpdateEffect, "%s %s", j.title(c), flaw).about(serviceRef(next.ID))
	}
}

// background judges an edit that no control call asked for.
func (j *judge) background(e edit) {
	if j.sight.blind || e.ref.Kind == spec.KindTask || e.created() && e.ref.Kind == spec.KindNode {
		return
	}
	name := string(e.ref.Kind) + " " + cmp.Or(e.old.Name(), e.new.Name(), string(e.ref.ID))
	switch {
	case e.created():
		j.violate(spec.RuleAPILog, "%s appeared, and no call created it", name).about(e.ref)
	case e.deleted():
		j.violate(spec.RuleAPILog, "%s vanished, and no call removed it", name).about(e.ref)
	case e.new.Service != nil && rolledBack(e.old.Service, e.new.Service):
	case !sameSpec(e.old, e.new) || e.new.Service != nil && !e.old.Service.Previous.Equal(e.new.Service.Previous):
		j.violate(spec.RuleAPILog, "the spec of %s changed, and no call updated it", j.cluster.describe(e.ref)).about(e.ref)
	}
}

// note keeps what later rules need to know of an edit.
func (j *judge) note(e edit) {
	if !e.created() && !e.deleted() && j.target.Can(spec.Log) && e.new.Version() <= e.old.Version() {
		j.violate(spec.RuleAPIVersion, "%s was written, and its version went from %d to %d",
			j.cluster.describe(e.ref), e.old.Version(), e.new.Version()).about(e.ref)
	}
	switch e.ref.Kind {
	case spec.KindService:
		j.noteService(spec.ServiceID(e.ref.ID), e.old.Service, e.new.Service)
	case spec.KindTask:
		j.unchecked = j.unchecked.including(either(e.new.Task, e.old.Task).Service)
	case spec.KindNetwork:
		j.allUnchecked = j.allUnchecked || e.deleted()
	default:
	}
}

func either[T any](a, b *T) *T {
	if a != nil {
		return a
	}
	return b
}

func (j *judge) noteService(id spec.ServiceID, old, next *spec.Service) {
	j.unchecked = j.unchecked.including(id)
	if next == nil {
		j.services, j.slots = j.services.without(id), j.slots.without(id)
		return
	}
	j.rest.changed = j.rest.changed.including(id)
	if old != nil && !j.sight.blind && old.Spec.Equal(&next.Spec) {
		return
	}

	m := j.remember(id)
	var specs []*spec.ServiceSpec
	if old == nil {
		m.probe = j.probing
	} else {
		specs = j.recentSpecs(old)
		m.resized = m.resized || len(portsOf(&old.Spec)) != len(portsOf(&next.Spec))
	}
	j.rest.specs = j.rest.specs.with(id, plus(specs, &next.Spec))
	m.written, m.served = j.tick, false
	if old == nil || !needsIngress(&old.Spec) {
		m.ingressSince = j.tick
	}
	if old == nil || !slices.EqualFunc(networksOf(&old.Spec), networksOf(&next.Spec), spec.NetworkRef.Equal) {
		m.networksSince = j.tick
	}
	for _, ref := range next.Spec.LegacyNetworks {
		if !slices.ContainsFunc(m.legacy, ref.Equal) {
			m.legacy = plus(m.legacy, ref)
		}
	}
	m.startFirst = m.startFirst || j.sight.blind ||
		updateConfig(next.Spec.Update).Order == spec.StartFirst || updateConfig(next.Spec.Rollback).Order == spec.StartFirst
	m.keepPorts = m.keepPorts.narrowed(portsOf(&next.Spec))
	m.keepVIPs = PlanAddresses(&next.Spec, j.cluster.ingress, m.keepVIPs).Keep
	if j.sight.blind {
		m.keepPorts, m.keepVIPs = PortPlan{}, nil
	}
	if len(portsOf(&next.Spec)) == 0 && len(vipNetworks(&next.Spec, "")) == 0 {
		m.had(spec.Endpoint{})
	}
	j.notePorts(portsOf(&next.Spec))
}
