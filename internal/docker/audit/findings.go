package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Finding is a broken rule.
type Finding struct {
	Rule      spec.RuleID `json:"rule"`
	Level     Level       `json:"level"`
	Certainty Certainty   `json:"certainty"`
	Detail    string      `json:"detail"`
	// More counts further objects that break the rule in the same way.
	More    int      `json:"more,omitempty"`
	Objects []Object `json:"objects"`
	// Faults are those of SwarmKit that are known to leave such a state.
	Faults []Fault `json:"faults,omitempty"`
	// Steps are what to do about it.
	Steps []string `json:"steps"`
}

func (c *cluster) findings(rooms []Room) ([]Finding, []Leak) {
	leaks := newLeakList(c, rooms)
	findings := leaks.counted()

	// One finding stands for all the tasks of a service, or all that one leak holds up.
	type group struct {
		rule      spec.RuleID
		subject   spec.ID
		certainty Certainty
	}
	first := map[group]int{}
	for _, v := range c.causes(leaks) {
		service, suspects := c.serviceAt(v.offender()), leaks.suspects(v)
		g := group{v.Rule, spec.ID(service), c.certainty(v)}
		level := c.levelOf(v)
		if g.certainty == inHand || level != Fail && g.certainty != Certain {
			continue
		}
		if level == Note {
			c.noteLeftover(v)
			continue
		}
		if c.accused[service] = true; len(suspects) > 0 {
			g.subject = suspects[0].Network.ID
		}
		if i, seen := first[g]; seen && g.subject != "" && v.atRestOnly {
			findings[i].More++
			findings[i].Objects = append(findings[i].Objects, c.object(v.offender()))
			continue
		}
		first[g] = len(findings)
		f := Finding{Rule: v.Rule, Level: level, Certainty: g.certainty, Detail: c.hostnames.Replace(v.Detail)}
		for _, ref := range slices.Concat(v.Objects, c.networksShared(v)) {
			f.Objects = append(f.Objects, c.object(ref))
		}
		if len(suspects) > 0 {
			leaks.infer(&f, suspects)
		}
		findings = append(findings, f)
	}
	for i := range findings {
		c.advise(&findings[i])
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Level.rank()-b.Level.rank(), cmp.Compare(a.Certainty, b.Certainty),
			urgency(a.Rule)-urgency(b.Rule), strings.Compare(a.Detail, b.Detail))
	})
	return findings, leaks.list
}

// networksShared lists the networks on which two services have one VIP.
func (c *cluster) networksShared(v violation) (networks []spec.Ref) {
	held := map[spec.VIP]bool{}
	for _, ref := range v.Objects {
		if o, _ := c.Get(ref); v.Rule == spec.RuleAddrUnique && o.Service != nil && o.Service.Endpoint != nil {
			for _, vip := range o.Service.Endpoint.VIPs {
				if held[vip] {
					networks = append(networks, networkRef(vip.Network))
				}
				held[vip] = true
			}
		}
	}
	return networks
}

// causes leaves out the violations that follow from another,
// or that Docker explains by something which the model does not know of.
func (c *cluster) causes(leaks *leakList) (causes []violation) {
	oldPorts := c.findOldPorts()
	stalled, heldUp := map[spec.Ref]bool{}, map[spec.ServiceID]bool{}
	for _, v := range c.violations {
		if c.isStall(v) {
			stalled[v.offender()], heldUp[c.serviceAt(v.offender())] = true, true
		}
	}
	for _, v := range c.violations {
		offender, service := v.offender(), c.serviceAt(v.offender())
		switch {
		case c.isStall(v) && offender.Kind == spec.KindTask && stalled[serviceRef(service)]:
			c.explained[offender] = fmt.Sprintf("service %s lacks its own address or port", c.Name(serviceRef(service)))
		case c.isStall(v):
			if cause := cmp.Or(c.schedulersCause(offender), oldPorts.cause(offender), leaks.cause(offender)); cause != "" {
				c.explained[offender] = cause
			} else {
				causes = append(causes, v)
			}
		case v.atRestOnly && service != "" && heldUp[service]:
		default:
			causes = append(causes, v)
		}
	}
	return causes
}

// isStall reports whether a violation is of something that waits for no cause.
func (c *cluster) isStall(v violation) bool {
	t := c.taskAt(v.offender())
	return v.Rule == spec.RuleAddrProgress || v.atRestOnly && t != nil && t.State == spec.TaskPending && wanted(t) &&
		slices.Contains([]spec.RuleID{spec.RuleTasksScheduled, spec.RulePlacementProgress, spec.RuleMountsProgress}, v.Rule)
}

// leftoverRules are broken by records that old swarms gather, and that nothing acts on.
var leftoverRules = []spec.RuleID{spec.RuleSlotsHistory, spec.RuleTasksOrphaned, spec.RulePortsEndpointSpec}

func (c *cluster) levelOf(v violation) Level {
	rule, _ := spec.LookupRule(v.Rule)
	t := c.taskAt(v.offender())
	switch {
	case slices.Contains(leftoverRules, v.Rule), v.Rule == spec.RuleSlotsCleanup && t != nil && (ended(t) || c.onLostNode(t)):
		return Note
	case rule.Level == spec.Should:
		return Warn
	}
	return Fail
}

// noteLeftover notes the first of each service.
func (c *cluster) noteLeftover(v violation) {
	ref, service := v.offender(), serviceRef(c.serviceAt(v.offender()))
	if c.hasLeftover[service.ID] {
		return
	}
	c.hasLeftover[service.ID] = true
	since := c.updated[ref.ID]
	if _, exists := c.Get(service); exists {
		ref = service
	}
	p := c.problem(Note, Leftover, ref, since)
	p.State, p.Cause = "has a leftover that does no harm", fmt.Sprintf("%s (%s)", c.hostnames.Replace(v.Detail), v.Rule)
	c.leftovers = append(c.leftovers, p)
}
