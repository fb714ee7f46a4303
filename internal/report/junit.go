package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

// seconds are written without an exponent, which readers of JUnit do not take.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", float64(s)), nil
}

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	// Jenkins' schema allows this count on a suite, but not on the root.
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    seconds       `xml:"time,attr"`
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
		c := newCase(s.Name, s.Verdict, message, r.findingsText(s.Broke...))
		c.Time = seconds(s.Took.Seconds())
		scenarios = append(scenarios, c)
	}
	conclusive := Pass
	if len(r.Doubts) > 0 {
		conclusive = Inconclusive
	}
	root.add("rules", rules...)
	root.add("scenarios", scenarios...)
	// All time that went to no written scenario is the campaign's own.
	whole := newCase("conclusive", conclusive, strings.Join(r.Doubts, "; "), strings.Join(slices.Concat(r.Comparison(), r.Notes, []string{r.headline()}), "\n"))
	whole.Time = max(0, seconds(r.took.Seconds())-root.Time)
	root.add("campaign", whole)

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
	suite := junitSuite{junitCounts: junitCounts{Name: "swarmspec." + name}, Cases: cases}
	for i := range cases {
		cases[i].Class = suite.Name
		suite.count(cases[i])
		root.count(cases[i])
		if cases[i].Skipped != nil {
			suite.Skipped++
		}
	}
	root.Suites = append(root.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	n.Time += c.Time
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	}
}
