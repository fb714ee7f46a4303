package model_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// restore starts again from the present objects, so that their past is unknown.
func (h *history) restore() {
	h.revision = 0
	h.accept(spec.Request{Op: spec.OpReset, Objects: h.objects("")})
}

// exempt are correct histories that each need an exemption which no clause does.
var exempt = []clause{
	{"a rollback that waits on one slot has yet to clear the waiting task of another", func(h *history) {
		h.roll("n1 n1", startFirst)
		h.availability("n1", spec.Pause)
		h.pend("web.1'")
		h.accept(h.rollbackOf("web"))
		h.converge()
	}},
	{"a blocked service keeps the endpoint of its old spec", func(h *history) {
		h.published("web", "80:80", "80:80")
		h.create("crowd", publish(dynamicRange(spec.LastDynamicPort-spec.FirstDynamicPort+1)))
		h.serveAsNamed("crowd")
		h.update("web", publish(":80"))
		h.converge()
	}},
	{"a loop serves two services on a network that has been removed", func(h *history) {
		h.front()
		h.create("api", on("front"))
		h.update("web", on(""))
		h.update("api", on(""))
		h.remove("network:front")
		h.serve("api", "front=10.1.0.2")
	}},
	{"a task gets the address that an older legacy list requested", func(h *history) {
		h.network("front", "10.1.0.0/24,range=10.1.0.0/28")
		h.create("web", legacy("front=10.1.0.99"), dnsrr, replicas(1))
		h.make("web.1", running)
		h.allocate("web.1", "front=10.1.0.99")
	}},
	{"a loop frees a node's address just as a new task needs it", func(h *history) {
		h.join("n1")
		h.front(replicas(1))
		h.run("web.1", "n1", "front=10.1.0.3")
		h.attach("n1", "front=10.1.0.4")
		h.settle()
		h.end("web.1", failed)
		h.place("web.1'", "n1", ready, "front=10.1.0.5")
		h.attach("n1", "")
	}},
	{"a loop gives out a subnet just as another allocates a task in it", func(h *history) {
		h.front(replicas(1))
		h.make("web.1", running)
		h.update("web", on(""))
		h.tell("web.1", shutdown)
		h.remove("network:front")
		h.allocate("web.1", "front=10.1.0.3")
		h.network("back", "10.1.0.0/24")
	}},
	{"a task copies the endpoint of the spec that it was made from", func(h *history) {
		h.front(replicas(1))
		h.make("web.1", running)
		h.update("web", publish("80:80/host"))
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"what waits is served late after a failed commit", func(h *history) {
		h.waitsForTiny()
		h.failNext()
		h.failed(0)
		h.wait(5 * time.Minute)
		h.serve("web", "tiny=10.2.0.2")
	}},
	{"a task of an unknown past waits for a network that no spec names any more", func(h *history) {
		h.tiny()
		h.create("web", legacy("tiny"), dnsrr, replicas(1))
		h.make("web.1", running)
		h.network("front", "10.1.0.0/29")
		h.update("web", legacy(""), on("front"))
		h.restore()
		h.converge()
	}},
	{"slots of an unknown past are spent", func(h *history) {
		h.deployGlobal("n1", noRestarts)
		h.deploy("n1", noRestarts)
		h.end("web.1", exited)
		h.end("agent.n1", exited)
		h.restore()
		h.converge()
	}},
	{"so is one of a global service with constraints", func(h *history) {
		h.deployGlobal("n1", noRestarts, where("node.id==n1"))
		h.end("agent.n1", exited)
		h.restore()
		h.converge()
	}},
	{"an updater picked a slot just before its node changed back", func(h *history) {
		h.zones()
		h.deploy("n1 n1", inZoneA)
		h.update("web", image("v2"))
		h.status("web", spec.Updating)
		h.settle()
		h.label("n1", "zone=c")
		h.update("web", image("v1"), where("node.labels.zone!=b"))
		h.label("n1", "zone=b")
		h.label("n1", "zone=a")
		h.begin("web.1")
	}},
	{"a task that its service's constraints spared waits for an update that changes them again", func(h *history) {
		h.zones()
		h.deploy("n1", inZoneA)
		h.update("web", where("node.labels.zone!=b"))
		h.label("n1", "zone=c")
		h.converge()
		h.update("web", where("node.labels.zone==d"))
		h.changeLeader()
		h.convergeAs(spec.UpdatePaused)
	}},
	{"scale-up refills a high slot that was spent", func(h *history) {
		h.deploy("n1 n2 n3 n4", noRestarts)
		h.update("web", replicas(2))
		h.drop("web.2")
		h.drop("web.3")
		h.converge()
		h.end("web.4", exited)
		h.converge()
		h.update("web", replicas(3))
		h.run("web.4'", "n1")
	}},
	{"scale-down counts a spent slot, and clears one that lost its node", func(h *history) {
		h.deploy("n1 n1 n1 n2 n3", noRestarts)
		h.end("web.4", exited)
		h.converge()
		h.lose("n3")
		h.tell("web.5", shutdown)
		h.converge()
		h.update("web", replicas(3))
		h.tell("web.3", removed)
		h.tell("web.5", removed)
	}},
	{"scale-down takes a slot that lost its node for one that runs", func(h *history) {
		h.deploy("n1 n2", noRestarts)
		h.lose("n2")
		h.tell("web.2", shutdown)
		h.converge()
		h.update("web", replicas(1))
		h.tell("web.1", removed)
	}},
	{"a global task is not replaced where its attempts may be spent", func(h *history) {
		h.deployGlobal("n1", onFailure(1, 0))
		h.end("agent.n1", failed)
		h.restartAfter(5*time.Second, "agent.n1", "n1")
		h.update("agent", labelled)
		h.end("agent.n1'", failed)
		h.converge()
	}},
	{"a task takes the host port of one that was told to stop", func(h *history) {
		h.join("n1")
		h.create("web", publish("80:80/host"), replicas(1))
		h.serve("web", "80:80/host")
		h.run("web.1", "n1")
		h.retire("web.1")
		h.place("web.1'", "n1", ready)
	}},
	{"a loop restarts a global task on a node that has just been paused", func(h *history) {
		h.deployGlobal("n1")
		h.availability("n1", spec.Pause)
		h.end("agent.n1", failed)
		h.make("agent.n1'", ready)
	}},
	{"an updater replaces a slot that a restart has brought up to date", func(h *history) {
		h.roll("n1 n1")
		h.end("web.2", failed)
		h.restartAfter(5*time.Second, "web.2", "n1")
		h.replace("web.1")
		h.settle()
		h.make("web.2''", ready)
	}},
	{"an update during another pauses at once", func(h *history) {
		h.midRollout("n1 n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 2}))
		h.status("web", spec.UpdatePaused)
		h.settle()
	}},
	{"an update during another waits for its service's address", func(h *history) {
		h.tiny()
		h.midRollout("n1 n1", on("tiny"))
		h.settle()
	}},
	{"stop-first does not wait for a task that never started", func(h *history) {
		h.join("n1")
		h.availability("n1", spec.Pause)
		h.create("web", replicas(1))
		h.make("web.1", running)
		h.allocate("web.1", "")
		h.converge()
		h.update("web", image("v2"))
		h.tell("web.1", shutdown)
		h.make("web.1'", running)
	}},
	{"the updater of an older spec pauses, and that of the present one goes on", func(h *history) {
		h.roll("n1", noRestarts)
		h.botch("web.1")
		h.update("web", image("v3"))
		h.status("web", spec.UpdatePaused)
		h.status("web", spec.Updating)
	}},
	{"an update completes though a task that scale-up made has failed", func(h *history) {
		h.deploy("n1", noRestarts)
		h.update("web", image("v2"), replicas(2))
		h.place("web.2", "n1", running)
		h.end("web.2", failed)
		h.replace("web.1")
		h.convergeAs(spec.UpdateCompleted)
	}},
	{"an update pauses before it starts a new task", func(h *history) {
		h.roll("n1 n1", failing(spec.UpdateConfig{}))
		h.begin("web.2")
		h.botch("web.1")
		h.convergeAs(spec.UpdatePaused)
	}},
	{"the updater of an older spec rolls back", func(h *history) {
		h.roll("n1", failing(rollsBack))
		h.botch("web.1")
		h.update("web", updateConfig(spec.UpdateConfig{}))
		h.rollBack("web")
	}},
	{"the updater of an older spec pauses a rollback", func(h *history) {
		h.roll("n1", noRestarts, rollbackConfig(spec.UpdateConfig{FailureAction: spec.FailureContinue}))
		h.botch("web.1")
		h.accept(h.rollbackOf("web"))
		h.status("web", spec.RollbackPaused)
	}},
}

func TestWhatIsExemptIsNotAccused(t *testing.T) {
	for _, c := range exempt {
		t.Run(c.says, func(t *testing.T) {
			got := written(complete(), false, c.script).judged()
			assert.Empty(t, got.String())
			assert.NotEmpty(t, got.excused)
		})
	}
}

// A rule is excused only in a case that would otherwise break it, or pass
// unproven. So a correct history in which an exemption is used is one that needs it.
func TestEveryExemptionIsListedAndHasANearMissThatNeedsIt(t *testing.T) {
	needed := map[model.Excuse]bool{}
	note := func(faulty bool, script func(*history)) {
		h := written(complete(), faulty, script)
		h.fork = 0
		for _, excuse := range h.judged().excused {
			needed[excuse] = true
		}
	}
	all, scripts := allClauses(), slices.Concat(allowed, exempt)
	for _, list := range all {
		scripts = append(scripts, list...)
	}
	for _, c := range excuses {
		note(false, c.script)
	}
	for _, c := range scripts {
		note(false, c.script)
		note(false, withoutLog(c.script))
	}
	// One rule is excused for the fault of another, which must then stand alone.
	for _, c := range all[spec.RuleAddrNoLeak] {
		note(true, c.script)
	}
	for _, rule := range spec.Rules() {
		for _, e := range rule.Exemptions {
			excuse := model.Excuse{Rule: rule.ID, Reason: e.Reason}
			assert.True(t, needed[excuse], "no near miss needs %v", excuse)
			delete(needed, excuse)
		}
	}
	assert.Empty(t, needed, "the catalogue does not list these")
}

// An exemption that no test reaches would escape the test above.
func TestTheCodeGivesNoReasonThatTheCatalogueLacks(t *testing.T) {
	listed := map[spec.Reason]int{}
	for _, rule := range spec.Rules() {
		for _, e := range rule.Exemptions {
			listed[e.Reason]++
		}
	}
	given := reasonsInCode(t)
	require.NotEmpty(t, given)
	for reason, times := range given {
		assert.LessOrEqual(t, times, listed[reason], "%s is given in more places than there are rules that list it", reason)
	}
}

func reasonsInCode(t *testing.T) map[spec.Reason]int {
	names, err := filepath.Glob("internal/rule*/*/*.go")
	require.NoError(t, err)
	given := map[spec.Reason]int{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			call, _ := node.(*ast.CallExpr)
			if call == nil {
				continue
			}
			if function, _ := call.Fun.(*ast.Ident); function != nil && function.Name == "Excused" {
				require.IsType(t, &ast.BasicLit{}, call.Args[0], "a reason in %s is not written out", name)
				reason, _ := strconv.Unquote(call.Args[0].(*ast.BasicLit).Value)
				given[spec.Reason(reason)]++
			}
		}
	}
	return given
}
