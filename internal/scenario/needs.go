package scenario

import "github.com/swarmspec/swarmspec/spec"

// need is a set of things that a target must declare.
type need uint16

const (
	needAPI need = 1 << iota
	needPorts
	needAddr
	needSlots
	needTasks
	needUpdate
	needAssign
	needNodes
	needConcurrent
	needLeader
	needFailure
	needDrivers
	needVolumes
)

var (
	areaNeeds = []struct {
		need need
		area spec.Area
	}{
		{needAPI, spec.AreaAPI}, {needPorts, spec.AreaPorts}, {needAddr, spec.AreaAddr}, {needSlots, spec.AreaSlots},
		{needTasks, spec.AreaTasks}, {needUpdate, spec.AreaUpdate}, {needAssign, spec.AreaAssign},
	}
	abilityNeeds = []struct {
		need    need
		ability spec.Ability
	}{
		{needConcurrent, spec.Concurrent}, {needLeader, spec.LeaderChange}, {needFailure, spec.CommitFailure},
		{needDrivers, spec.SecretDrivers}, {needVolumes, spec.Volumes},
	}
)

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

// Lacks names the areas and abilities that keep the scenario from running on a
// target. Against the zero Hello, that is all that the scenario needs.
//
// No scenario needs a log, a clock or stepping: without them, a step that races
// settles, and so does one that moves time.
func (s Scenario) Lacks(h spec.Hello) (areas []spec.Area, abilities []spec.Ability) {
	needs := s.Init().needs()
	for _, step := range s.Steps {
		needs |= step.needs()
	}
	if needs&needNodes != 0 && needs&needAddr == 0 && !HasNodes(h) {
		needs |= needSlots
	}
	for _, n := range areaNeeds {
		if needs&n.need != 0 && !h.Covers(n.area) {
			areas = append(areas, n.area)
		}
	}
	for _, n := range abilityNeeds {
		if needs&n.need != 0 && !h.Can(n.ability) {
			abilities = append(abilities, n.ability)
		}
	}
	return areas, abilities
}

func (s Step) needs() need {
	needs := forms[s.Verb].needs
	if s.Client != 0 {
		needs |= needConcurrent
	}
	for _, arg := range s.Args {
		needs |= arg.option.needs
	}
	if Publish.In(s.Args) {
		needs |= needPorts
	}
	if Outcome.Or(s.Args, Accepted) != Accepted {
		needs |= needAPI
	}
	return needs
}
