package run

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// conflictRetries is how often a lone client tries again when background
	// work has raised the version that it read.
	conflictRetries = 3
	// mostReplicas keeps a target that states no limit from running out of memory.
	mostReplicas = 1_000_000
)

// act takes a step that makes calls, and does not wait for their effects.
func (r *Run) act(step scenario.Step) Outcome {
	req := spec.Request{Op: step.Verb.Op(), Kind: step.Verb.Kind()}
	switch req.Op {
	case spec.OpCreate:
		if refusal, refused := r.clientRefusal(step, spec.Object{}); refused {
			return refusal
		}
		r.describe(&req, step)
	case spec.OpUpdate:
		return r.update(req, step)
	case spec.OpRemove:
		req.Object = r.names.resolve(req.Kind, step.Name)
		req.Force = scenario.Force.In(step.Args)
		if req.Kind == spec.KindVolume {
			req.Force = bool(scenario.ForceVolume.Or(step.Args, true))
		}
	case spec.OpGet:
		req.Object = r.names.resolve(req.Kind, step.Name)
		if req.Kind == spec.KindTask {
			req.Object = spec.ID(r.taskNamed(step).ID)
		}
	case spec.OpList:
		req.Filter = step.Filter(r.idOrPrefix)
	case spec.OpJoin:
		return r.joinOrUpdate(step)
	default:
		return r.play(step)
	}
	return r.control(req, step.Args)
}

// clientRefusal is the outcome of a pasted command that Docker's client would not send.
func (r *Run) clientRefusal(step scenario.Step, old spec.Object) (_ Outcome, refused bool) {
	why := step.ClientRefusal(old, func(kind spec.Kind, name string) spec.Object { return r.names.lookup(kind, name).object })
	return Outcome{Code: spec.InvalidArgument, Error: "Docker's client: " + why, answered: true}, why != ""
}

// idOrPrefix is the ID that a name stands for. Text that names nothing stays as it is.
func (r *Run) idOrPrefix(kind spec.Kind, text string) spec.ID {
	if kind == spec.KindTask {
		r.catchUp()
		if task := r.findTask(text, false); task != nil {
			return spec.ID(task.ID)
		}
	}
	if known := r.names.lookup(kind, text); known.text != "" {
		return known.id
	}
	return spec.ID(text)
}

// describe fills in the spec of what a step creates.
func (r *Run) describe(req *spec.Request, step scenario.Step) {
	switch req.Kind {
	case spec.KindService:
		req.Service = step.Args.Service(r.newService(step.Name), r.names.resolve)
	case spec.KindNetwork:
		req.Network = step.Args.Network(step.Name)
	case spec.KindSecret:
		req.Secret = &spec.SecretSpec{Name: step.Name, Driver: string(scenario.Driver.Get(step.Args))}
		if req.Secret.Driver == "" {
			req.Secret.Data = r.payload(step)
		}
	case spec.KindConfig:
		req.Config = &spec.ConfigSpec{Name: step.Name, Data: r.payload(step)}
	case spec.KindVolume:
		req.Volume = step.Args.Volume(scenario.NewVolume(step.Name), r.names.resolve)
	}
}

// newService is the spec that flags start from, in an endpoint mode that the
// target has.
func (r *Run) newService(name string) spec.ServiceSpec {
	s := scenario.NewService(name)
	if !r.hello.Has(spec.FeatureVIPs) && r.hello.Has(spec.FeatureDNSRR) {
		s.Endpoint.Mode = spec.EndpointDNSRR
	}
	return s
}

// describeNode applies a join's flags to what the node would join with otherwise.
func describeNode(req *spec.Request, flags scenario.Args) {
	if wanted := flags.NodeSpec(*cmp.Or(req.NodeSpec, &spec.NodeSpec{})); req.NodeSpec != nil || !wanted.Equal(spec.NodeSpec{}) {
		req.NodeSpec = wanted
	}
	if req.Description != nil || scenario.NodeTopology.In(flags) {
		req.Description = flags.Description(*cmp.Or(req.Description, &spec.NodeDescription{}))
	}
}

// joinOrUpdate joins a node. Only a new node takes a spec as it joins, so one
// that was there gets its role, labels and availability from an update.
func (r *Run) joinOrUpdate(step scenario.Step) Outcome {
	before := r.names.lookup(spec.KindNode, step.Name).object.Node
	outcome := r.play(step)
	if before == nil || outcome.Code != spec.Accepted || step.Args.NodeSpec(before.Spec).Equal(before.Spec) {
		return outcome
	}
	return r.update(spec.Request{Op: spec.OpUpdate, Kind: spec.KindNode}, step)
}

// payload makes up a value that differs from those before it, if it is long
// enough to.
func (r *Run) payload(step scenario.Step) spec.Payload {
	size := int(scenario.Size.Or(step.Args, scenario.DefaultSize))
	pattern := fmt.Appendf(nil, "%d-value-", r.payloads.Add(1))
	return spec.Payload{Bytes: bytes.Repeat(pattern, size/len(pattern)+1)[:size]}
}

// update reads an object and writes it back changed, as Docker's client does.
func (r *Run) update(req spec.Request, step scenario.Step) Outcome {
	for attempt := 0; ; attempt++ {
		known := r.read(req.Kind, step.Name)
		if refusal, refused := r.clientRefusal(step, known.object); refused {
			return refusal
		}
		req.Object, req.Version = known.id, quotedVersion(known, scenario.Version.Get(step.Args))
		r.amend(&req, step, known.object)
		outcome := r.control(req, step.Args)
		if outcome.Code != spec.OutOfSequence || r.overlapping() || scenario.Version.In(step.Args) {
			return outcome
		}
		if attempt == conflictRetries {
			r.doubtRefusal(&req, outcome)
			return outcome
		}
	}
}

// amend fills in the spec of an update: the object's own, or a new one if the
// object is gone, with the step's flags applied.
func (r *Run) amend(req *spec.Request, step scenario.Step, old spec.Object) {
	switch req.Kind {
	case spec.KindNode:
		req.NodeSpec = step.Args.NodeSpec(cmp.Or(old.Node, &spec.Node{}).Spec)
	case spec.KindVolume:
		base := cmp.Or(old.Volume, &spec.Volume{Spec: scenario.NewVolume(step.Name)}).Spec
		req.Volume = step.Args.Volume(base, r.names.resolve)
	default:
		base := cmp.Or(old.Service, &spec.Service{Spec: r.newService(step.Name)}).Spec
		req.Service, req.Rollback = step.Args.Service(base, r.names.resolve), step.Verb == scenario.ServiceRollback
	}
}

func quotedVersion(known entry, which scenario.Text) spec.Version {
	current := max(1, known.object.Version())
	switch {
	case which == "":
		return current
	case which == scenario.NoVersion:
		return 0
	case which == scenario.StaleVersion && known.exists() && known.replaced != 0:
		return known.replaced
	case which == scenario.StaleVersion && current > 1:
		return current - 1
	}
	return current + 1000
}

// read is an object as it is now. It asks the system only if the log may be
// behind.
func (r *Run) read(kind spec.Kind, text string) entry {
	known := r.names.lookup(kind, text)
	if known.exists() && (r.overlapping() || r.stale) {
		req := spec.Request{Op: spec.OpGet, Kind: kind, Object: known.id}
		if reply := r.call(req); reply.Code == spec.Accepted {
			r.names.answered(&req, &reply)
			known.object = reply.Objects[0]
		}
	}
	return known
}

// control makes a call of the control API.
func (r *Run) control(req spec.Request, flags scenario.Args) Outcome {
	req = scenario.AsDeclared(r.hello, req)
	if why := r.unfit(&req); why != "" {
		return Outcome{Skipped: why}
	}
	if req.Service != nil {
		r.allowFor(req.Service)
	}
	if scenario.LoseReply.In(flags) {
		r.send(req, callOnly)
		r.outside.Lock()
		defer r.outside.Unlock()
		if !slices.Contains(r.doubts, req.Kind) {
			r.doubts = append(r.doubts, req.Kind)
		}
		return Outcome{Error: "the reply was lost"}
	}
	reply := r.call(req)
	if reply.Code == spec.Accepted {
		r.names.answered(&req, &reply)
	}
	r.excuse(&req, reply)
	return outcomeOf(reply)
}

// excuse looks at a refusal that neither a race nor an injected fault explains.
func (r *Run) excuse(req *spec.Request, reply spec.Reply) {
	if code := reply.Code; code != spec.Accepted && code != spec.OutOfSequence && !r.overlapping() && (code != spec.Unavailable || !r.armed) {
		r.doubtRefusal(req, outcomeOf(reply))
	}
}

// doubtRefusal keeps a run from passing on refusals that no rule judges. A target
// without the api area is sent only what it has no reason to refuse.
func (r *Run) doubtRefusal(req *spec.Request, refusal Outcome) {
	if !r.hello.Covers(spec.AreaAPI) && !r.over() {
		r.inconclusive = fmt.Sprintf("the target refused to %s a %s, as %s (%.200q), though the request is valid",
			req.Op, req.Kind, refusal.Code, refusal.Error)
	}
}

func outcomeOf(reply spec.Reply) Outcome {
	return Outcome{Code: reply.Code, Error: reply.Error, answered: true}
}

// unfit says why a request is not for this target.
func (r *Run) unfit(req *spec.Request) string {
	if why := r.offer.Undeclared(req); why != "" {
		return why
	}
	if s, limit := req.Service, r.hello.Limits.Replicas; s != nil {
		if tasks := max(s.Replicas, min(s.Completions, s.MaxConcurrent)); tasks > mostReplicas && (limit == 0 || s.Replicas <= limit) {
			return fmt.Sprintf("the target states no limit that refuses %d replicas", tasks)
		}
	}
	if !r.hello.Covers(spec.AreaAPI) {
		r.catchUp()
		if len(model.Refusals(r.hello, r.judge.State.Cluster(), new(digester).request(*req))) > 0 {
			return "the request is to be refused, and the target does not declare the api area"
		}
	}
	return ""
}

// resolveDoubts does what a client does that has lost a reply: it lists what is
// there. So no later call names an object that the API has never shown.
func (r *Run) resolveDoubts() {
	for _, kind := range r.doubts {
		r.control(spec.Request{Op: spec.OpList, Kind: kind}, nil)
	}
	r.doubts = nil
}
