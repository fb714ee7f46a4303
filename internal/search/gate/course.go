package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// course is the way that one build takes through a scenario, as outlines of its cluster.
type course struct {
	*search.Outcome
	// steps has the answer to each step, and an outline after it.
	steps []string
	// commits has an outline before the last step, and after each commit in it.
	commits []string
	// offence is the place in commits of the first that has the symptom, or 0.
	offence int
}

func (d *difference) follow(b *search.Build, s scenario.Scenario) (c course) {
	var before model.State
	c.Outcome = d.Play(b, s, search.Watch{Show: func(p run.Progress) {
		if p.Index >= 0 && p.Index < len(s.Steps) {
			c.steps = append(c.steps, string(p.Code)+"\n"+outline(p.State))
		}
		if p.Index == len(s.Steps)-1 {
			c.followCommits(before, p.Events, d.Symptom)
		}
		before = p.State
	}})
	return c
}

func (c *course) followCommits(state model.State, events []spec.Event, symptom search.Symptom) {
	hasSymptom := func(v model.Violation) bool { return v.Rule == symptom.Rule && v.Kind == symptom.Kind }
	c.commits = []string{outline(state)}
	for _, e := range events {
		var verdict model.Verdict
		if state, verdict = model.Step(state, e); e.Commit == nil {
			continue
		}
		if c.offence == 0 && slices.ContainsFunc(verdict.Violations, hasSymptom) {
			c.offence = len(c.commits)
		}
		c.commits = append(c.commits, outline(state))
	}
}

// straysFrom reports whether the offending commit leads from a state that the other
// build has had too, to one that it has not.
func (c *course) straysFrom(other course) bool {
	return c.offence > 0 && slices.Contains(other.commits, c.commits[c.offence-1]) &&
		!slices.Contains(other.commits, c.commits[c.offence])
}

// outline leaves out all that two correct builds may choose differently, such as
// IDs, nodes and addresses.
func outline(state model.State) string {
	var lines []string
	cluster := state.Cluster()
	for service := range cluster.Services() {
		lines = append(lines, fmt.Sprint(service.Spec.Name, service.Update, service.Endpoint != nil))
	}
	for _, o := range cluster.List(spec.KindTask) {
		name := ""
		if service := cluster.Service(o.Task.Service); service != nil {
			name = service.Spec.Name
		}
		lines = append(lines, fmt.Sprint(name, o.Task.Desired, o.Task.State))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
