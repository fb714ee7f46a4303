package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// What a real cluster cannot be made to do.

// Obstacle is Why a scenario is skipped, or the zero value if it is not. At tells of
// the step that this is about, if there is one.
type Obstacle struct{ Why, At string }

func (o Obstacle) String() string {
	if o.At == "" {
		return o.Why
	}
	return o.Why + ", at: " + o.At
}

// Impossible says why the scenario cannot be run on a live target. It is empty
// if it can, and for any other target.
func (s Scenario) Impossible(h spec.Hello) Obstacle {
	if h.Live == nil {
		return Obstacle{}
	}
	for _, step := range append([]Step{s.Init()}, s.Steps...) {
		why := step.obstacle(h.Live)
		if step.Verb == LeaderChange && !h.Can(spec.LeaderChange) {
			why = "a change of leader takes a second --docker, with another manager"
		}
		for _, arg := range step.Args {
			why = cmp.Or(why, arg.obstacle(step.Verb))
		}
		if why != "" {
			return Obstacle{why, step.String()}
		}
	}
	return Obstacle{}
}

// SlowsStops reports whether the scenario has tasks stop slowly.
func (s Scenario) SlowsStops() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Verb == Agents && Behaviour.Get(step.Args) == SlowStop })
}

const (
	ownAgents = "a real swarm's agents are its own"
	ownNodes  = "only the labels and availability of a real swarm's nodes are changed"
)

func (s Step) obstacle(live *spec.Live) string {
	switch s.Verb {
	case NodeDown, NodeConnect, NodeDisconnect, TaskReport:
		return ownAgents
	case Agents:
		if how := Behaviour.Get(s.Args); how == SlowStart || how == Failing || Node.In(s.Args) {
			return ownAgents
		}
	case LeaderStop, LeaderStart:
		return "in a real swarm another manager takes over at once"
	case NodeRemove:
		return ownNodes
	case NodeJoin, NodeUpdate:
		if n, err := strconv.Atoi(strings.TrimPrefix(s.Name, "node")); err != nil || n < 1 || n > live.Nodes {
			return fmt.Sprintf("the swarm's nodes are node1 to node%d", live.Nodes)
		}
	default:
	}
	return ""
}

func (a Arg) obstacle(verb Verb) string {
	switch a.option {
	case Pool.option, SubnetBits.option, HistoryLimit.option:
		return "a real swarm's pool and history limit are its own"
	case NodeLabel.option, Availability.option:
		return ""
	}
	if verb == NodeJoin || a.option == Role.option {
		return ownNodes
	}
	return ""
}
