package lifecycle

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// Convergence is a converged cluster, laid out for the rules. It lists a service
// if anything that concerns it has changed since the last time, or if it waited then.
type Convergence struct {
	// Why explains what waits.
	Why *waits.Explainer
	// Slotted are the services that keep their tasks running: not jobs.
	Services, Slotted []*ConvergedService
	Removed           []spec.ServiceID
	// Slots are those of the slotted services that have any task, dead or live.
	Slots []ConvergedSlot
	// Tasks are those of all services that are live and have not ended.
	Tasks []LiveTask
	// Nodes and Networks are all that there are.
	Nodes    []*spec.Node
	Networks []*spec.Network
}

func (f *Facts) survey() Convergence {
	c := Convergence{Why: waits.New(&f.Evidence)}
	c.Nodes, c.Networks = slices.Collect(f.Nodes.Values), slices.Collect(f.Networks.Values)
	for _, id := range f.recheck.list(f.Store) {
		if s := f.Service(id); s != nil {
			c.add(s)
		} else if id != "" { // That is the service of plain containers.
			c.Removed = append(c.Removed, id)
		}
	}
	return c
}

func (c *Convergence) add(service *spec.Service) {
	s := &ConvergedService{Service: service, Gap: c.Why.Gap(service)}
	s.Blocked = c.Why.ServiceCause(service)
	c.Services = append(c.Services, s)
	if !c.Why.Hello.Covers(spec.AreaSlots) {
		return
	}
	slots := c.Why.Slots.Get(s.ID)
	s.Slots = make([]ConvergedSlot, 0, slots.Len())
	for id, ids := range slots.All {
		c.addSlot(s, id, c.Why.Resolve(ids))
	}
	if HasSlots(&s.Spec) {
		c.Slotted, c.Slots = append(c.Slotted, s), append(c.Slots, s.Slots...)
	}
}

func (c *Convergence) addSlot(s *ConvergedService, id store.SlotID, tasks []*spec.Task) {
	slot := ConvergedSlot{SlotID: id, Service: s, Tasks: tasks, Live: LiveAmong(tasks)}
	s.Slots = append(s.Slots, slot)
	for _, t := range slot.Live {
		if Ended(t) {
			continue
		}
		node := c.Why.Node(t.Node)
		evicted := t.Node != "" && Lost(node)
		c.Tasks = append(c.Tasks, LiveTask{t, s, evicted})
		s.taskWaits = s.taskWaits || t.State <= spec.TaskPending && !evicted || Away(node) || len(c.Why.Unjoined(t)) > 0
	}
}

// IsProbe says that the tester made a service, to draw out a leak.
func (f *Facts) IsProbe(s *ConvergedService) bool { return f.PastOf(s.ID).Probe }

// ProbesPorts tells the probe for ports, which alone names any, from the others.
func ProbesPorts(s *ConvergedService) bool { return !lists.Every(PortsOf(&s.Spec), Dynamic) }

// NeverServed says that a service lacks a VIP or an ingress port, and that its
// endpoint has not been written for its spec. One that was written, wrongly,
// breaks ports.match or addr.vips.
func (f *Facts) NeverServed(s *ConvergedService) bool {
	return f.Hello.Covers(spec.AreaAddr) && !f.PastOf(s.ID).Served &&
		(len(s.Gap.LackingVIPs) > 0 || slices.ContainsFunc(s.Gap.LackingPorts, IngressPort))
}

// ConvergedService is a service of a converged cluster.
type ConvergedService struct {
	*spec.Service
	// Gap is how its endpoint differs from what its spec calls for, and Blocked
	// the cause, if the model can name one.
	Gap     evidence.Gap
	Blocked *waits.Blocker
	// Slots are those that have any task.
	Slots []ConvergedSlot
	// taskWaits says that a live task is new or pending, or that its node is away
	// or lacks an address.
	taskWaits bool
}

// Waits says that the service or one of its tasks lacks what it needs to go on.
func (s *ConvergedService) Waits() bool { return s.taskWaits || s.Blocked != nil || s.Gap.Open() }

// ConvergedSlot is one of its slots.
type ConvergedSlot struct {
	store.SlotID
	Service     *ConvergedService
	Tasks, Live []*spec.Task
}

// LiveTask is one of its working tasks.
type LiveTask struct {
	*spec.Task
	Service *ConvergedService
	// Evicted says that it has a node on which it may not stay.
	Evicted bool
}

// CannotUpdate says that a slot is a global one whose node takes no new task.
func (f *Facts) CannotUpdate(slot ConvergedSlot) bool {
	return slot.Number == 0 && !Takes(f.Node(slot.Node), &slot.Service.Spec.Task)
}

// Probes lists the services that the tester made to draw out a leak, but for
// those that wait for a cause that the model can name.
func (f *Facts) Probes() []*ConvergedService {
	return lists.Without(f.Converged.Services, func(s *ConvergedService) bool { return !f.IsProbe(s) || s.Blocked != nil })
}

// GlobalSlots lists, for each global service, the nodes that take its tasks.
func (f *Facts) GlobalSlots() (slots []ConvergedSlot) {
	for _, s := range f.Converged.Slotted {
		if s.Spec.Mode != spec.Global {
			continue
		}
		for n := range f.Nodes.Values {
			if id := (store.SlotID{Node: n.ID}); Takes(n, &s.Spec.Task) {
				tasks := f.TasksIn(s.ID, id)
				slots = append(slots, ConvergedSlot{id, s, tasks, LiveAmong(tasks)})
			}
		}
	}
	return slots
}

// MayHaveSpentSlots says whether some restart policy of a service may have left
// a slot empty unseen.
func (f *Facts) MayHaveSpentSlots(s *ConvergedService) bool {
	return f.PastUnknown && (Limited(&s.Spec.Task) || s.Previous != nil && Limited(&s.Previous.Task) ||
		slices.ContainsFunc(f.TasksOf(s.ID), func(t *spec.Task) bool { return Limited(t.Spec) }))
}

// HeldBack says that a task is on its node, and only waits to be told to run.
func (t LiveTask) HeldBack() bool {
	return t.State > spec.TaskPending && t.Desired < spec.TaskRunning && !t.Evicted
}
