package spec

import (
	"slices"
	"strings"
)

// RuleID names a rule for good: its area, a dot, and a word.
type RuleID string

// Area is the part of the control plane that the rule belongs to.
func (id RuleID) Area() Area {
	area, _, _ := strings.Cut(string(id), ".")
	return Area(area)
}

// Level says how much a violation weighs.
type Level string

// Values of [Level].
const (
	// Must fails a run.
	Must Level = "must"
	// Should warns, and fails a strict run.
	Should Level = "should"
)

// Moment is a point in a run at which a rule is judged.
type Moment string

// Values of [Moment].
const (
	OnReply   Moment = "reply"
	OnCommit  Moment = "commit"
	OnMessage Moment = "message"
	// OnLoneChange is every commit that follows one change of replicas in a cluster
	// at rest, until anything else happens to the service's tasks or to a node.
	// Only then is it certain which slots scaling had to choose from.
	OnLoneChange Moment = "lone change"
	OnSettled    Moment = "settled"
	OnConverged  Moment = "converged"
	OnProbe      Moment = "probe"
)

// Reason names an [Exemption] in a few hyphenated words. Several rules may be
// excused for one reason.
type Reason string

// Exemption is a kind of case that looks like a violation of a rule, or might
// be one, and that a correct system can produce too. Such a case is excused:
// it neither breaks the rule nor shows that it holds.
type Exemption struct {
	Reason Reason `json:"reason"`
	Text   string `json:"text"`
}

// Most exemptions are one of these.
var (
	olderState = Exemption{"older-state", "A loop may act on any state since the last rest, and would have been right in one of them."}
	otherCause = Exemption{"other-cause", "The write has a second cause, under which it is right. A slot may be both " +
		"restarted and updated, for instance, or be refilled after its service was written."}
)

// Rule is one promise that a control plane makes.
type Rule struct {
	ID    RuleID   `json:"id"`
	Level Level    `json:"level"`
	When  []Moment `json:"when"`
	Text  string   `json:"text"`
	// Open is what the rule deliberately does not demand, and why.
	Open string `json:"open,omitempty"`
	// Source says who promises it.
	Source string `json:"source,omitempty"`
	// Exemptions are the cases in which the model withholds its verdict.
	Exemptions []Exemption `json:"exemptions,omitempty"`
	// Needs is what a system must declare, besides the rule's own area, for
	// the rule to be judged.
	Needs      []Ability `json:"needs,omitempty"`
	NeedsAreas []Area    `json:"needs_areas,omitempty"`
	// NeedsFeatures must not be among those that the system says it lacks.
	NeedsFeatures []Feature `json:"needs_features,omitempty"`
	// Basic marks a rule that all others rest on. It is judged even on a system
	// that does not declare its area.
	Basic bool `json:"basic,omitempty"`
}

// Lacks names the areas and abilities that keep the rule from being judged on
// a system. A feature can do so too: see [Rule.LacksFeatures].
func (r Rule) Lacks(h Hello) (areas []Area, abilities []Ability) {
	for _, area := range append([]Area{r.ID.Area()}, r.NeedsAreas...) {
		if !h.Covers(area) && !r.Basic {
			areas = append(areas, area)
		}
	}
	for _, ability := range r.Needs {
		if !h.Can(ability) && !r.shownByStates(h) {
			abilities = append(abilities, ability)
		}
	}
	return areas, abilities
}

// LacksFeatures names the features that keep the rule from being judged on a
// system.
func (r Rule) LacksFeatures(h Hello) []Feature {
	return slices.DeleteFunc(slices.Clone(r.NeedsFeatures), h.Has)
}

// AppliesTo reports whether a system has all that the rule needs.
func (r Rule) AppliesTo(h Hello) bool {
	areas, abilities := r.Lacks(h)
	return len(areas)+len(abilities)+len(r.LacksFeatures(h)) == 0 && r.Unseen(h) == ""
}

var catalogue = slices.Concat(
	apiRules, portsRules, addrRules, slotsRules, tasksRules, updateRules,
	assignRules, placementRules, jobsRules, mountsRules, systemRules,
)

// Rules returns the catalogue, area by area.
func Rules() []Rule { return slices.Clone(catalogue) }

// LookupRule finds a rule by its ID.
func LookupRule(id RuleID) (Rule, bool) {
	i := slices.IndexFunc(catalogue, func(r Rule) bool { return r.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return catalogue[i], true
}
