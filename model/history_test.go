package model_test

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// history writes events by hand: it plays both the tester and the system, and
// does only what a test tells it to. An object's ID is its name.
type history struct {
	hello  spec.Hello
	events []spec.Event

	// faulty chooses the side of each [pick]; fork is where the first stands.
	faulty bool
	fork   int
	// echoes are further rules that the fault cannot help breaking, and exempt
	// says that the near miss lies outside its rule.
	echoes []spec.RuleID
	exempt bool
	// denied are the abilities that were taken away, for good.
	denied []spec.Ability

	store    map[spec.Ref]spec.Object
	revision spec.Revision
	now      time.Duration
	lastCall spec.RequestID
	// merged collects changes while [history.together] runs.
	merged *[]spec.Change

	streams map[spec.NodeID]*spec.Message
	answer  spec.DriverAnswer
}

// complete describes a system that declares every area, and the common abilities.
func complete() spec.Hello {
	return spec.Hello{
		Protocol: spec.ProtocolVersion,
		Areas:    spec.Areas(),
		Abilities: []spec.Ability{
			spec.Log, spec.Clock, spec.Concurrent, spec.Stepping, spec.LeaderChange, spec.CommitFailure,
			spec.SecretDrivers, spec.Volumes,
		},
	}
}

func newHistory(hello spec.Hello) *history {
	h := &history{hello: hello}
	h.add(spec.Event{Hello: &h.hello})
	h.reset()
	return h
}

// reset starts a cluster whose pool has two subnets, and whose slots keep two
// tasks.
func (h *history) reset() {
	h.store, h.streams, h.revision, h.now = map[spec.Ref]spec.Object{}, map[spec.NodeID]*spec.Message{}, 0, 0
	h.accept(spec.Request{Op: spec.OpReset, Cluster: &spec.ClusterConfig{
		Pool: netip.MustParsePrefix("10.0.0.0/23"), SubnetBits: 24, HistoryLimit: 2,
	}})
}

func (h *history) add(e spec.Event) { h.events = append(h.events, e) }

// lacks takes areas out of the system's account of itself.
func (h *history) lacks(areas ...spec.Area) {
	h.hello.Areas = slices.DeleteFunc(slices.Clone(h.hello.Areas), func(a spec.Area) bool { return slices.Contains(areas, a) })
}

// cannot takes an ability away. Without a log, commits are left out and a
// snapshot comes before each barrier.
func (h *history) cannot(ability spec.Ability) {
	h.denied = append(h.denied, ability)
	h.hello.Abilities = slices.DeleteFunc(slices.Clone(h.hello.Abilities), func(a spec.Ability) bool { return a == ability })
}

// can adds abilities that most histories do without.
func (h *history) can(abilities ...spec.Ability) {
	for _, a := range abilities {
		if !slices.Contains(h.denied, a) {
			h.hello.Abilities = append(slices.Clip(h.hello.Abilities), a)
		}
	}
}

// errs marks where a faulty history parts from its near miss, and says which
// of the two is being written.
func (h *history) errs() bool {
	if h.fork == 0 {
		h.fork = len(h.events)
	}
	return h.faulty
}

// pick is the first value in the faulty history, and the second in its near miss.
func pick[T any](h *history, wrong, right T) T {
	if h.errs() {
		return wrong
	}
	return right
}

// excused is true in the near miss, where it leads to a case that the rule
// leaves alone.
func (h *history) excused() bool {
	h.exempt = true
	return !h.errs()
}

// pickExcused is [pick] for such a near miss.
func pickExcused[T any](h *history, wrong, right T) T {
	h.excused()
	return pick(h, wrong, right)
}

func (h *history) alsoBreaks(rules ...spec.RuleID) { h.echoes = rules }

// Calls.

func (h *history) call(req spec.Request) *spec.Request {
	h.lastCall++
	req.ID = h.lastCall
	h.add(spec.Event{Call: &req})
	return &req
}

func (h *history) reply(req *spec.Request, code spec.Code, objects ...spec.Object) *spec.Reply {
	reply := spec.Reply{ID: req.ID, Code: code, Time: h.now, Objects: objects}
	if h.hello.Can(spec.Log) {
		reply.Revision = h.revision
	}
	h.add(spec.Event{Reply: &reply})
	return &reply
}

func (h *history) refuse(req spec.Request, code spec.Code) { h.reply(h.call(req), code) }

func (h *history) accept(req spec.Request) { h.finish(h.call(req)) }

// finish carries out a call that is in flight, and answers it.
func (h *history) finish(req *spec.Request) { h.reply(req, spec.Accepted, h.carryOut(req)...) }

// carryOut does what a control call asks for, however invalid, and returns
// what its reply should hold.
func (h *history) carryOut(req *spec.Request) []spec.Object {
	old := h.store[spec.Ref{Kind: req.Kind, ID: req.Object}]
	switch req.Op {
	case spec.OpCreate, spec.OpUpdate:
		return []spec.Object{h.write(req.ID, h.effect(req))}
	case spec.OpRemove:
		h.commit(req.ID, spec.Change{Object: old, Deleted: true})
	case spec.OpGet:
		return []spec.Object{old}
	case spec.OpList:
		return h.objects(req.Kind)
	default:
	}
	return nil
}

// effect is the object that a create or update should store.
func (h *history) effect(req *spec.Request) (o spec.Object) {
	old := h.store[spec.Ref{Kind: req.Kind, ID: req.Object}]
	switch {
	case req.Op == spec.OpUpdate && old.Service != nil:
		s := *old.Service
		s.Spec, s.Previous, s.Update = *req.Service, &old.Service.Spec, spec.NoUpdate
		if req.Rollback && old.Service.Previous != nil {
			s.Spec, s.Update = *old.Service.Previous, spec.RollbackStarted
		}
		if s.Spec.Mode.IsJob() {
			s.Iteration++
		}
		o.Service = &s
	case req.Op == spec.OpUpdate && old.Volume != nil:
		o.Volume = new(*old.Volume)
		o.Volume.Spec = *req.Volume
	case req.NodeSpec != nil:
		n := *old.Node
		n.Spec, o.Node = *req.NodeSpec, &n
	case req.Service != nil:
		o.Service = &spec.Service{ID: spec.ServiceID(idFor(req.Service.Name)), Spec: *req.Service}
	case req.Network != nil:
		o.Network = &spec.Network{ID: spec.NetworkID(idFor(req.Network.Name)), Spec: *req.Network}
	case req.Secret != nil:
		o.Secret = &spec.Secret{ID: spec.SecretID(idFor(req.Secret.Name)), Spec: *req.Secret}
	case req.Config != nil:
		o.Config = &spec.Config{ID: spec.ConfigID(idFor(req.Config.Name)), Spec: *req.Config}
	case req.Volume != nil:
		o.Volume = &spec.Volume{ID: spec.VolumeID(idFor(req.Volume.Name)), Spec: *req.Volume}
	}
	return o
}

func idFor(name string) string {
	if name == "" {
		return "nameless"
	}
	return name
}

// Commits.

// write commits an object that nobody else holds yet, and gives it its version.
func (h *history) write(cause spec.RequestID, o spec.Object) spec.Object {
	version := spec.Version(h.revision + 1)
	switch {
	case o.Service != nil:
		o.Service.Version = version
	case o.Network != nil:
		o.Network.Version = version
	case o.Task != nil:
		o.Task.Version = version
	case o.Node != nil:
		o.Node.Version = version
	case o.Secret != nil:
		o.Secret.Version = version
	case o.Config != nil:
		o.Config.Version = version
	case o.Volume != nil:
		o.Volume.Version = version
	}
	h.commit(cause, spec.Change{Object: o})
	return o
}

func (h *history) commit(cause spec.RequestID, changes ...spec.Change) {
	for _, change := range changes {
		if h.store[change.Ref()] = change.Object; change.Deleted {
			delete(h.store, change.Ref())
		}
	}
	if h.merged != nil {
		*h.merged = append(*h.merged, changes...)
		return
	}
	h.revision++
	if h.hello.Can(spec.Log) {
		h.add(spec.Event{Commit: &spec.Commit{Revision: h.revision, Time: h.now, Cause: cause, Changes: changes}})
	}
}

// together merges the background commits that work makes into one.
func (h *history) together(work func()) {
	var changes []spec.Change
	h.merged = &changes
	work()
	h.merged = nil
	h.commit(0, changes...)
}

// failNext arms a commit failure, and failed spends it.
func (h *history) failNext() { h.accept(spec.Request{Op: spec.OpFail, Count: 1}) }

func (h *history) failed(cause spec.RequestID) {
	if h.hello.Can(spec.Log) {
		h.add(spec.Event{Commit: &spec.Commit{Time: h.now, Cause: cause, Failed: true}})
	}
}

// objects lists the store's objects of a kind, or all of them.
func (h *history) objects(kind spec.Kind) []spec.Object {
	all := slices.SortedFunc(maps.Values(h.store), func(a, b spec.Object) int {
		return strings.Compare(string(a.Ref().Kind)+string(a.Ref().ID), string(b.Ref().Kind)+string(b.Ref().ID))
	})
	return slices.DeleteFunc(all, func(o spec.Object) bool { return kind != "" && o.Ref().Kind != kind })
}

// Time and barriers.

func (h *history) wait(d time.Duration) {
	req := h.call(spec.Request{Op: spec.OpAdvance, Duration: d})
	h.now += d
	h.reply(req, spec.Accepted)
}

func (h *history) barrier(b spec.Barrier) {
	if !h.hello.Can(spec.Log) {
		h.add(spec.Event{Snapshot: &spec.Snapshot{Objects: h.objects("")}})
	}
	h.add(spec.Event{Barrier: b})
}

func (h *history) settle()   { h.barrier(spec.Settled) }
func (h *history) converge() { h.barrier(spec.Converged) }

// glance settles a system without a log, which is seen only at barriers.
func (h *history) glance() {
	if !h.hello.Can(spec.Log) && h.merged == nil {
		h.settle()
	}
}

func (h *history) changeLeader() {
	h.accept(spec.Request{Op: spec.OpStop})
	h.accept(spec.Request{Op: spec.OpStart})
}
