package run

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// directory turns a scenario's names into IDs. It learns from replies, which
// come at once, and from the log, which has the last word. A name outlives its
// object, so that a step can ask for what was removed.
type directory struct {
	mu     sync.Mutex
	byName map[name]*entry
	byID   map[spec.Ref]*entry
	// present lists the names of each kind's objects, oldest first.
	present map[spec.Kind][]string
}

type name struct {
	kind spec.Kind
	text string
}

type entry struct {
	name
	id spec.ID
	// object is the last that was seen of it. It is empty before that, and once
	// it is removed.
	object  spec.Object
	removed bool
	// replaced is a version that an update has made stale.
	replaced spec.Version
}

func (e *entry) exists() bool { return e.object != spec.Object{} }

func newDirectory() *directory {
	return &directory{byName: map[name]*entry{}, byID: map[spec.Ref]*entry{}, present: map[spec.Kind][]string{}}
}

// lookup makes up an ID for a name that nothing has had.
func (d *directory) lookup(kind spec.Kind, text string) entry {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.byName[name{kind, text}]; e != nil {
		return *e
	}
	if kind == spec.KindNode && text != "" {
		return entry{id: spec.ID(text)}
	}
	return entry{id: spec.ID("no-such-" + text)}
}

func (d *directory) resolve(kind spec.Kind, text string) spec.ID { return d.lookup(kind, text).id }

func (d *directory) nodeID(text string) spec.NodeID {
	return spec.NodeID(d.resolve(spec.KindNode, text))
}

// joining is the ID under which a node joins: its name, or a fresh one if the
// node of that name was removed, since no ID is used twice.
func (d *directory) joining(text string) spec.NodeID {
	id := d.resolve(spec.KindNode, text)
	d.mu.Lock()
	defer d.mu.Unlock()
	key := name{spec.KindNode, text}
	if e := d.byName[key]; e == nil || e.removed {
		for d.byID[spec.Ref{Kind: spec.KindNode, ID: id}] != nil {
			id += "x"
		}
		e = &entry{name: key, id: id}
		d.byName[key], d.byID[spec.Ref{Kind: spec.KindNode, ID: id}] = e, e
	}
	return spec.NodeID(id)
}

// bind gives a name to a node that the cluster came with.
func (d *directory) bind(text string, ref spec.Ref) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := &entry{name: name{ref.Kind, text}, id: ref.ID}
	d.byName[e.name], d.byID[ref] = e, e
}

func (d *directory) learn(o spec.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ref := o.Ref()
	e := d.byID[ref]
	if e == nil {
		e = &entry{name: name{ref.Kind, cmp.Or(o.Name(), string(ref.ID))}, id: ref.ID}
		d.byID[ref] = e
	}
	if e.removed || o.Version() < e.object.Version() {
		return
	}
	if !e.exists() {
		d.present[e.kind] = append(d.present[e.kind], e.text)
	}
	e.object, d.byName[e.name] = o, e
}

func (d *directory) forget(ref spec.Ref) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.byID[ref]
	if e == nil {
		return
	}
	if i := slices.Index(d.present[e.kind], e.text); e.exists() {
		d.present[e.kind] = slices.Delete(d.present[e.kind], i, i+1)
	}
	e.object, e.removed = spec.Object{}, true
}

// answered learns from an accepted control call.
func (d *directory) answered(req *spec.Request, reply *spec.Reply) {
	ref := spec.Ref{Kind: req.Kind, ID: req.Object}
	switch {
	case req.Kind == spec.KindTask:
		return
	case req.Op == spec.OpRemove && req.Kind == spec.KindVolume && !req.Force:
		// The volume may only have been marked for removal.
	case req.Op == spec.OpRemove:
		d.forget(ref)
	case req.Op == spec.OpUpdate:
		d.mu.Lock()
		if e := d.byID[ref]; e != nil && e.exists() {
			e.replaced = req.Version
		}
		d.mu.Unlock()
	}
	for _, o := range reply.Objects {
		d.learn(o)
	}
}

// findTask is the newest task of web.2 or web.node1 or, if old, the newest
// before it, unended ones first. It is nil if there is none.
func (r *Run) findTask(text string, old bool) *spec.Task {
	service, place := scenario.SplitTask(text)
	slot, notSlot := strconv.ParseUint(place, 10, 64)
	node := r.names.nodeID(place)
	var tasks []*spec.Task
	for t := range r.judge.State.Cluster().TasksOf(spec.ServiceID(r.names.resolve(spec.KindService, service))) {
		if t.Slot == slot && (notSlot == nil || t.Node == node) {
			tasks = append(tasks, t)
		}
	}
	slices.Reverse(tasks)
	if old && len(tasks) > 0 {
		tasks = tasks[1:]
		if i := slices.IndexFunc(tasks, func(t *spec.Task) bool { return t.State <= spec.TaskRunning }); i >= 0 {
			return tasks[i]
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	return tasks[0]
}

// findContainer is the task of a plain container, or nil.
func (r *Run) findContainer(name string) *spec.Task {
	for t := range r.judge.State.Cluster().TasksOf("") {
		if t.Spec.Container == name {
			return t
		}
	}
	return nil
}
