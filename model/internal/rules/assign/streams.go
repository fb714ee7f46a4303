package assign

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// streams is what the model knows of the nodes' assignment streams.
type streams struct {
	// byNode has each node's latest stream, even if it has ended.
	byNode tree.Map[spec.NodeID, *stream]
	// Since the last settle, the nodes in opened have opened a stream, and for
	// those in touched something has changed or been sent.
	opened, touched tree.Set[spec.NodeID]
	settled         evidence.Tick
	// For most of those, only some tasks need to be looked at again. The nodes
	// in touchedAll had a complete set, or a change to what their tasks need.
	touchedTasks *touchedTask
	touchedAll   tree.Set[spec.NodeID]
	// entitled has, for each node, whatever something there has ever needed.
	entitled tree.Map[spec.NodeID, tree.ByRef[struct{}]]
	// deleted has the secrets and configs that have gone since the last settle.
	deleted tree.ByRef[struct{}]
	// values has the data that each secret was created with, where it is known.
	values tree.Map[spec.SecretID, spec.Payload]
	// letGo has the volumes that agents have said they unpublished.
	letGo tree.Map[spec.NodeID, tree.Set[spec.VolumeID]]
}

type touchedTask struct {
	node    spec.NodeID
	id      spec.TaskID
	earlier *touchedTask
}

type stream struct {
	id           spec.RequestID
	opened       evidence.Tick
	begun, ended bool
	resultsIn    string
	held         plans.Holding
	// removed has the volumes whose last mention was a removal.
	removed tree.Set[spec.VolumeID]
	// neededSince has, for each driver secret in use at the last settle, a
	// time before which the driver cannot have been asked for it.
	neededSince tree.ByRef[evidence.Tick]
	// settled says that held is as it was when the stream last settled. A new
	// stream inherits both from the old one, until its complete message.
	settled bool
}

// write returns a copy of a node's stream for writing, or nil.
func (ss *streams) write(node spec.NodeID) *stream {
	s := ss.byNode.Get(node)
	if s != nil {
		s = new(*s)
		ss.byNode = ss.byNode.With(node, s)
	}
	return s
}

func (ss *streams) end(node spec.NodeID) {
	if s := ss.write(node); s != nil {
		s.ended = true
	}
}

func (ss *streams) touch(node spec.NodeID) {
	if !ss.touched.Has(node) && ss.byNode.Has(node) {
		ss.touched = ss.touched.With(node, struct{}{})
	}
}

func (ss *streams) touchAll(node spec.NodeID) {
	ss.touch(node)
	ss.touchedAll = ss.touchedAll.Including(node)
}

func (ss *streams) touchTask(node spec.NodeID, id spec.TaskID) {
	ss.touchedTasks = &touchedTask{node, id, ss.touchedTasks}
}

func (ss *streams) noteCall(f *facts) {
	switch req := f.Call; req.Op {
	case spec.OpConnect:
		old := OrEmpty(ss.byNode.Get(req.Node))
		s := stream{id: req.ID, opened: f.Tick, held: old.held, settled: old.settled && !ss.touched.Has(req.Node)}
		ss.byNode, ss.opened = ss.byNode.With(req.Node, &s), ss.opened.Including(req.Node)
	case spec.OpLose, spec.OpDisconnect:
		ss.end(req.Node)
	case spec.OpStop:
		for node := range ss.byNode.All {
			ss.end(node)
		}
	case spec.OpUnpublished:
		ss.letGo = ss.letGo.With(req.Node, ss.letGo.Get(req.Node).Including(spec.VolumeID(req.Object)))
	default:
	}
}

func (ss *streams) noteAnswer(f *facts) {
	c := f.Answer.Call
	if c.Op == spec.OpConnect && !f.Answer.Accepted() && OrEmpty(ss.byNode.Get(c.Node)).id == c.ID {
		ss.end(c.Node)
	}
}

func (ss *streams) noteMessage(f *facts) {
	m := f.Message
	old := ss.byNode.Get(m.Node)
	switch {
	case old == nil || old.id != m.Stream || old.ended:
		return // The last words of a stream may come after the tester has dropped it.
	case m.Type == spec.Closed:
		ss.end(m.Node)
		return
	}
	d := &delivery{old: old, new: ss.write(m.Node), resyncs: !old.begun && old.settled && !ss.touched.Has(m.Node)}
	if old.begun && m.Type != spec.Complete {
		d.base = old.held
	} else {
		ss.touchAll(m.Node)
	}
	s := d.new
	s.held, s.begun, s.resultsIn, s.settled = d.base.Apply(m.Assignments), true, m.ResultsIn, false
	for _, a := range m.Assignments {
		if a.Volume != nil {
			s.removed = s.removed.WithIf(a.Removed, a.Volume.ID, struct{}{})
		}
		if a.Ref().Kind == spec.KindTask {
			ss.touchTask(m.Node, a.Task.ID)
		} else {
			ss.touchAll(m.Node)
		}
	}
	ss.touch(m.Node)
	f.delivery = d
}

func (ss *streams) noteCommit(f *facts) {
	for i := range f.Commit.Edits {
		switch e := &f.Commit.Edits[i]; e.Ref.Kind {
		case spec.KindTask:
			ss.noteTask(evidence.TaskChange{Old: e.Old.Task, New: e.New.Task})
		case spec.KindNode:
			change := evidence.NodeChange{Old: e.Old.Node, New: e.New.Node}
			if e.Deleted() || change.New.State == spec.NodeDown && evidence.ChangesFit(change) {
				ss.end(spec.NodeID(e.Ref.ID))
			}
		case spec.KindSecret, spec.KindConfig, spec.KindVolume:
			ss.noteShared(f, e)
		default:
		}
	}
}

func (ss *streams) noteTask(t evidence.TaskChange) {
	task := t.Latest()
	if !Assigned(task) {
		return
	}
	ss.touch(task.Node)
	arrives := t.Old == nil || !Assigned(t.Old)
	if arrives || t.New == nil || Ended(t.Old) != Ended(t.New) {
		if len(task.Spec.Secrets)+len(task.Spec.Configs)+len(task.Spec.Resources) > 0 {
			ss.touchAll(task.Node)
		}
	}
	if arrives {
		ss.entitle(task.Node, plans.TaskNeeds(task))
	}
	if arrives || t.New == nil || !store.SameTask(t.Old, t.New) {
		ss.touchTask(task.Node, task.ID)
	}
}

// noteShared is for an object that any node may hold.
func (ss *streams) noteShared(f *facts, e *store.Edit) {
	for node := range ss.byNode.All {
		ss.touchAll(node)
	}
	if e.Deleted() {
		ss.deleted = ss.deleted.Including(e.Ref)
	}
	switch {
	case e.New.Volume != nil:
		for _, p := range e.New.Volume.Publications {
			ss.entitle(p.Node, plans.VolumeNeeds(f.Store, e.New.Volume, p.Node))
		}
	case e.Old.Secret != nil && e.Deleted():
		ss.values = ss.values.Without(e.Old.Secret.ID)
	case e.New.Secret != nil && e == f.Commit.Subject && f.Commit.Cause.Secret != nil:
		ss.values = ss.values.With(e.New.Secret.ID, f.Commit.Cause.Secret.Data)
	}
}

// noteRestored entitles the nodes to what was assigned before the history began.
func (ss *streams) noteRestored(f *facts) {
	for node := range f.Nodes.All {
		ss.entitle(node, plans.DueTo(f.Store, node).Needs)
	}
}

func (ss *streams) entitle(node spec.NodeID, needs []plans.Need) {
	if len(needs) == 0 {
		return
	}
	entitled := ss.entitled.Get(node)
	for _, n := range needs {
		entitled = entitled.Including(n.Ref)
	}
	ss.entitled = ss.entitled.With(node, entitled)
}

// forgetDeleted keeps an endless run from growing. No test of a usual size gets
// that far, so in those a node is entitled even to what is long gone.
func (ss *streams) forgetDeleted() {
	const plenty = 1000
	for ref := range ss.deleted.All {
		for node, entitled := range ss.entitled.All {
			if entitled.Len() > plenty {
				ss.entitled = ss.entitled.With(node, entitled.Without(ref))
			}
		}
	}
	ss.deleted = tree.ByRef[struct{}]{}
}

// askedSince is a time before which the system cannot have asked a driver for
// a secret that the node now needs.
func (ss *streams) askedSince(s *stream, ref spec.Ref) evidence.Tick {
	if since, ok := s.neededSince.Lookup(ref); ok {
		return since
	}
	return max(s.opened, ss.settled)
}

func (ss *streams) noteSettled(f *facts) {
	for _, node := range f.silentStreams() {
		ss.end(node)
	}
	for node := range ss.touched.All {
		if s := ss.byNode.Get(node); s.ended && s.settled {
			ss.write(node).settled = false
		}
	}
	for _, h := range f.holdings {
		s := ss.write(h.node)
		s.settled = true
		if ss.touchedAll.Has(h.node) {
			s.neededSince = tree.ByRef[evidence.Tick]{}
		}
		for _, n := range h.needs {
			if plans.DriverOf(f.Store, n.Ref) != "" {
				s.neededSince = s.neededSince.With(n.Ref, ss.askedSince(h.stream, n.Ref))
			}
		}
	}
	ss.opened, ss.touched, ss.settled = tree.Set[spec.NodeID]{}, tree.Set[spec.NodeID]{}, f.Tick
	ss.touchedTasks, ss.touchedAll = nil, tree.Set[spec.NodeID]{}
	if !f.RetryPending {
		ss.forgetDeleted()
		ss.letGo = tree.Map[spec.NodeID, tree.Set[spec.VolumeID]]{}
	}
}

// silentStreams lists the nodes whose stream is open, and has had no message.
func (f facts) silentStreams() (nodes []spec.NodeID) {
	for node := range f.streams.opened.All {
		if s := f.streams.byNode.Get(node); !s.ended && !s.begun {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
