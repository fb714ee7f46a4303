// Package refusals lists the reasons to turn a control call down.
package refusals

import (
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Refusal is one reason to turn a control call down.
type Refusal struct {
	Rule spec.RuleID
	// Code is the code that goes with the reason, or empty if any will do.
	Code spec.Code
	// Optional reasons permit a refusal. The others demand one, at the level
	// of their rule.
	Optional bool
	// Background reasons rest on something that no control call writes: an
	// endpoint, a task, a version, or a node's state.
	Background bool
	Reason     string
	// Kind says which of the fields below are set. Subject is the text at fault,
	// and With the other object that is involved.
	Kind    Kind
	Subject string
	With    spec.Ref
	Port    spec.Port
}

// Permits reports whether a refusal with this code may rest on the reason.
func (r Refusal) Permits(code spec.Code) bool { return r.Code == "" || r.Code == code }

// Of lists every reason to refuse a control call. One with none must be accepted.
func Of(hello *spec.Hello, c *store.Store, req *spec.Request) []Refusal {
	r := refuser{hello: hello, Store: c}
	ref := spec.Ref{Kind: req.Kind, ID: req.Object}
	old, exists := c.Get(ref)
	r.supported(req)
	switch req.Op {
	case spec.OpCreate:
		r.create(req)
		return r.found
	case spec.OpUpdate:
		r.update(req, old)
	case spec.OpRemove:
		if exists {
			r.remove(old, req.Force)
			r.isNoManager(old.Node)
		} else {
			// A spec can name what is gone, and then both refusals apply.
			r.qualify(func() { r.stillNamed(ref) }, optional)
		}
	case spec.OpGet:
	default:
		return nil
	}
	if ref.ID == "" {
		r.may(spec.RuleAPIValidate, spec.InvalidArgument, "it names no %s", ref.Kind)
	}
	if !exists {
		r.must(spec.RuleAPINotFound, spec.NotFound, "there is no %s %s", ref.Kind, ref.ID)
	}
	return r.found
}

// refuser collects reasons.
type refuser struct {
	*store.Store
	hello *spec.Hello
	found []Refusal
}

const anyCode spec.Code = ""

// must adds a reason, and returns it to be qualified.
func (r *refuser) must(rule spec.RuleID, code spec.Code, format string, args ...any) *Refusal {
	r.found = append(r.found, Refusal{Rule: rule, Code: code, Reason: fmt.Sprintf(format, args...)})
	return &r.found[len(r.found)-1]
}

func (r *refuser) may(rule spec.RuleID, code spec.Code, format string, args ...any) *Refusal {
	reason := r.must(rule, code, format, args...)
	reason.Optional = true
	return reason
}

// qualify amends the reasons that collect adds.
func (r *refuser) qualify(collect func(), amend func(*Refusal)) {
	from := len(r.found)
	collect()
	for i := from; i < len(r.found); i++ {
		amend(&r.found[i])
	}
}

func optional(r *Refusal) { r.Optional = true }

func (r *refuser) create(req *spec.Request) {
	asked := Requested(req)
	switch {
	case asked.Service != nil:
		r.validService(req.Service)
		r.serviceFits(req.Service, nil)
	case asked.Network != nil:
		r.validNetwork(req.Network)
		r.networkFits(req.Network)
	case asked.Secret != nil:
		r.validFileName(req.Secret.Name)
		if req.Secret.Driver == "" {
			r.validPayload(req.Secret.Data, spec.SecretSizeLimit)
		}
	case asked.Config != nil:
		r.validFileName(req.Config.Name)
		r.validPayload(req.Config.Data, spec.ConfigSizeLimit)
	case asked.Volume != nil:
		r.validVolume(req.Volume)
	default:
		r.invalid("it has no %s spec", req.Kind)
	}
	if other, taken := r.Named(req.Kind, asked.Name()); taken {
		r.must(spec.RuleAPINames, spec.AlreadyExists, "%s exists", r.Describe(other)).is(NameTaken).with(other)
	}
}

func (r *refuser) update(req *spec.Request, old spec.Object) {
	switch {
	case req.Version == 0:
		r.invalid("it quotes no version")
	case old != spec.Object{} && req.Version != old.Version():
		r.must(spec.RuleAPIVersion, spec.OutOfSequence,
			"it quotes version %d, not %d", req.Version, old.Version()).is(Stale).Background = true
	}
	switch {
	case req.Kind == spec.KindNode && req.NodeSpec != nil:
		r.keepsAManager(old.Node, req.NodeSpec)
	case req.Kind == spec.KindVolume && req.Volume != nil:
		r.volumeUnchanged(*req.Volume, old.Volume)
	case req.Kind != spec.KindService || req.Service == nil:
		r.invalid("it has no %s spec", req.Kind)
	case req.Rollback:
		// The spec that is sent is never stored, so only its form counts.
		r.validService(req.Service)
		r.qualify(func() { r.serviceFits(req.Service, old.Service) }, optional)
		if old.Service != nil {
			r.rollback(old.Service)
		}
	default:
		r.validService(req.Service)
		r.serviceFits(req.Service, old.Service)
	}
}

func (r *refuser) rollback(s *spec.Service) {
	if s.Previous == nil {
		r.must(spec.RuleAPIUpdateEffect, spec.FailedPrecondition, "%s has no previous spec", s.Spec.Name).is(NoPrevious)
		return
	}
	r.qualify(func() { r.serviceFits(s.Previous, s) }, func(reason *Refusal) {
		reason.Reason = "in the spec that it restores, " + reason.Reason
		if reason.Rule != spec.RuleAPIIngress {
			reason.Rule, reason.Code = spec.RuleAPIRollbackChecked, anyCode
		}
	})
}

// serviceFits checks a spec against the cluster, and against the service that
// it updates, if any.
func (r *refuser) serviceFits(s *spec.ServiceSpec, old *spec.Service) {
	r.servable(s)
	r.referencesExist(&s.Task)
	for _, ref := range s.Task.Networks {
		if n := r.Network(ref.Network); n != nil && store.IsIngress(&n.Spec) {
			r.invalid("it joins the ingress network").is(JoinsIngress).with(NetworkRef(n.ID))
		}
	}
	if NeedsIngress(s) && r.Ingress == "" && r.hello.Covers(spec.AreaAddr) {
		r.must(spec.RuleAPIIngress, spec.FailedPrecondition, "it has an ingress port, and there is no ingress network").is(NoIngress)
	}
	if old == nil {
		r.portsFree(s, "")
		return
	}
	r.unchangeable(s, &old.Spec)
	if s.Endpoint.Equal(old.Spec.Endpoint) {
		r.qualify(func() { r.portsFree(s, old.ID) }, optional)
	} else {
		r.portsFree(s, old.ID)
	}
}

func (r *refuser) unchangeable(s, old *spec.ServiceSpec) {
	same := func(a, b []spec.NetworkRef) bool { return slices.EqualFunc(a, b, spec.NetworkRef.Equal) }
	if s.Name != old.Name {
		r.must(spec.RuleAPIImmutable, spec.Unimplemented, "it renames %s", old.Name).is(Renamed)
	}
	if s.Mode != old.Mode {
		r.must(spec.RuleAPIImmutable, spec.Unimplemented, "it changes the mode of %s", old.Name).is(ModeChanged)
	}
	if !same(s.LegacyNetworks, old.LegacyNetworks) && same(s.Task.Networks, old.Task.Networks) {
		r.must(spec.RuleAPIImmutable, spec.Unimplemented, "it changes only the legacy networks of %s", old.Name)
	}
}

func (r *refuser) volumeUnchanged(asked spec.VolumeSpec, old *spec.Volume) {
	if old == nil {
		return
	}
	asked.Availability = old.Spec.Availability
	if !asked.Equal(&old.Spec) {
		r.invalid("it changes more of %s than its availability", old.Spec.Name)
	}
}

func (r *refuser) portsFree(s *spec.ServiceSpec, self spec.ServiceID) {
	for _, p := range PortsOf(s) {
		for _, user := range r.Ports.Get(NumberOf(p)) {
			if Clash(p, self, user) {
				other := ServiceRef(user.Service)
				reason := r.must(spec.RuleAPIPortConflict, spec.InvalidArgument, "%s has port %s", r.Describe(other), NumberOf(p))
				reason.Kind, reason.With, reason.Port, reason.Background = PortTaken, other, p, user.Holds
			}
		}
	}
}

func (r *refuser) referencesExist(t *spec.TaskSpec) {
	check := func(ref spec.Ref, name, file string) {
		switch {
		case !r.Exists(ref):
			r.invalid("there is no %s %s", ref.Kind, name).is(Missing).with(ref).of(name)
		case r.Name(ref) != name || file == "":
			r.may(spec.RuleAPIValidate, spec.InvalidArgument, "its reference to %s is malformed", r.Describe(ref)).
				is(Missing).with(ref).of(name)
		}
	}
	for _, ref := range t.Secrets {
		check(SecretRef(ref.Secret), ref.Name, ref.File)
	}
	for _, ref := range t.Configs {
		check(ConfigRef(ref.Config), ref.Name, ref.File)
	}
}

func (r *refuser) servable(s *spec.ServiceSpec) {
	never := func(format string, args ...any) { r.must(spec.RuleAPIUnservable, anyCode, format, args...) }
	for _, p := range PortsOf(s) {
		if !ValidPort(p) {
			never("%d:%d/%s is no port", p.Published, p.Target, p.Protocol)
		}
	}
	for _, ref := range NetworksOf(s) {
		if r.Network(ref.Network) == nil {
			never("there is no network %s", ref.Network)
		}
	}
	for _, ref := range s.LegacyNetworks {
		if r.Network(ref.Network) == nil && len(s.Task.Networks) > 0 {
			r.may(spec.RuleAPIUnservable, anyCode, "there is no network %s", ref.Network)
		}
	}
	for _, ref := range s.Task.Resources {
		if !r.Exists(ref) {
			never("there is no %s %s", ref.Kind, ref.ID)
		}
	}
	if flaw := updateConfigFlaw(s.Rollback); flaw != "" {
		never("its rollback %s", flaw)
	}
}

func (r *refuser) networkFits(n *spec.NetworkSpec) {
	switch {
	case r.Ingress == "":
	case n.Ingress:
		r.must(spec.RuleAPIIngress, spec.AlreadyExists, "there is an ingress network").is(SecondIngress).with(NetworkRef(r.Ingress))
	case store.IsIngress(n):
		r.must(spec.RuleAPIUnservable, anyCode, "its name and label make it a second ingress network")
	}
	if len(n.Subnets) == 0 {
		return
	}
	if cause := SubnetBlocker(r.Store, "", n); cause != "" {
		r.may(spec.RuleAddrSubnets, anyCode, "%s", cause).Background = true
	}
}

func (r *refuser) remove(o spec.Object, force bool) {
	switch {
	case o.Network != nil:
		r.networkUnused(o.Network)
	case o.Secret != nil, o.Config != nil:
		r.fileUnused(o.Ref())
	case o.Node != nil && !force && o.Node.State != spec.NodeDown:
		reason := r.must(spec.RuleAPIInUse, spec.FailedPrecondition, "node %s is %s", o.Node.ID, o.Node.State).is(NodeIsUp)
		reason.Optional, reason.Background = o.Node.State != spec.NodeReady, true
	case o.Volume != nil && !force:
		r.volumeUnused(o.Volume)
	}
}

func (r *refuser) volumeUnused(v *spec.Volume) {
	switch {
	case !r.hello.Covers(spec.AreaMounts):
		r.may(spec.RuleAPIInUse, anyCode, "it is not forced")
	case len(v.Publications) > 0:
		r.must(spec.RuleAPIInUse, spec.FailedPrecondition, "it is published").is(StillPublished).Background = true
	case len(r.TasksUsing(v.ID)) > 0:
		r.may(spec.RuleAPIInUse, spec.FailedPrecondition, "a task uses it").is(StillPublished).Background = true
	case v.Spec.Availability != spec.Drain:
		// Docker's docs ask for that, and SwarmKit does not.
		r.may(spec.RuleAPIInUse, spec.FailedPrecondition, "it is not drained")
	}
}

func (r *refuser) stillNamed(ref spec.Ref) {
	switch ref.Kind {
	case spec.KindNetwork:
		r.networkUnused(&spec.Network{ID: spec.NetworkID(ref.ID)})
	case spec.KindSecret, spec.KindConfig:
		r.fileUnused(ref)
	default:
	}
}

func (r *refuser) networkUnused(n *spec.Network) {
	for s := range r.Services.Values {
		switch {
		case Names(NetworksOf(&s.Spec), n.ID):
			r.must(spec.RuleAPIInUse, spec.FailedPrecondition, "service %s is on it", s.Spec.Name).is(UsedBy).with(ServiceRef(s.ID))
		case store.IsIngress(&n.Spec) && NeedsIngress(&s.Spec):
			r.must(spec.RuleAPIIngress, spec.FailedPrecondition, "service %s has an ingress port", s.Spec.Name).
				is(NeededByService).with(ServiceRef(s.ID))
		case Names(s.Spec.LegacyNetworks, n.ID):
			r.may(spec.RuleAPIInUse, spec.FailedPrecondition, "service %s lists it", s.Spec.Name)
		}
	}
	active := func(t *spec.Task) bool { return Live(t) && !Ended(t) }
	if t := r.Tasks.First(func(t *spec.Task) bool { return active(t) && Names(t.Spec.Networks, n.ID) }); t != nil {
		r.must(spec.RuleAPIInUse, spec.FailedPrecondition, "task %s is on it", r.TaskName(t)).
			is(UsedBy).with(TaskRef(t.ID)).Background = true
	} else if t := r.Tasks.First(func(t *spec.Task) bool { return active(t) && Attached(t, n.ID) }); t != nil {
		r.may(spec.RuleAPIInUse, spec.FailedPrecondition, "task %s has an address on it", r.TaskName(t)).
			is(UsedBy).with(TaskRef(t.ID)).Background = true
	}
}

func (r *refuser) fileUnused(ref spec.Ref) {
	for s := range r.Services.Values {
		if slices.Contains(ContainerRefs(&s.Spec.Task), ref) {
			r.must(spec.RuleAPIInUse, spec.InvalidArgument, "service %s uses it", s.Spec.Name).is(UsedBy).with(ServiceRef(s.ID))
		} else if slices.Contains(s.Spec.Task.Resources, ref) {
			r.may(spec.RuleAPIInUse, anyCode, "service %s refers to it", s.Spec.Name)
		}
	}
	for v := range r.Volumes.Values {
		if slices.ContainsFunc(v.Spec.Secrets, func(s spec.VolumeSecret) bool { return SecretRef(s.Secret) == ref }) {
			r.may(spec.RuleAPIInUse, anyCode, "volume %s uses it", v.Spec.Name)
		}
	}
}
