package model

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// View is what a client can know of a cluster from calls and replies alone. It
// knows which objects exist, and their specs. It knows only a lower bound on
// each version, and nothing certain of endpoints, tasks or nodes, since
// background work changes those unseen.
type View struct {
	hello *spec.Hello
	// cluster has each object's specs, under the lowest version it may have.
	cluster store.Store
	known   tree.ByRef[knownObject]
	// adopted are the IDs that lost creates turned out to have been given.
	adopted []spec.Ref
	hash    uint64
}

// knownObject is what a View knows of an object besides its specs.
type knownObject struct {
	// shown is the object as a reply showed it, unless it must have changed.
	shown spec.Object
	// What earlier specs may have left behind: a service's ports in its
	// endpoint, an updater that rolls it back, tasks on a network.
	ports     []spec.Port
	rollsBack bool
	joined    bool
}

// Call is a control call, as [View.After] takes it.
type Call struct {
	Request *spec.Request
	// Reply is nil if it was lost. The call is then taken to be accepted.
	Reply *spec.Reply
	// Start and End place the call in real time, on any one scale.
	Start, End uint64
	// IDs are those that a lost create may have been given.
	IDs []spec.ID
}

// NewView is the view of a fresh cluster.
func NewView(hello spec.Hello) View { return View{hello: &hello} }

// Sees reports whether a view can judge calls on a kind.
func (View) Sees(kind spec.Kind) bool { return ownedByAPI(kind) }

// Cluster holds the objects that exist, with their specs and the lowest
// version that each may have.
func (v View) Cluster() Cluster { return Cluster{&v.cluster} }

// After returns every view that may hold once a call has taken effect. If there
// is none, it says why.
func (v View) After(call Call) (views []View, objection string) {
	v.cluster.Revision = spec.Revision(call.End)
	views, objection = v.step(call)
	if op := call.Request.Op; op == spec.OpGet || op == spec.OpList {
		return views, objection
	}
	// A rollback can always be put off until a call depends on it, unless that
	// call is a lost update, whose result depends on it unseen.
	if len(views) == 0 || call.Reply == nil {
		for _, other := range v.unseenRollbacks(call.Request) {
			more, _ := other.step(call)
			views = append(views, more...)
		}
	}
	if len(views) > 0 {
		return views, ""
	}
	return nil, objection
}

func (v View) step(call Call) ([]View, string) {
	req, reply := call.Request, call.Reply
	if req.Op == spec.OpUpdate {
		v.learnVersion(req, reply)
	}
	var objection string
	switch {
	case reply == nil:
		return v.lost(call)
	case reply.Code != spec.Accepted:
		objection = v.refused(req, reply.Code)
	case req.Op == spec.OpGet || req.Op == spec.OpList:
		objection = v.read(req, reply.Objects)
	default:
		objection = objectionTo(v.hello, &v.cluster, req, reply, spec.Revision(call.Start))
		if objection != "" {
			break
		}
		if req.Op == spec.OpRemove {
			return v.removed(req), ""
		}
		v.store(reply.Objects[0], reply.Objects[0])
	}
	if objection != "" {
		return nil, objection
	}
	return []View{v}, ""
}

// learnVersion raises a lower bound as far as an update's outcome requires: to
// the version quoted if that was accepted, and past it if it was refused.
func (v *View) learnVersion(req *spec.Request, reply *spec.Reply) {
	old, exists := v.cluster.Get(SubjectOf(req))
	switch code := OrEmpty(reply).Code; {
	case !exists:
	case code == spec.Accepted && req.Version > old.Version():
		v.store(restamped(old, req.Object, req.Version), spec.Object{})
	case code == spec.OutOfSequence && req.Version == old.Version():
		v.store(restamped(old, req.Object, req.Version+1), spec.Object{})
	}
}

func (v *View) read(req *spec.Request, objects []spec.Object) string {
	objection := misread(&v.cluster, req, objects, func(stored, read spec.Object) string {
		known := v.known.Get(read.Ref())
		switch {
		case read.Version() < stored.Version():
		case read.Version() == known.shown.Version():
			if store.SameObject(known.shown, read) {
				return ""
			}
		case keepsSpec(stored, read), known.rollsBack && restored(stored.Service, read.Service):
			return ""
		}
		return mismatch(&v.cluster, stored, read)
	})
	for _, o := range objects {
		if objection == "" && v.known.Get(o.Ref()).shown.Version() != o.Version() {
			v.store(o, o)
		}
	}
	return objection
}

func (v View) lost(call Call) ([]View, string) {
	req := call.Request
	if reason := binding(&v.cluster, v.hello, req, spec.Revision(call.Start)); reason != "" {
		return nil, reason
	}
	old, _ := v.cluster.Get(SubjectOf(req))
	switch req.Op {
	case spec.OpRemove:
		return v.removed(req), ""
	case spec.OpUpdate:
		v.store(restamped(written(req, old), req.Object, req.Version+1), spec.Object{})
	default:
		return v.lostCreate(call), ""
	}
	return []View{v}, ""
}

// removed lists the views after a removal. Without force a volume may only be
// marked, for its controller to delete.
func (v View) removed(req *spec.Request) []View {
	gone := v
	gone.forget(SubjectOf(req))
	old, _ := v.cluster.Get(SubjectOf(req))
	if old.Volume == nil || req.Force {
		return []View{gone}
	}
	v.store(old, spec.Object{})
	return []View{gone, v}
}

func (v View) lostCreate(call Call) (views []View) {
	for _, id := range call.IDs {
		ref := spec.Ref{Kind: call.Request.Kind, ID: id}
		if i, taken := slices.BinarySearchFunc(v.adopted, ref, tree.CompareRefs); !taken {
			next := v
			next.adopted = slices.Insert(slices.Clip(v.adopted), i, ref)
			next.store(restamped(Requested(call.Request), id, 1), spec.Object{})
			views = append(views, next)
		}
	}
	// It may also have an ID that no client ever learns.
	v.store(restamped(Requested(call.Request), spec.ID(fmt.Sprint("\x00", call.Request.ID)), 1), spec.Object{})
	return append(views, v)
}

// store records an object's specs and version, and how it was shown, if it was.
func (v *View) store(o, shown spec.Object) {
	ref := o.Ref()
	e := v.cluster.Edit(spec.Change{Object: restamped(o, ref.ID, o.Version())})
	v.write(e)
	known := v.known.Get(ref)
	known.shown = shown
	if o.Service != nil {
		v.noteTraces(&known, &o.Service.Spec)
	}
	v.known = v.known.With(ref, known)
}

func (v *View) forget(ref spec.Ref) {
	old, _ := v.cluster.Get(ref)
	v.write(store.Edit{Ref: ref, Old: old})
	v.known = v.known.Without(ref)
}

func (v *View) write(e store.Edit) {
	v.hash ^= fingerprint(e.Old) ^ fingerprint(e.New)
	v.cluster.Write(e)
}

func fingerprint(o spec.Object) uint64 {
	if o == (spec.Object{}) {
		return 0
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(o.Ref().ID))
	return h.Sum64() * (2*uint64(o.Version()) + 1)
}

// Hash is the same for views that are equal.
func (v View) Hash() uint64 { return v.hash }

// Equal reports whether two views of one history allow the same calls.
func (v View) Equal(o View) bool {
	if v.hash != o.hash || v.known.Len() != o.known.Len() || !slices.Equal(v.adopted, o.adopted) {
		return false
	}
	for key, a := range v.known.All {
		b, ok := o.known.Lookup(key)
		x, _ := v.cluster.Get(key)
		y, _ := o.cluster.Get(key)
		if !ok || a.shown.Version() != b.shown.Version() || a.rollsBack != b.rollsBack || a.joined != b.joined ||
			!slices.Equal(a.ports, b.ports) || x.Version() != y.Version() || x != y && !keepsSpec(x, y) {
			return false
		}
	}
	for number, users := range v.cluster.Ports.All {
		if !lists.SameMultiset(users, o.cluster.Ports.Get(number)) {
			return false
		}
	}
	return true
}

// restamped is an object's specs alone, under an ID and a version.
func restamped(o spec.Object, id spec.ID, version spec.Version) spec.Object {
	switch {
	case o.Service != nil:
		o.Service = &spec.Service{ID: spec.ServiceID(id), Version: version, Spec: o.Service.Spec, Previous: o.Service.Previous}
	case o.Network != nil:
		o.Network = &spec.Network{ID: spec.NetworkID(id), Version: version, Spec: o.Network.Spec}
	case o.Secret != nil:
		o.Secret = &spec.Secret{ID: spec.SecretID(id), Version: version, Spec: o.Secret.Spec}
	case o.Config != nil:
		o.Config = &spec.Config{ID: spec.ConfigID(id), Version: version, Spec: o.Config.Spec}
	case o.Volume != nil:
		o.Volume = &spec.Volume{ID: spec.VolumeID(id), Version: version, Spec: o.Volume.Spec}
	}
	return o
}
