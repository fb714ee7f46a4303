package model_test

import (
	"fmt"
	"hash/crc32"
	"net/netip"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// What the leader's loops and the outside world do.

const (
	ready    = spec.TaskReady
	running  = spec.TaskRunning
	exited   = spec.TaskComplete
	shutdown = spec.TaskShutdown
	failed   = spec.TaskFailed
	removed  = spec.TaskRemove
)

// rewrite commits a changed copy of an object in the background.
func (h *history) rewrite(word string, change func(spec.Object)) {
	old := h.stored(word)
	o := spec.Object{
		Service: copyOf(old.Service), Network: copyOf(old.Network), Task: copyOf(old.Task),
		Node: copyOf(old.Node), Volume: copyOf(old.Volume),
	}
	change(o)
	h.write(0, o)
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (h *history) erase(word string) { h.commit(0, spec.Change{Object: h.stored(word), Deleted: true}) }

// Networks and services.

// network creates a network, and gives it the subnets that it asks for.
func (h *history) network(name, subnets string) {
	h.accept(newNetwork(name, subnets))
	h.subnets(name, subnets)
}

func (h *history) ingress() { h.network("ingress", "10.255.0.0/24") }

// subnets allocates a network. A gateway that is left out is the first address.
func (h *history) subnets(name, words string) {
	h.rewrite("network:"+name, func(o spec.Object) {
		o.Network.Subnets, o.Network.VXLANs = nil, nil
		for i, text := range subnetSpecs(words) {
			s := spec.Subnet{Prefix: netip.MustParsePrefix(text.Subnet)}
			if s.Gateway = s.Prefix.Addr().Next(); text.Gateway != "" {
				s.Gateway = netip.MustParseAddr(text.Gateway)
			}
			if text.Range != "" {
				s.Range = netip.MustParsePrefix(text.Range)
			}
			o.Network.Subnets = append(o.Network.Subnets, s)
			o.Network.VXLANs = append(o.Network.VXLANs, crc32.ChecksumIEEE([]byte(name))>>8+uint32(i))
		}
	})
}

// serve writes a service's endpoint from words for ports and for VIPs.
func (h *history) serve(name, words string) {
	h.rewrite("service:"+name, func(o spec.Object) {
		e := spec.Endpoint{Spec: o.Service.Spec.Endpoint}
		for word := range strings.FieldsSeq(words) {
			if strings.Contains(word, "=") {
				e.VIPs = append(e.VIPs, vips(word)...)
			} else {
				e.Ports = append(e.Ports, ports(word)...)
			}
		}
		o.Service.Endpoint = &e
	})
}

func (h *history) status(name string, state spec.UpdateState) {
	h.rewrite("service:"+name, func(o spec.Object) { o.Service.Update = state })
}

// rollBack is the automatic rollback, with any slips that are asked for.
func (h *history) rollBack(name string, slips ...func(*spec.Service)) {
	h.rewrite("service:"+name, func(o spec.Object) {
		s := o.Service
		s.Spec, s.Previous, s.Update = *s.Previous, nil, spec.RollbackStarted
		for _, slip := range slips {
			slip(s)
		}
	})
}

// Nodes.

func (h *history) join(nodes ...string) {
	for _, node := range nodes {
		h.accept(spec.Request{Op: spec.OpJoin, Node: spec.NodeID(node)})
		if _, known := h.store[ref("node:"+node)]; known {
			h.nodeState(node, spec.NodeReady)
		} else {
			h.write(0, spec.Object{Node: &spec.Node{ID: spec.NodeID(node), State: spec.NodeReady}})
		}
		h.glance()
	}
}

func (h *history) lose(node string) {
	h.accept(spec.Request{Op: spec.OpLose, Node: spec.NodeID(node)})
	h.nodeState(node, spec.NodeDown)
}

func (h *history) nodeState(node string, state spec.NodeState) {
	h.rewrite("node:"+node, func(o spec.Object) { o.Node.State = state })
}

func (h *history) attach(node, addresses string) {
	h.rewrite("node:"+node, func(o spec.Object) { o.Node.Attachments = attachments(addresses) })
}

// Tasks. "web.2" is the first task of its slot and "web.2'" the next; a global
// service's is "agent.n1".

// make creates a task from its service's spec, as changed by any options.
func (h *history) make(id string, desired spec.TaskState, options ...option) {
	name, slot, _ := strings.Cut(strings.TrimRight(id, "'"), ".")
	s := specWith(h.stored("service:"+name).Service.Spec, options...)
	t := spec.Task{
		ID: spec.TaskID(id), Service: spec.ServiceID(name), Spec: &s.Task, Desired: desired,
		Iteration: h.stored("service:" + name).Service.Iteration,
		Endpoint:  &spec.Endpoint{Spec: s.Endpoint},
	}
	if n, err := strconv.ParseUint(slot, 10, 64); err == nil {
		t.Slot = n
	} else {
		t.Node = spec.NodeID(slot)
	}
	h.write(0, spec.Object{Task: &t})
}

// allocate turns a task pending, with its addresses and its service's endpoint.
func (h *history) allocate(id, addresses string) {
	h.rewrite("task:"+id, func(o spec.Object) {
		o.Task.State, o.Task.Attachments = spec.TaskPending, attachments(addresses)
		if e := h.stored("service:" + string(o.Task.Service)).Service.Endpoint; e != nil {
			o.Task.Endpoint = e
		}
	})
}

func (h *history) schedule(id, node string) {
	h.rewrite("task:"+id, func(o spec.Object) { o.Task.State, o.Task.Node = spec.TaskAssigned, spec.NodeID(node) })
}

// place takes a task from nothing to assigned.
func (h *history) place(id, node string, desired spec.TaskState, addresses ...string) {
	h.make(id, desired)
	h.allocate(id, strings.Join(addresses, " "))
	h.schedule(id, node)
}

// run takes a task from nothing to running.
func (h *history) run(id, node string, addresses ...string) {
	h.place(id, node, running, addresses...)
	h.report(id, running)
}

func (h *history) tell(id string, desired spec.TaskState) {
	h.rewrite("task:"+id, func(o spec.Object) { o.Task.Desired = desired })
}

func reportBy(node spec.NodeID, id string, state spec.TaskState) spec.Request {
	return spec.Request{Op: spec.OpReport, Node: node, Object: spec.ID(id), State: state}
}

func (h *history) report(id string, state spec.TaskState) {
	h.glance()
	h.accept(reportBy(h.stored("task:"+id).Task.Node, id, state))
	h.rewrite("task:"+id, func(o spec.Object) { o.Task.State = state })
}

// end has a live task end by itself, and the orchestrator take note.
func (h *history) end(id string, state spec.TaskState) {
	h.report(id, state)
	h.tell(id, shutdown)
}

// retire tells a task of "web" to shut down, for an update that it begins.
func (h *history) retire(id string) {
	h.update("web", image("v2"))
	h.tell(id, shutdown)
}

// stop tells a task to shut down, and its agent obeys.
func (h *history) stop(id string) {
	h.tell(id, shutdown)
	h.report(id, shutdown)
}

// drop is the whole of a scale-down victim's end.
func (h *history) drop(id string) {
	h.tell(id, removed)
	h.report(id, shutdown)
	h.erase("task:" + id)
}

// deploy converges on a service "web" that has one running replica for each
// node named.
func (h *history) deploy(nodes string, options ...option) {
	for node := range strings.FieldsSeq(nodes) {
		if _, known := h.store[ref("node:"+node)]; !known {
			h.join(node)
		}
	}
	h.create("web", append(options, replicas(uint64(len(strings.Fields(nodes)))))...)
	for i, node := range strings.Fields(nodes) {
		h.run(fmt.Sprintf("web.%d", i+1), node)
	}
	h.converge()
}

// deployGlobal converges on a global service "agent" that runs on new nodes.
func (h *history) deployGlobal(nodes string, options ...option) {
	h.join(strings.Fields(nodes)...)
	h.create("agent", append(options, global)...)
	for node := range strings.FieldsSeq(nodes) {
		h.run("agent."+node, node)
	}
	h.converge()
}

// Streams, drivers and volumes.

// open starts a stream, and connect also sends its complete set.
func (h *history) open(node spec.NodeID) {
	h.accept(spec.Request{Op: spec.OpConnect, Node: node})
	h.streams[node] = &spec.Message{Node: node, Stream: h.lastCall}
}

func (h *history) connect(node spec.NodeID, changes string) {
	h.open(node)
	h.send(node, changes)
}

// send takes words such as "+task:web.1" and "-secret:db". A test may spoil the
// message that it returns.
func (h *history) send(node spec.NodeID, changes string) *spec.Message {
	last := h.streams[node]
	m := spec.Message{Node: node, Stream: last.Stream, Type: spec.Incremental, AppliesTo: last.ResultsIn, ResultsIn: last.ResultsIn + "+"}
	if last.Type == "" {
		m.Type = spec.Complete
	}
	for word := range strings.FieldsSeq(changes) {
		a := assignmentOf(ref(word[1:]))
		if a.Removed = word[0] == '-'; !a.Removed {
			h.fill(&a, node)
		}
		m.Assignments = append(m.Assignments, a)
	}
	h.streams[node] = &m
	h.add(spec.Event{Message: &m})
	return &m
}

// assignmentOf has only an ID, which is enough for a removal.
func assignmentOf(r spec.Ref) spec.Assignment {
	switch r.Kind {
	case spec.KindTask:
		return spec.Assignment{Task: &spec.Task{ID: spec.TaskID(r.ID)}}
	case spec.KindSecret:
		return spec.Assignment{Secret: &spec.Secret{ID: spec.SecretID(r.ID)}}
	case spec.KindConfig:
		return spec.Assignment{Config: &spec.Config{ID: spec.ConfigID(r.ID)}}
	default:
		return spec.Assignment{Volume: &spec.VolumeAssignment{ID: spec.VolumeID(r.ID)}}
	}
}

func (h *history) fill(a *spec.Assignment, node spec.NodeID) {
	o := h.store[a.Ref()]
	switch {
	case a.Task != nil:
		*a.Task = *o.Task
	case a.Config != nil:
		*a.Config = *o.Config
	case a.Secret != nil:
		id, _, own := strings.Cut(string(a.Secret.ID), ".")
		a.Secret.Spec, a.Secret.Internal = h.stored("secret:"+id).Secret.Spec, own
		if a.Secret.Spec.Driver != "" {
			a.Secret.Spec.Data = h.answer.Value
		}
	default:
		v := o.Volume
		*a.Volume = spec.VolumeAssignment{
			ID: v.ID, PluginID: v.Info.PluginID, Driver: v.Spec.Driver, Context: v.Info.Context,
			PublishContext: publishContext(node), Access: v.Spec.Access, Secrets: v.Spec.Secrets,
		}
	}
}

func value(digest string) spec.Payload { return spec.Payload{Size: len(digest), Digest: digest} }

// driverCall sets what the driver "vault" answers, once it is accepted.
func (h *history) driverCall(answer spec.DriverAnswer) spec.Request {
	answer.Driver = "vault"
	h.answer = answer
	return spec.Request{Op: spec.OpDriver, Answer: &answer}
}

func (h *history) driver(answer spec.DriverAnswer) { h.accept(h.driverCall(answer)) }

func publishContext(node spec.NodeID) map[string]string {
	return map[string]string{"device": "/dev/" + string(node)}
}

// publication is the volume controller's write.
func (h *history) publication(volume string, node spec.NodeID, state spec.PublishState) {
	req := h.call(spec.Request{
		Op: spec.OpPublish, Object: spec.ID(volume),
		Info:         &spec.VolumeInfo{PluginID: "disk-7", Context: map[string]string{"zone": "a"}},
		Publications: []spec.Publication{{Node: node, State: state, Context: publishContext(node)}},
	})
	h.rewrite("volume:"+volume, func(o spec.Object) { o.Volume.Info, o.Volume.Publications = req.Info, req.Publications })
	h.reply(req, spec.Accepted)
}
