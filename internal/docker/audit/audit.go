// Package audit says whether a real swarm is all right, from one state of it.
//
// The model says which rules the state breaks, and why things wait. This package
// decides how far that can be trusted of a swarm that may be in motion or seen in
// part (findings.go, motion.go), and adds what an operator is paged for although
// no rule forbids it (problems.go): services that stay short, and lost nodes.
package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// format is the version of a report's JSON.
const format = 1

// Report is the result of an audit. Each list has the most urgent first.
type Report struct {
	Format  int            `json:"format"`
	Verdict report.Verdict `json:"verdict"`
	Summary string         `json:"summary"`
	Source  string         `json:"source"`
	Engine  string         `json:"engine,omitempty"`
	// Time is that of the swarm's clock, if the input has it.
	Time time.Time `json:"time,omitzero"`
	// Objects counts what was read. A kind that is unknown is absent.
	Objects   map[spec.Kind]int `json:"objects"`
	Problems  []Problem         `json:"problems"`
	Findings  []Finding         `json:"findings"`
	Waits     []Wait            `json:"waits"`
	Leaks     []Leak            `json:"leaks"`
	Room      []Room            `json:"room"`
	Rollbacks []Rollback        `json:"rollbacks"`
	Nodes     []Node            `json:"nodes"`
	Services  []Service         `json:"services"`
	NotJudged []NotJudged       `json:"not_judged"`
	Notes     []string          `json:"notes"`
}

// Object is an object under the name that Docker gives it.
type Object struct {
	spec.Ref
	Name string `json:"name"`
}

// Run audits a dump, but for the services and nodes that are to be ignored.
func Run(d *dump.Dump, ignore ...string) *Report {
	c := newCluster(d)
	c.judge()
	r := &Report{
		Format: format, Source: d.Source, Engine: d.Engine, Objects: c.count(), Services: []Service{},
		Nodes: c.nodes(), Room: c.room(), Rollbacks: c.rollbacks(), Notes: append(c.notes(), c.ignore(ignore)...),
	}
	if d.Clock {
		r.Time = d.Time
	}
	r.Findings, r.Leaks = c.findings(r.Room)
	r.Waits, r.NotJudged = c.waits(), c.notJudged(r.Room)
	r.Problems = c.problems(r)
	c.leaveOutIgnored(r)
	r.conclude(c.knows(spec.KindService, spec.KindTask))
	return r
}

// weight is what a problem or finding counts for.
type weight struct {
	Level
	Certainty
}

func (r *Report) conclude(seesOutages bool) {
	problems, findings := map[weight]int{}, map[weight]int{}
	for _, p := range r.Problems {
		problems[weight{p.Level, p.Certainty}]++
	}
	for _, f := range r.Findings {
		findings[weight{f.Level, f.Certainty}]++
	}
	failure, doubt, risk := weight{Fail, Certain}, weight{Fail, PossiblyPassing}, weight{Warn, Certain}

	var parts []string
	say := func(verdict report.Verdict, n int, noun, rest string) {
		if n > 0 {
			r.Verdict = cmp.Or(r.Verdict, verdict)
			parts = append(parts, report.Count(n, noun)+rest)
		}
	}
	say(report.Fail, problems[failure], "outage", "")
	say(report.Fail, findings[failure], "certain finding", "")
	say(report.Inconclusive, problems[doubt], "shortage", " that may pass")
	say(report.Inconclusive, findings[doubt], "finding", " that may pass")
	say(report.Warn, problems[risk]+findings[risk], "risk", "")

	_, knowsServices := r.Objects[spec.KindService]
	_, knowsNetworks := r.Objects[spec.KindNetwork]
	switch {
	case len(parts) > 0:
		r.Summary = strings.Join(parts, "; ")
	case !knowsServices && !knowsNetworks:
		r.Verdict, r.Summary = report.Inconclusive, "without services or networks, there is nothing to judge"
	case !seesOutages:
		r.Verdict, r.Summary = report.Pass, "too little was read to rule out an outage, but no rule is broken"
	default:
		r.Verdict, r.Summary = report.Pass, "there is no outage or risk, and no rule is broken"
	}
}

// HasRisks reports whether anything is a warning, or is short and will not mend unaided.
func (r *Report) HasRisks() bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Level == Warn || p.blocked }) ||
		slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level == Warn })
}

func count[T any](list []T, counts func(T) bool) (n int) {
	for _, item := range list {
		if counts(item) {
			n++
		}
	}
	return n
}

func (c *cluster) count() map[spec.Kind]int {
	counts := map[spec.Kind]int{}
	for _, kind := range c.dump.Kinds {
		counts[kind] = 0
	}
	for _, o := range c.objects {
		counts[o.Ref().Kind]++
	}
	return counts
}

func (c *cluster) notes() []string {
	notes := append([]string{}, c.dump.Notes...)
	for _, kind := range slices.Sorted(maps.Keys(c.gaps)) {
		notes = append(notes, fmt.Sprintf("%ss are not known: %s. Add the output of `%s`", kind, c.gaps[kind], dump.Command(kind)))
	}
	if !c.dump.Clock && c.knows(spec.KindTask) {
		notes = append(notes, "the input has no clock, so what is short may be passing. Add the output of `docker info --format '{{json .}}'`")
	}
	if n := len(c.changed); n > 0 {
		notes = append(notes, "what changed while the swarm was read is not accused: "+report.Count(n, "object"))
	}
	return notes
}
