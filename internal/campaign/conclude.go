package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

// conclude reports all that is known, also of a campaign that was cut short.
func (c *campaign) conclude(cause error) {
	for n := c.counted; n < min(c.next, c.end); n++ {
		if c.early[n] != nil {
			c.count(n)
		}
	}
	slices.SortFunc(c.dockets, func(a, b *docket) int { return cmp.Compare(a.rule, b.rule) })
	var unexplained []string
	for _, d := range c.dockets {
		if !c.wrapUp(d) {
			unexplained = append(unexplained, string(d.rule))
		}
		slices.SortStableFunc(d.findings, func(a, b *finding) int {
			return cmp.Or(forced(a.Features)-forced(b.Features), a.Steps-b.Steps)
		})
		for _, f := range d.findings {
			f.Known = c.excuse(f)
			c.report.Findings = append(c.report.Findings, f.Finding)
		}
	}
	if len(unexplained) > 0 {
		c.report.Notes = append(c.report.Notes, "a longer campaign may have more findings, since not every violation was looked into, for: "+strings.Join(unexplained, " "))
	}
	c.excuseScenarios()
	c.noteMended()
	if idle := report.Count(c.idle, "random run") + " did too little to tell"; 2*c.idle > c.report.Runs {
		c.report.Doubt("%s", idle)
	} else if c.idle > 0 {
		c.report.Notes = append(c.report.Notes, idle)
	}
	switch missed := c.suite - len(c.report.Scenarios); {
	case cause != nil && !errors.Is(cause, errTimeUp):
		doubt(c.report, cause)
	case c.stopped:
		c.report.Notes = append(c.report.Notes, "the campaign stopped after "+report.Count(c.report.Runs, "run"))
		if !slices.ContainsFunc(c.report.Findings, func(f report.Finding) bool { return f.Known == "" && c.report.Weigh(f.Rule) == report.Fail }) {
			c.report.Doubt("not all runs were made")
		}
	case missed > 0:
		c.report.Doubt("the time ran out before %s had run", report.Count(missed, "bundled scenario"))
	}
	c.files.close(c.report)
	c.report.Conclude()
}

// wrapUp deals with the suspects that were never shrunk, and reports whether
// the findings explain them all. One that could change the verdict is reported
// as it is.
func (c *campaign) wrapUp(d *docket) (explained bool) {
	for _, s := range d.queue {
		d.putDown(s)
	}
	explained = true
	for _, s := range d.loose {
		if f := d.explains(s.features); f != nil {
			f.Seen++
			continue
		}
		_, listed := c.Known.Finding(d.rule, s.features)
		failing := slices.ContainsFunc(d.findings, func(f *finding) bool { return c.excuse(f) == "" })
		if len(d.findings) == 0 || !failing && !listed {
			f := s.unshrunk()
			c.files.file(f)
			d.findings = append(d.findings, f)
		} else {
			explained = false
		}
	}
	return explained
}

// excuseScenarios accepts those that failed only by findings which are known.
func (c *campaign) excuseScenarios() {
	for i, s := range c.report.Scenarios {
		if s.Verdict != report.Fail && s.Verdict != report.Warn {
			continue
		}
		features := c.Suite[slices.IndexFunc(c.Suite, func(w scenario.Scenario) bool { return w.Name == s.Name })].Features()
		var reasons []string
		for _, rule := range s.Broke {
			before := len(reasons)
			for _, f := range c.report.Findings {
				if f.Rule == rule && (f.Origin == s.Name || includes(features, f.Features)) {
					reasons = append(reasons, f.Known)
				}
			}
			if len(reasons) == before {
				reasons = append(reasons, "")
			}
		}
		if !slices.Contains(reasons, "") {
			c.report.Scenarios[i].Verdict, c.report.Scenarios[i].Reason = report.Known, reasons[0]
		}
	}
}

// noteMended points out the known failures of scenarios that did not occur.
func (c *campaign) noteMended() {
	for _, entry := range c.Known {
		i := slices.IndexFunc(c.report.Scenarios, func(s report.Scenario) bool { return s.Name == entry.Scenario })
		if i < 0 {
			continue
		}
		s := c.report.Scenarios[i]
		var kept []string
		for _, rule := range entry.Rules {
			if !slices.Contains(s.Broke, rule) {
				kept = append(kept, string(rule))
			}
		}
		if s.Verdict == report.Pass {
			c.report.Notes = append(c.report.Notes, fmt.Sprintf("%s is listed as a known failure, but now passes", s.Name))
		} else if len(s.Broke) > 0 && len(kept) > 0 {
			c.report.Notes = append(c.report.Notes, fmt.Sprintf("%s is listed as breaking %s, but did not", s.Name, strings.Join(kept, ", ")))
		}
	}
}

// doubt records why work ended early.
func doubt(r *report.Report, cause error) {
	if errors.Is(cause, context.Canceled) {
		r.Doubt("interrupted")
	} else {
		r.Doubt("%v", cause)
	}
}
