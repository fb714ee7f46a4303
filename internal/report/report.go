// Package report holds the outcome of a campaign, a run or a verification, and
// writes it as text, JSON, JUnit XML or one HTML page. Every writer treats
// what came from a user or a target as text. Only JUnit mentions real time, so
// in the others equal outcomes give equal bytes.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Verdict is the outcome of a report, or of a rule, scenario or finding in it.
type Verdict string

// Values of [Verdict]. A whole report has one of the first three.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Known        Verdict = "known"
	Warn         Verdict = "warn"
	Skipped      Verdict = "skipped"
	// Mended is a finding on the baseline that the target does not have.
	Mended Verdict = "mended"
)

// Report is all that was learned. Its JSON form is documented in docs/reports.md.
type Report struct {
	Verdict Verdict `json:"verdict"`
	Target  string  `json:"target,omitempty"`
	// Seed is absent unless there were random runs to make.
	Seed      *uint64    `json:"seed,omitempty"`
	Strict    bool       `json:"strict"`
	Runs      int        `json:"runs"`
	Steps     int        `json:"steps"`
	Rules     []Rule     `json:"rules"`
	Scenarios []Scenario `json:"scenarios,omitempty"`
	Findings  []Finding  `json:"findings"`
	// Baseline is set if the target was compared with one. Findings are then new.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Change is set if the target also knows what was changed in it.
	Change *Change `json:"change,omitempty"`
	// Unmatched are the entries for rules in a known-failure list that no finding fits.
	Unmatched []string `json:"unmatched,omitempty"`
	// Doubts are the reasons why this cannot be a pass.
	Doubts []string `json:"doubts,omitempty"`
	// Notes are worth reading, and do not change the verdict.
	Notes []string `json:"notes,omitempty"`

	hello spec.Hello
	began time.Time
	took  time.Duration
}

// Baseline is the build that the target was compared with.
type Baseline struct {
	Name string `json:"name,omitempty"`
	// FalseAlarm bounds the chance of any finding, if the two builds are alike.
	FalseAlarm float64   `json:"false_alarm"`
	Mended     []Finding `json:"mended,omitempty"`
}

// Rule is how one rule fared.
type Rule struct {
	ID    spec.RuleID `json:"id"`
	Level spec.Level  `json:"level"`
	// Exercised counts the times that the rule held or broke, and Excused the
	// times that one of its exemptions applied.
	Exercised int `json:"exercised"`
	Excused   int `json:"excused"`
	// Violated counts the runs that broke it, and Old those among them in which
	// the baseline does no better.
	Violated int `json:"violated"`
	Old      int `json:"old,omitempty"`
	// Skipped says why the rule was not judged.
	Skipped string `json:"skipped,omitempty"`
}

// Scenario is how one written scenario or saved history fared.
type Scenario struct {
	Name    string        `json:"name"`
	Verdict Verdict       `json:"verdict"`
	Broke   []spec.RuleID `json:"broke,omitempty"`
	// Reason says why it was skipped, inconclusive or accepted.
	Reason string `json:"reason,omitempty"`
	// Obstacle has the parts of the reason for a skip.
	Obstacle scenario.Obstacle `json:"-"`
	Took     time.Duration     `json:"-"`
}

// New returns a report in which nothing has been judged yet.
func New(strict bool) *Report {
	r := &Report{Strict: strict, Findings: []Finding{}, began: time.Now()}
	for _, rule := range spec.Rules() {
		r.Rules = append(r.Rules, Rule{ID: rule.ID, Level: rule.Level})
	}
	return r
}

// Rule returns the row of a rule in the catalogue.
func (r *Report) Rule(id spec.RuleID) *Rule { return &r.Rules[position[id]] }

var position = func() map[spec.RuleID]int {
	at := map[spec.RuleID]int{}
	for i, rule := range spec.Rules() {
		at[rule.ID] = i
	}
	return at
}()

// Meet names the target, and notes which rules cannot be judged on it.
func (r *Report) Meet(hello spec.Hello) {
	r.Target, r.hello = hello.Name, hello
	for _, rule := range spec.Rules() {
		r.Rule(rule.ID).Skipped = WhySkipped(rule, hello)
	}
}

// WhySkipped is the first reason why a rule cannot be judged on a target, if any.
func WhySkipped(rule spec.Rule, hello spec.Hello) string {
	return cmp.Or(rule.Unseen(hello), Lacks(rule.Lacks(hello)), Without(rule.LacksFeatures(hello)))
}

// Without is the first reason to skip something that needs features which the
// target denies, or empty if there are none.
func Without(features []spec.Feature) string {
	if len(features) == 0 {
		return ""
	}
	return "the target is without " + string(features[0])
}

// Lacks is the first reason to skip something that needs areas and abilities which
// the target does not have, or empty if there are none.
func Lacks(areas []spec.Area, abilities []spec.Ability) string {
	switch {
	case len(areas) > 0:
		return "the target does not declare the area " + string(areas[0])
	case len(abilities) > 0:
		return "the target does not declare the ability " + string(abilities[0])
	}
	return ""
}

// Doubt rules out a pass. Only the first few reasons are kept.
func (r *Report) Doubt(format string, args ...any) {
	const most = 10
	if text := fmt.Sprintf(format, args...); len(r.Doubts) < most && !slices.Contains(r.Doubts, text) {
		r.Doubts = append(r.Doubts, text)
	}
}

// Note adds a remark that does not change the verdict.
func (r *Report) Note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// Weigh says what breaking a rule amounts to, unless it is accepted.
func (r *Report) Weigh(rule spec.RuleID) Verdict {
	if r.Strict || r.Rule(rule).Level == spec.Must {
		return Fail
	}
	return Warn
}

// Conclude puts the findings in order, the gravest first, and sets the verdict.
func (r *Report) Conclude() {
	r.took = time.Since(r.began)
	for i, f := range r.mended() {
		r.Baseline.Mended[i].Level = r.Rule(f.Rule).Level
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Level, f.Verdict = r.Rule(f.Rule).Level, r.Weigh(f.Rule)
		switch {
		case f.Known != "":
			f.Verdict = Known
		case f.Undecided != "" && f.Verdict == Fail:
			f.Verdict = Inconclusive
			r.Doubt("it cannot be told whether %s is new", f.Name)
		}
	}
	rank := func(f Finding) int {
		group := 2 * slices.Index([]Verdict{Fail, Inconclusive, Warn, Known}, f.Verdict)
		// A reader can do least with one that does not show again.
		if f.neverReplayed() {
			group++
		}
		return group*len(position) + position[f.Rule]
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return rank(a) - rank(b) })

	judged := func(rule Rule) bool { return rule.Exercised > 0 && rule.ID.Area() != spec.AreaSystem }
	if len(r.Doubts) == 0 && len(r.Findings) == 0 && !slices.ContainsFunc(r.Rules, judged) {
		r.Doubt("no rule had anything to judge")
	}
	switch {
	case r.count(Fail) > 0:
		r.Verdict = Fail
	case len(r.Doubts) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
		return
	}
	r.hintAtDeclarations()
}

// hintAtDeclarations is for a target that does not pass and declares only a part.
// It may have more than it says, which the rules would take for a fault.
func (r *Report) hintAtDeclarations() {
	var undeclared []string
	for _, area := range []spec.Area{spec.AreaPorts, spec.AreaAddr, spec.AreaSlots, spec.AreaTasks, spec.AreaUpdate} {
		if !r.hello.Covers(area) {
			undeclared = append(undeclared, "the area "+string(area))
		}
	}
	if !r.hello.Can(spec.Clock) {
		undeclared = append(undeclared, "the ability "+string(spec.Clock))
	}
	if len(undeclared) > 0 && r.Baseline == nil && r.hello.Protocol != 0 && r.hello.Live == nil {
		r.Note("the target does not declare %s. The rules take it to have only what it declares: "+
			"if it has more, declare that too, or what it does there may be taken for a fault", strings.Join(undeclared, ", "))
	}
}

func (r *Report) mended() []Finding {
	if r.Baseline == nil {
		return nil
	}
	return r.Baseline.Mended
}

func (r *Report) count(v Verdict) (n int) {
	for _, f := range r.Findings {
		if f.Verdict == v {
			n++
		}
	}
	return n
}

// verdictOn is that of a rule's gravest finding, if it has any.
func (r *Report) verdictOn(rule Rule) Verdict {
	// Conclude has put the gravest first.
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.ID })
	switch {
	case i >= 0:
		return r.Findings[i].Verdict
	case rule.Old > 0:
		return Known
	case rule.Skipped != "" || rule.Exercised == 0:
		return Skipped
	}
	return Pass
}

func (rule Rule) whyNotJudged() string { return cmp.Or(rule.Skipped, "no run exercised it") }

// Summary is the outcome in one line, but for the verdict.
func (r *Report) Summary() string {
	parts := []string{Count(r.Runs, "run"), Count(r.Steps, "step")}
	exercised, judged, excused := 0, 0, 0
	for _, rule := range r.Rules {
		exercised, judged, excused = exercised+min(1, rule.Exercised), judged+rule.Exercised, excused+rule.Excused
	}
	parts = append(parts, fmt.Sprintf("%d of %d rules exercised", exercised, len(r.Rules)))
	if excused > 0 {
		parts = append(parts, fmt.Sprintf("%s judged and %d excused", Count(judged, "case"), excused))
	}
	adjective := ""
	if r.Baseline != nil {
		adjective = "new "
	}
	for _, kind := range []struct {
		verdict Verdict
		noun    string
	}{{Fail, adjective + "failure"}, {Inconclusive, "undecided finding"}, {Warn, adjective + "warning"}, {Known, "known failure"}} {
		if n := r.count(kind.verdict); n > 0 {
			parts = append(parts, Count(n, kind.noun))
		}
	}
	if r.Seed != nil {
		parts = append(parts, fmt.Sprint("seed ", *r.Seed))
	}
	return strings.Join(parts, ", ")
}

// Count writes a number and its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
