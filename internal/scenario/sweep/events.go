package sweep

import (
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/spec"
)

var (
	service = generate.FirstName(spec.KindService)
	node    = generate.FirstName(spec.KindNode)
)

// event is something that can happen to a service once it is there.
type event struct {
	name string
	// parts give its steps, for a service of some mode and size.
	parts []part
	// scales marks an event that needs a number of replicas.
	scales bool
	// late marks the event in which a plain service gets the subject's flags.
	late bool
}

type part func(mode spec.ServiceMode, replicas int) scenario.Step

var (
	update   = fixed(step(scenario.ServiceUpdate, service, scenario.Image.Is("app:2")))
	nodeDown = fixed(step(scenario.NodeDown, node))
	// moment is shorter than any timer that Swarm sets by default.
	moment = fixed(step(scenario.Advance, "", scenario.Time.Is(2*time.Second)))
)

var events = []*event{
	{name: "late option", late: true},
	{name: "update", parts: []part{update}},
	{name: "failing update", parts: []part{fixed(step(scenario.ServiceUpdate, service, scenario.Image.Is(scenario.BrokenImage)))}},
	{name: "rollback", parts: []part{update, fixed(step(scenario.ServiceRollback, service))}},
	{name: "scale up", parts: []part{scale(2)}, scales: true},
	{name: "scale down", parts: []part{scale(-1)}, scales: true},
	{name: "removal", parts: []part{fixed(step(scenario.ServiceRemove, service))}},
	{name: "crash", parts: []part{crash}},
	{name: "crash in an update", parts: []part{update, moment, crash}},
	{name: "drain", parts: []part{fixed(step(scenario.NodeUpdate, node, scenario.Availability.Is(spec.Drain)))}},
	{name: "written node", parts: []part{fixed(step(scenario.NodeUpdate, node))}},
	{name: "lost node", parts: []part{nodeDown}},
	{name: "returning node", parts: []part{nodeDown, fixed(step(scenario.NodeJoin, node))}},
	{name: "removed node", parts: []part{nodeDown, fixed(step(scenario.NodeRemove, node))}},
	{name: "leader change", parts: []part{fixed(step(scenario.LeaderChange, ""))}},
}

func fixed(s scenario.Step) part {
	return func(spec.ServiceMode, int) scenario.Step { return s }
}

func scale(by int) part {
	return func(_ spec.ServiceMode, replicas int) scenario.Step {
		return step(scenario.ServiceScale, service, scenario.Replicas.Is(scenario.Count(replicas+by)))
	}
}

func crash(mode spec.ServiceMode, _ int) scenario.Step {
	place := node
	switch mode {
	case spec.Replicated:
		place = "1"
	case spec.ReplicatedJob:
		place = "0"
	}
	return step(scenario.TaskReport, service+"."+place, scenario.State.Is(spec.TaskFailed))
}

func (e *event) steps(mode spec.ServiceMode, replicas int) (steps []scenario.Step) {
	for _, p := range e.parts {
		steps = append(steps, p(mode, replicas))
	}
	return steps
}

func (e *event) suits(sub *subject) bool {
	if e.late {
		return len(sub.flags) > 0 && len(sub.after) == 0
	}
	return !e.scales || hasReplicas(sub.mode)
}
