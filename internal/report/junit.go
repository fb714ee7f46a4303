package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/wire"
	"github.com/swarmspec/swarmspec/spec"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test for each rule and each scenario, and one that is in
// error if the report is in doubt. Test names do not vary between campaigns,
// so that a CI service can follow them.
func (r *Report) WriteJUnit(w io.Writer) error {
	root := junitRoot{junitCounts: junitCounts{Name: "swarmspec"}}
	var rules, scenarios []junitCase
	for _, rule := range r.Rules {
		verdict, message := r.verdictOn(rule), fmt.Sprintf("broken in %s", Count(rule.Violated, "run"))
		if verdict == Skipped {
			message = rule.whyNotJudged()
		}
		rules = append(rules, newCase(string(rule.ID), verdict, message, r.findingsText(rule.ID)))
	}
	for _, s := range r.Scenarios {
		message := s.Reason
		if message == "" {
			message = fmt.Sprint("broke ", s.Broke)
		}
		scenarios = append(scenarios, newCase(s.Name, s.Verdict, message, r.findingsText(s.Broke...)))
	}
	conclusive := Pass
	if len(r.Doubts) > 0 {
		conclusive = Inconclusive
	}
	root.add("rules", rules...)
	root.add("scenarios", scenarios...)
	root.add("campaign", newCase("conclusive", conclusive, strings.Join(r.Doubts, "; "), strings.Join(append(slices.Clip(r.Notes), r.headline()), "\n")))

	body, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, body)
	return err
}

func (r *Report) findingsText(rules ...spec.RuleID) string {
	var texts []string
	for _, f := range r.Findings {
		if slices.Contains(rules, f.Rule) {
			texts = append(texts, f.text(false))
		}
	}
	return strings.Join(texts, "\n")
}

func newCase(name string, verdict Verdict, message, text string) junitCase {
	c := junitCase{Name: wire.Printable(name)}
	body := &junitMessage{Message: wire.Printable(message), Text: wire.Printable(text)}
	switch verdict {
	case Fail:
		c.Failure = body
	case Inconclusive:
		c.Error = body
	case Known:
		body.Message = "known failure: " + body.Message
		c.Skipped = body
	case Skipped:
		c.Skipped = body
	case Pass, Warn:
		c.Output = body.Text
	}
	return c
}

func (root *junitRoot) add(name string, cases ...junitCase) {
	if len(cases) == 0 {
		return
	}
	suite := junitSuite{junitCounts{Name: "swarmspec." + name}, cases}
	for i := range cases {
		cases[i].Class = suite.Name
		suite.count(cases[i])
		root.count(cases[i])
	}
	root.Suites = append(root.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}
