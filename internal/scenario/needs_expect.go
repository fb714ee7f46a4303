package scenario

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Rule is the rule under which a missed expectation is reported.
func (s Step) Rule() spec.RuleID {
	switch {
	case Rule.In(s.Args):
		return spec.RuleID(Rule.Get(s.Args))
	case s.Verb == ExpectReply:
		return spec.RuleAPIAccept
	case s.Verb == ExpectTask:
		return spec.RuleTasksRestart
	case Completed.In(s.Args):
		return spec.RuleJobsProgress
	}
	return spec.RuleUpdateFinishes
}

// premises are what the steps so far take for granted of a target. A rule holds
// however a run goes, but an expectation only if it goes as its author thought.
type premises struct {
	// timers says that some may be running, which a target without a clock
	// waits out. advanced says that time was to pass by a set amount.
	timers, advanced bool
	// raced says that a step was not to settle, which takes a log.
	raced bool
	// networked says that a service has joined a network, where it takes an address.
	networked bool
	// plugged says that a service has named a plugin, which a target may not be told.
	plugged bool
}

func (p *premises) note(s Step) {
	switch s.Verb {
	case Converge, Probe:
		p.timers = false
	case Advance:
		p.advanced = true
	case ServiceUpdate, ServiceRollback, TaskReport, Agents, NodeDown, NodeUpdate, NodeRemove, VolumeUpdate:
		p.timers = true
	case ServiceCreate:
		p.timers = p.timers || Fate(string(Image.Get(s.Args))) != spec.TaskRunning
	}
	p.raced = p.raced || s.Race
	p.networked = p.networked || Network.In(s.Args) || LegacyNetwork.In(s.Args)
	p.plugged = p.plugged || slices.ContainsFunc(s.Args, Arg.namesPlugin)
}

// needs is what a step needs if it is an expectation: its premises, and all that
// its rule does.
func (p premises) needs(s Step) need {
	if s.Verb != ExpectReply && s.Verb != ExpectService && s.Verb != ExpectTask {
		return 0
	}
	needs := ability(spec.Log).when(p.raced)
	if s.Verb != ExpectReply {
		needs |= ability(spec.Clock).when(p.timers || p.advanced) | feature(spec.FeatureVIPs).when(p.networked)
		needs |= needPlugins.when(p.plugged)
	}
	// Any target accepts a valid request, whether or not it refuses the others.
	if s.Rule() == spec.RuleAPIAccept {
		return needs
	}
	rule, _ := spec.LookupRule(s.Rule())
	areas, abilities := rule.Lacks(spec.Hello{})
	for _, a := range areas {
		needs |= area(a)
	}
	for _, a := range abilities {
		needs |= ability(a)
	}
	for _, f := range rule.NeedsFeatures {
		needs |= feature(f)
	}
	return needs
}
