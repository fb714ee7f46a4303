package audit

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/report"
)

const dumps = "../../../testdata/dumps/"

func read(t testing.TB, patterns ...string) *dump.Dump {
	t.Helper()
	var paths []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(dumps + pattern)
		require.NoError(t, err)
		paths = append(paths, matches...)
	}
	d, err := dump.ReadFiles(paths, nil)
	require.NoError(t, err)
	return d
}

func saved(t testing.TB, d *dump.Dump) *dump.Dump {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, d.Save(&file))
	again, err := dump.ReadFiles([]string{dump.Stdin}, &file)
	require.NoError(t, err)
	return again
}

// said is all that a report holds against a swarm, a line each.
func said(r *Report) (lines []string) {
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s, %s: %s", f.Rule, f.Certainty, f.Sentence()))
	}
	for _, w := range r.Waits {
		lines = append(lines, w.Subject()+": "+w.Cause)
	}
	for _, l := range r.Leaks {
		lines = append(lines, "leak on "+l.Network.Name+": "+l.Sentence())
	}
	for _, b := range r.Rollbacks {
		lines = append(lines, "rollback of "+b.Service.Name+": "+b.Sentence())
	}
	return lines
}

// assertSays holds each line of a report to a pattern.
func assertSays(t *testing.T, r *Report, patterns ...string) {
	t.Helper()
	assertLines(t, said(r), patterns...)
}

func assertLines(t *testing.T, lines []string, patterns ...string) {
	t.Helper()
	if assert.Len(t, lines, len(patterns), strings.Join(lines, "\n")) {
		for i, pattern := range patterns {
			assert.Regexp(t, pattern, lines[i])
		}
	}
}

// health is a report's problems, a line each.
func health(r *Report) (lines []string) {
	for _, p := range r.Problems {
		lines = append(lines, p.Label()+" "+p.Sentence())
	}
	return lines
}

func TestDumpsOfRealSwarms(t *testing.T) {
	for name, want := range map[string]struct {
		verdict report.Verdict
		says    []string
	}{
		"healthy":            {report.Pass, nil},
		"healthy-20.10":      {report.Pass, nil},
		"healthy-ipv6-29":    {report.Pass, nil},
		"renamed-ingress-29": {report.Pass, nil},
		"duplicate-port": {
			report.Fail, []string{`^ports.unique, certain: .*30000/tcp`, `^service web: network full has 0 of 1`},
		},
		"duplicate-vip": {
			report.Fail, []string{`^addr.unique, certain: .*10.1.0.2`, `^service web: network full has 0 of 1`},
		},
		"overlapping-subnets": {report.Warn, []string{
			`^addr.range-overlap, certain: .*(front.*back|back.*front)`, `^network third: it was never allocated`,
		}},
		"leak": {report.Inconclusive, []string{
			`^addr.progress, possibly passing: service p4 .* ingress has 1 with no visible owner: probably a leak`,
			`^leak on ingress: probably 1 address`,
		}},
		"leak-29": {report.Fail, []string{
			`^addr.no-leak, certain: network ingress has 1 address in use with no owner`,
			`^service p4: network ingress has 0 of 5`, `^leak on ingress: 1 address`,
		}},
		"rollback-hazard": {
			report.Warn, []string{`^rollback of old: [^;]* new has port 8080/tcp$`, `^rollback of web: .*no secret key`},
		},
	} {
		forms, err := os.ReadDir(dumps + name)
		require.NoError(t, err)
		for _, form := range forms {
			t.Run(name+"/"+form.Name(), func(t *testing.T) {
				d := read(t, name+"/"+form.Name())
				for _, r := range []*Report{Run(d), Run(saved(t, d))} {
					assert.Equal(t, want.verdict, r.Verdict)
					assertSays(t, r, want.says...)
					assert.NotContains(t, strings.Join(r.Notes, "\n"), "tasks are not known")
				}
			})
		}
	}
}

func TestNoChoiceOfFilesIsAccused(t *testing.T) {
	for _, name := range []string{"healthy/cli", "healthy-20.10/api", "exhausted-network-running/cli"} {
		files, err := filepath.Glob(dumps + name + "/[cnst]*")
		require.NoError(t, err)
		for choice := 1; choice < 1<<len(files); choice++ {
			var chosen []string
			for i, file := range files {
				if choice>>i&1 == 1 {
					chosen = append(chosen, file)
				}
			}
			if d, err := dump.ReadFiles(chosen, nil); err == nil {
				r := Run(d)
				assert.Empty(t, r.Findings, chosen)
				assert.Empty(t, r.Rollbacks, chosen)
			}
		}
	}
}

func TestAMissingKindIsNamedWithItsRules(t *testing.T) {
	r := Run(read(t, "rollback-hazard/api/n*", "rollback-hazard/api/services.json"))
	assertSays(t, r, `^rollback of old`)
	text := written(t, r.WriteText)
	assert.Regexp(t, `(?m)^ +\d+ rules not judged.* \d+ for lack of tasks`, text)
	assert.Regexp(t, `(?s)"lacks": "tasks",[^]]*"slots.count"`, written(t, r.WriteJSON))
	assert.Contains(t, text, "docker secret inspect")
}

func TestTheStepsNameWhatIsAtFault(t *testing.T) {
	steps := Run(read(t, "duplicate-vip/api")).Findings[0].Steps
	assert.Contains(t, steps[1], "`docker service update --network-rm small api`")
	assert.Contains(t, steps[2], "restart Docker on the leader, node1")
}

func TestEachFaultIsOneOfTheFindings(t *testing.T) {
	findings, err := os.ReadFile("../../../docs/findings.md")
	require.NoError(t, err)
	for _, fault := range knownFaults {
		assert.True(t, bytes.Contains(findings, []byte(fault.Name)), fault.Name)
	}
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, write(&b))
	return b.String()
}

func TestNamesStayText(t *testing.T) {
	d := read(t, "duplicate-vip/api")
	const hostile = "<script>x</script>\x1b[2J\u202e\nPASS'"
	for i := range d.Services {
		d.Services[i].Spec.Name += hostile
	}
	for i := range d.Networks {
		d.Networks[i].Name += hostile
	}
	d.Nodes[0].Description.Hostname = hostile
	r := Run(d)
	for _, form := range []string{written(t, r.WriteText), written(t, r.WriteJSON), written(t, r.WriteHTML)} {
		assert.Contains(t, form, "script")
		assert.NotContains(t, form, "\x1b")
		assert.NotContains(t, form, "\u202e")
	}
	assert.NotContains(t, written(t, r.WriteText), "\nPASS")
	assert.NotContains(t, written(t, r.WriteHTML), "<script")
	assert.Contains(t, r.Findings[0].Steps[1], `'api`+strings.TrimSuffix(hostile, "'")+`'"'"''`,
		"a name is one word of a command")
}

func TestOnlyAFullNetworkFillsItsBar(t *testing.T) {
	for want, room := range map[string]Room{
		"....................": {All: 253, Free: 253},
		"#...................": {All: 253, Free: 252},
		"###################.": {All: 253, Free: 1},
		"##########xxxxx++...": {All: 100, Free: 25, Unowned: 25, Surge: 10},
		"################++++": {All: 5, Free: 1, Surge: 9},
		"####################": {All: 5},
	} {
		assert.Equal(t, want, room.bar())
	}
}

func FuzzDump(f *testing.F) {
	for _, name := range []string{"healthy", "leak-29", "rollback-hazard", "duplicate-vip", "exhausted-network-running"} {
		f.Add(written(f, read(f, name+"/api").Save))
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := dump.ReadFiles([]string{dump.Stdin}, strings.NewReader(text))
		if err != nil {
			assert.True(t, strings.HasPrefix(err.Error(), "standard input"), err)
			return
		}
		r := Run(d)
		for _, write := range []func(io.Writer) error{r.WriteText, r.WriteJSON, r.WriteHTML} {
			assert.NotContains(t, written(t, write), "\x1b")
		}
		assert.Equal(t, r.Objects, Run(saved(t, d)).Objects)
	})
}
