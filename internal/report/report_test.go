package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// hostile would run a script, close an element, clear a terminal or turn text
// around, wherever it was not kept as text.
const hostile = "<script>document.title='pwned'</script><img src=x onerror=alert(1)>\"]]>&\x1b[2J\u009b\u202e\x00\xff"

func vipCommit(revision spec.Revision, name string) spec.Event {
	return spec.Event{Commit: &spec.Commit{Revision: revision, Changes: []spec.Change{{Object: spec.Object{Service: &spec.Service{
		ID: spec.ServiceID(name), Spec: spec.ServiceSpec{Name: name},
		Endpoint: &spec.Endpoint{VIPs: []spec.VIP{{Network: "small", Address: netip.MustParseAddr("10.1.0.2")}}},
	}}}}}}
}

// sample has a failure, a warning, a known failure and a skipped area, with a
// name wherever a user or a target could put one.
func sample(name string) *Report {
	r := New(false)
	r.Meet(spec.Hello{Name: name, Areas: []spec.Area{spec.AreaPorts, spec.AreaAddr}, Abilities: []spec.Ability{spec.Log}})
	r.Runs, r.Steps, r.Notes = 3, 30, []string{name}
	r.Rule("ports.range").Exercised = 7
	r.Scenarios = []Scenario{
		{Name: name, Verdict: Fail, Broke: []spec.RuleID{"addr.unique"}}, {Name: "b", Verdict: Skipped, Reason: name},
	}
	events := []spec.Event{vipCommit(1, name), vipCommit(2, "other"), vipCommit(3, "api")}
	r.Findings = []Finding{
		{Rule: "ports.unique", Known: name, Origin: "random run 1"},
		{Rule: "ports.sticky-edit", Detail: "30000 became 30001"},
		{
			Rule: "addr.unique", Detail: name + " and api hold 10.1.0.2", Script: "service create " + name + "\ncommit fail\n",
			Features: []string{"commit-fail"}, NeedsCommitFailure: true, Origin: "random run 2", Seen: 4,
			Reproduced: 3, Replays: 10,
			History: name + ".jsonl", Page: name + ".html", Replay: "swarmspec run " + name,
			Timeline: Timeline(slices.Values(events), model.Violation{Revision: 3, Conflict: 1}),
		},
	}
	r.Conclude()
	return r
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b bytes.Buffer
	require.NoError(t, write(&b))
	return b.String()
}

func text(t *testing.T, r *Report) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return r.WriteText(w, true) })
}

func TestTheVerdict(t *testing.T) {
	must, should := Finding{Rule: "ports.unique"}, Finding{Rule: "ports.sticky-edit"}
	for name, c := range map[string]struct {
		findings                []Finding
		strict, doubt, unjudged bool
		want                    Verdict
	}{
		"nothing found":            {want: Pass},
		"a must rule":              {findings: []Finding{must}, want: Fail},
		"a should rule":            {findings: []Finding{should}, want: Pass},
		"a should rule, if strict": {findings: []Finding{should}, strict: true, want: Fail},
		"a known failure":          {findings: []Finding{{Rule: must.Rule, Known: "old"}}, strict: true, want: Pass},
		"a doubt":                  {doubt: true, want: Inconclusive},
		"a doubt and a failure":    {findings: []Finding{must}, doubt: true, want: Fail},
		"nothing judged":           {unjudged: true, want: Inconclusive},
	} {
		r := New(c.strict)
		r.Findings, r.Rule(spec.RuleSystemAlive).Exercised = c.findings, 1
		if !c.unjudged {
			r.Rule(must.Rule).Exercised = 1
		}
		if c.doubt {
			r.Doubt("unsure")
		}
		r.Conclude()
		assert.Equal(t, c.want, r.Verdict, name)
	}
}

func TestAFindingInText(t *testing.T) {
	out := text(t, sample("web"))
	assert.Contains(t, out, `
    service create web
    commit fail

  web and api hold 10.1.0.2
  conflicts with: commit 1, in the background
                    service web created: replicas 0; vips small=10.1.0.2
  offending:      commit 3, in the background
                    service api created: replicas 0; vips small=10.1.0.2

  Seen in 4 runs, first in random run 2.
  Reproduced in 3 of 10 replays.
  It needs an injected commit failure, upon which raft would usually change the leader too.
  Features: commit-fail
  History: web.jsonl
  Porcupine's page: web.html
  Replay: swarmspec run web

WARN ports.sticky-edit (should)
`)
	assert.Regexp(t, `(?m)^ports.range +must +7 +0 +0$`, out)
	assert.Regexp(t, `Skipped, since the target does not declare the area assign: \d+ rules\n`, out)
	assert.Regexp(t, `\nFAIL web: 3 runs, 30 steps, 1 of \d+ rules exercised, 1 failure, 1 warning, 1 known failure\n$`, out)
}

func TestOnlyARulesFirstFindingsAreToldInFull(t *testing.T) {
	r := New(false)
	for _, name := range []string{"a", "b", "c", "unsaved"} {
		r.Findings = append(r.Findings, Finding{
			Rule: "ports.unique", Origin: "random run 1", Steps: 1, Script: "service create " + name, Scenario: name + ".swarm",
		})
	}
	r.Findings[3].Scenario = ""
	r.Conclude()
	got := text(t, r)
	assert.Contains(t, got, "service create b")
	assert.NotContains(t, got, "service create c")
	assert.Contains(t, got, "FAIL ports.unique (must), also in 1 step: c.swarm")
	assert.Contains(t, got, "service create unsaved")
}

func TestALongTimelineKeepsWhatIsMarked(t *testing.T) {
	events := func(yield func(spec.Event) bool) {
		for revision := range spec.Revision(1000) {
			yield(vipCommit(revision+1, "web"))
		}
	}
	timeline := Timeline(events, model.Violation{Revision: 1000, Conflict: 5})
	assert.Less(t, len(timeline), 200)
	assert.Equal(t, Conflicting, timeline[0].Mark)
	assert.Equal(t, Offending, timeline[len(timeline)-1].Mark)
	total := 0
	for _, entry := range timeline {
		total += 1 + entry.Omitted
	}
	assert.Equal(t, 1000, total)
}

func TestAFaultAtRestPointsToTheLastChangeOfItsObjects(t *testing.T) {
	events := []spec.Event{vipCommit(1, "web"), vipCommit(2, "web"), vipCommit(3, "api"), {Barrier: spec.Converged}}
	var marks []Mark
	for _, e := range Timeline(slices.Values(events), model.Violation{Objects: []spec.Ref{{Kind: spec.KindService, ID: "web"}}}) {
		marks = append(marks, e.Mark)
	}
	assert.Equal(t, []Mark{"", Latest, "", Offending}, marks)
}

func TestJUnitHasACaseForEachRuleAndScenario(t *testing.T) {
	r := sample("web")
	r.Doubt("interrupted")
	r.Scenarios[0].Took, r.took = 1500*time.Millisecond, time.Hour
	var root junitRoot
	require.NoError(t, xml.Unmarshal([]byte(written(t, r.WriteJUnit)), &root))
	cases := map[string]junitCase{}
	for _, suite := range root.Suites {
		for _, c := range suite.Cases {
			cases[c.Name] = c
		}
	}
	assert.Equal(t, len(spec.Rules())+2+1, root.Tests)
	assert.Equal(t, []seconds{3600, 1.5}, []seconds{root.Time, root.Suites[1].Time})
	assert.Equal(t, []int{2, 1}, []int{root.Failures, root.Errors})
	assert.Positive(t, root.Suites[0].Skipped)
	assert.NotRegexp(t, `<testsuites[^>]* skipped=`, written(t, r.WriteJUnit), "Jenkins' schema forbids it")
	assert.Contains(t, cases["addr.unique"].Failure.Text, "service create web")
	assert.Contains(t, cases["web"].Failure.Text, "service create web")
	assert.Contains(t, cases["ports.unique"].Skipped.Message, "known failure")
	assert.Contains(t, cases["ports.sticky-edit"].Output, "30000 became 30001")
	assert.Contains(t, cases["assign.tasks"].Skipped.Message, "the area assign")
	assert.Equal(t, junitCase{Class: "swarmspec.rules", Name: "ports.range"}, cases["ports.range"])
	assert.Equal(t, "interrupted", cases["conclusive"].Error.Message)
}

func TestHostileNamesStayText(t *testing.T) {
	r := sample(hostile)
	forms := map[string]string{
		"text": text(t, r), "json": written(t, r.WriteJSON), "junit": written(t, r.WriteJUnit), "html": written(t, r.WriteHTML),
	}
	for name, out := range forms {
		assert.Contains(t, out, "pwned", name)
		for _, control := range []string{"\x1b", "\u009b", "\u202e", "\x00", "\xff"} {
			assert.NotContains(t, out, control, name)
		}
	}
	assert.NotContains(t, forms["html"], "<script")
	assert.NotContains(t, forms["junit"], "<script")
	require.NoError(t, xml.Unmarshal([]byte(forms["junit"]), new(junitRoot)))

	var back Report
	require.NoError(t, json.Unmarshal([]byte(forms["json"]), &back))
	assert.Equal(t, strings.ToValidUTF8(hostile, "\ufffd"), back.Target)
}

func TestANameCannotForgeAVerdict(t *testing.T) {
	assert.NotRegexp(t, `(?m)^PASS`, text(t, sample("x\nPASS all is well\rPASS")))
}

func TestScenariosThatAreSkippedForOneReasonShareALine(t *testing.T) {
	r := New(false)
	r.Runs = 1
	for _, step := range []string{"node down a", "node down b"} {
		obstacle := scenario.Obstacle{Why: "its agents are its own", At: step}
		r.Scenarios = append(r.Scenarios, Scenario{Verdict: Skipped, Reason: obstacle.String(), Obstacle: obstacle})
	}
	var text strings.Builder
	require.NoError(t, r.WriteText(&text, false))
	assert.Contains(t, text.String(), "Skipped, since its agents are its own: 2 scenarios\n")
}
