package model_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// These tests hold the guards of the rules in place: the conditions under which a
// rule does not apply, or excuses a case. ci/guards lists those that need a history.

// outsider is a history to which some rules do not apply, so that it counts for
// nothing in a report of how often they held.
type outsider struct {
	says, rules string
	script      func(*history)
}

// excuse is a correct history that needs one exemption of one rule.
type excuse struct {
	says   string
	rule   spec.RuleID
	reason spec.Reason
	script func(*history)
}

// fromHere leaves out what has held or been excused so far.
func (h *history) fromHere() { h.fork = len(h.events) }

// onEngine starts again on a real cluster, which shows only snapshots.
func (h *history) onEngine() {
	h.hello.Live, h.hello.Abilities = &spec.Live{}, nil
	h.accept(spec.Request{Op: spec.OpReset, Cluster: &spec.ClusterConfig{
		Pool: netip.MustParsePrefix("10.0.0.0/23"), SubnetBits: 24, HistoryLimit: 5,
	}})
}

func TestWhatLiesOutsideARuleIsNotJudgedByIt(t *testing.T) {
	all := slices.Concat(addressOutsiders, callOutsiders, streamOutsiders, placementOutsiders, taskOutsiders, updateOutsiders)
	for _, c := range all {
		t.Run(c.says, func(t *testing.T) {
			h := written(complete(), false, c.script)
			got := h.judged()
			assert.ElementsMatch(t, h.echoes, got.broken(), got.String())
			for id := range strings.FieldsSeq(c.rules) {
				rule, known := spec.LookupRule(spec.RuleID(id))
				assert.True(t, known && rule.AppliesTo(h.hello), "%s is not judged on this system at all", id)
				assert.NotContains(t, got.judgedBy(), rule.ID)
			}
		})
	}
}

func TestWhatIsExcusedIsSoForItsOwnReason(t *testing.T) {
	for _, c := range excuses {
		t.Run(c.says, func(t *testing.T) {
			got := written(complete(), false, c.script).judged()
			assert.Empty(t, got.String())
			assert.Contains(t, got.excused, model.Excuse{Rule: c.rule, Reason: c.reason})
		})
	}
}

func TestOneStateBlamesOneOfTwoHoldersOfAPort(t *testing.T) {
	shared := func(h *history) {
		h.published("web", ":80", "30000:80")
		h.published("api", ":80", "30000:80")
	}
	assert.Len(t, certainties(audited(shared, false))[spec.RulePortsUnique], 1)
}

func TestWhatRollsBackAfterAnOlderUpdatePausedNeedsNoExcuseForResuming(t *testing.T) {
	got := written(complete(), false, func(h *history) {
		h.roll("n1", noRestarts)
		h.botch("web.1")
		h.update("web", image("v3"), updateConfig(rollsBack))
		h.status("web", spec.Updating)
		h.place("web.1''", "n1", running)
		h.status("web", spec.UpdatePaused)
		h.settle()
		h.end("web.1''", failed)
		h.rollBack("web")
	}).judged()
	assert.Empty(t, got.String())
	assert.NotContains(t, got.excused, model.Excuse{Rule: spec.RuleUpdateFailureAction, Reason: "older-update-paused"})
}
