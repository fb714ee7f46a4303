package sweep_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/spec"
)

func cases(t testing.TB, edit func(*spec.Hello)) ([]sweep.Case, spec.Hello) {
	t.Helper()
	system := impl.New()
	hello, err := run.Hello(t.Context(), system)
	require.NoError(t, err)
	edit(&hello)
	survey := sweep.NewSurvey(hello, 1)
	_, err = run.Generated(t.Context(), system, hello, survey, run.Options{})
	require.NoError(t, err)
	return survey.Cases(), hello
}

var surveyed struct {
	sync.Once
	all   []sweep.Case
	hello spec.Hello
}

// whole has the cases of a target that declares everything.
func whole(t *testing.T) ([]sweep.Case, spec.Hello) {
	surveyed.Do(func() { surveyed.all, surveyed.hello = cases(t, func(*spec.Hello) {}) })
	return surveyed.all, surveyed.hello
}

func TestEachValueMeetsEachModeAndEvent(t *testing.T) {
	all, _ := whole(t)
	have, subjects := map[[3]string]bool{}, map[string]bool{}
	for _, c := range all {
		f := c.Factors()
		have[[3]string(f[sweep.Value:])], subjects[f[sweep.Value]] = true, true
	}
	t.Log(len(all), "cases of", len(subjects), "subjects")
	for _, mode := range []string{"replicated", "global", "replicated-job", "global-job"} {
		for _, event := range []string{"update", "rollback", "removal", "crash", "drain", "lost node", "leader change"} {
			for _, flag := range []string{"--restart-condition none", "--restart-max-attempts 18446744073709551615"} {
				assert.True(t, have[[3]string{"service create web " + flag, mode, event}], "%s, %s, %s", flag, mode, event)
			}
		}
	}

	for _, c := range all[:len(subjects)] {
		delete(subjects, c.Factors()[sweep.Value])
	}
	assert.Empty(t, subjects, "each subject has one case before any has two")
}

func TestEachKindOfConstraintMeetsEachOperator(t *testing.T) {
	all, _ := whole(t)
	var values strings.Builder
	for _, c := range all[:2000] {
		values.WriteString(strings.ReplaceAll(c.Factors()[sweep.Value], " ", "") + "\n")
	}
	for _, operator := range []string{"==", "!="} {
		for _, constraint := range []string{"node.role%smanager", "node.hostname%snode1", "node.ip%s172.16.0.0/31"} {
			assert.Contains(t, values.String(), fmt.Sprintf(constraint, operator))
		}
	}
}

func TestAnObjectMeetsWhatCanHappenToItsKind(t *testing.T) {
	all, _ := whole(t)
	for _, c := range all {
		if f := c.Factors(); strings.Contains(f[sweep.Value], "--topology-required") && f[sweep.Event] == "volume update data --availability drain" {
			return
		}
	}
	assert.Fail(t, "no volume with a topology is drained")
}

func TestCasesCanBeSavedAndTheReferencePassesThem(t *testing.T) {
	all, hello := whole(t)
	system := impl.New()
	for i := 0; i < len(all); i += 13 {
		s := all[i].Scenario()
		saved, err := scenario.Parse("", []byte(s.String()))
		require.NoError(t, err, s.String())
		require.Equal(t, s.String(), saved.String())
		if i%20 == 0 {
			result, err := run.Scenario(t.Context(), system, hello, s, run.Options{})
			require.NoError(t, err)
			require.Empty(t, result.Violations, s.String())
		}
	}
}

func TestAPartialTargetGetsOnlyWhatItDeclares(t *testing.T) {
	all, hello := cases(t, func(h *spec.Hello) { h.Areas, h.Abilities = []spec.Area{spec.AreaPorts}, nil })
	require.NotEmpty(t, all)
	for _, c := range all {
		areas, abilities := c.Scenario().Lacks(hello)
		require.Zero(t, len(areas)+len(abilities), c.Scenario().String())
	}
}

func TestEachOfferedCaseCanBeRunWhateverIsMissing(t *testing.T) {
	for _, feature := range []spec.Feature{spec.FeatureRollback, spec.FeatureGlobal} {
		all, hello := cases(t, func(h *spec.Hello) { h.Without = []spec.Feature{feature} })
		require.NotEmpty(t, all)
		for i := 0; i < len(all); i += 7 {
			require.Empty(t, all[i].Scenario().Denied(hello), all[i].Scenario().String())
		}
	}
}

func TestDisturbedCasesHaveEachTimingAndTheReferencePassesThem(t *testing.T) {
	all, hello := whole(t)
	system := impl.New()
	var texts strings.Builder
	for _, c := range all[:150] {
		plain, s := c.Scenario().String(), c.Disturbed()
		require.Equal(t, plain, c.Scenario().String(), "the case was modified")
		_, err := scenario.Parse("", []byte(s.String()))
		require.NoError(t, err, s.String())
		result, err := run.Scenario(t.Context(), system, hello, s, run.Options{})
		require.NoError(t, err)
		require.Empty(t, result.Violations, s.String())
		texts.WriteString(s.String())
	}
	assert.Regexp(t, `create web .*&\nstep .*\nservice (rm|update|scale) web`, texts.String())
	assert.Regexp(t, `(rm|update) web .*&\n(step|settle) .*\nleader change`, texts.String())
	assert.Regexp(t, `leader stop\n.*\nleader start`, texts.String())
}

func BenchmarkSurvey(b *testing.B) {
	for b.Loop() {
		cases(b, func(*spec.Hello) {})
	}
}
