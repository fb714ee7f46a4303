package scenario

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// need is a set of things that a target must offer: one bit for each area,
// ability and feature.
type need uint64

// needNodes is met by either of the areas that bring nodes.
const needNodes need = 1 << 63

var (
	allAreas, allAbilities, allFeatures = spec.Areas(), spec.Abilities(), spec.Features()

	needAPI        = area(spec.AreaAPI)
	needPorts      = area(spec.AreaPorts)
	needAddr       = area(spec.AreaAddr)
	needSlots      = area(spec.AreaSlots)
	needTasks      = area(spec.AreaTasks)
	needUpdate     = area(spec.AreaUpdate)
	needAssign     = area(spec.AreaAssign)
	needPlacement  = area(spec.AreaPlacement)
	needJobs       = area(spec.AreaJobs)
	needMounts     = area(spec.AreaMounts)
	needConcurrent = ability(spec.Concurrent)
	needLeader     = ability(spec.LeaderChange)
	needFailure    = ability(spec.CommitFailure)
	needDrivers    = ability(spec.SecretDrivers)
	needVolumes    = ability(spec.Volumes)
	needOpaque     = ability(spec.OpaqueSpecs)
	needGeneric    = ability(spec.GenericResources) | needPlacement
	needPlugins    = ability(spec.Plugins) | needPlacement
	needContainers = ability(spec.Containers) | needAddr | needSlots | needTasks
)

func area(a spec.Area) need { return 1 << slices.Index(allAreas, a) }

func ability(a spec.Ability) need { return 1 << (len(allAreas) + slices.Index(allAbilities, a)) }

func feature(f spec.Feature) need {
	return 1 << (len(allAreas) + len(allAbilities) + slices.Index(allFeatures, f))
}

// when is the need if a condition holds, and otherwise nothing.
func (n need) when(condition bool) need {
	if condition {
		return n
	}
	return 0
}

func needsOf(kind spec.Kind) need {
	switch kind {
	case spec.KindNetwork:
		return needAddr
	case spec.KindNode:
		return needNodes
	case spec.KindTask:
		return needSlots
	case spec.KindSecret, spec.KindConfig:
		return needAssign
	case spec.KindVolume:
		return needAssign | needVolumes
	}
	return 0
}

// HasNodes reports whether a target knows of nodes, which two areas bring.
func HasNodes(h spec.Hello) bool { return h.Covers(spec.AreaAddr) || h.Covers(spec.AreaSlots) }

// Offer is what a target has declared, in a form that is quick to ask.
type Offer struct {
	met  need
	live *spec.Live
}

// OfferOf reads a target's hello.
func OfferOf(h spec.Hello) Offer {
	met := needNodes.when(HasNodes(h))
	for _, a := range allAreas {
		met |= area(a).when(h.Covers(a))
	}
	for _, a := range allAbilities {
		met |= ability(a).when(h.Can(a))
	}
	for _, f := range allFeatures {
		met |= feature(f).when(h.Has(f))
	}
	return Offer{met, h.Live}
}

// Trim drops the flags of a step that the target does not offer, and reports
// whether it offers the rest.
func (o Offer) Trim(s Step) (Step, bool) {
	s.Args = without(s.Args, func(a Arg) bool { return a.needs()&^o.met != 0 && !forms[s.Verb].isOperand(a.option) })
	if o.live != nil {
		s.Args = without(s.Args, func(a Arg) bool { return a.obstacle(s.Verb) != "" })
	}
	return s, s.needs()&^o.met == 0 && (o.live == nil || s.obstacle(o.live) == "")
}

// Lacks names the areas and abilities that keep the scenario from running on a
// target. Against the zero Hello, that is all that the scenario needs.
//
// Only an expectation can need a log or a clock: without them, a step that races
// settles, and so does one that moves time.
func (s Scenario) Lacks(h spec.Hello) (areas []spec.Area, abilities []spec.Ability) {
	unmet := s.unmet(h)
	unmet |= needSlots.when(unmet&needNodes != 0 && unmet&needAddr == 0)
	return among(allAreas, area, unmet), among(allAbilities, ability, unmet)
}

// Denied names the features that the scenario needs and the target is without.
func (s Scenario) Denied(h spec.Hello) []spec.Feature {
	return among(allFeatures, feature, s.unmet(h))
}

func among[T any](all []T, needOf func(T) need, needs need) (some []T) {
	for _, one := range all {
		if needOf(one)&needs != 0 {
			some = append(some, one)
		}
	}
	return some
}

func (s Scenario) unmet(h spec.Hello) need {
	needs := s.Init().needs()
	var past premises
	for _, step := range s.Steps {
		// An expectation never accuses a real cluster, so it takes nothing for granted of one.
		needs |= step.needs() | past.needs(step).when(h.Live == nil)
		past.note(step)
	}
	return needs &^ OfferOf(h).met
}

func (s Step) needs() need {
	needs := forms[s.Verb].needs |
		needConcurrent.when(s.Client != 0) |
		feature(spec.FeatureRollback).when(s.Verb == ServiceRollback) |
		needMounts.when(s.Verb == VolumeCreate && Availability.In(s.Args)) |
		needPlacement.when(s.Verb == NodeJoin && Availability.In(s.Args))
	for _, arg := range s.Args {
		needs |= arg.needs()
	}
	return needs
}

func (a Arg) needs() need {
	needs := a.option.needs | needsOf(a.option.refers)
	switch v := a.value.(type) {
	case Port, portRun, PortRange:
		// An ingress port is served through a VIP.
		asked := a.effectNeeds()
		needs |= asked | needPorts.when(asked != 0) | feature(spec.FeatureVIPs).when(asked&feature(spec.FeatureIngressPorts) != 0)
	case spec.ServiceMode, spec.UpdateOrder, spec.FailureAction:
		needs |= a.effectNeeds()
	case spec.EndpointMode:
		needs |= a.effectNeeds() | feature(spec.FeatureVIPs).when(v == spec.EndpointVIP)
	case spec.AccessMode:
		needs |= needMounts.when(v > spec.MultiNodeWriter)
	case Bool:
		needs |= needMounts.when(a.option == ForceVolume.option && !bool(v))
	case Text:
		needs |= needPlugins.when(a.option == NetworkDriver.option && v != overlay)
		block := a.option == Absent.option || a.option == Empty.option
		needs |= needPlacement.when(block && v == PlacementBlock) | feature(spec.FeatureVIPs).when(block && v == EndpointBlock) |
			needAPI.when(a.option == Outcome.option && v != Accepted)
	}
	return needs
}

// effectNeeds is what a spec needs that has nothing but a service's flag.
func (a Arg) effectNeeds() need {
	var s spec.ServiceSpec
	a.option.edit(&s, a.value, nil)
	return serviceNeeds(&s)
}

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
