package model_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// worded is the inverse of what [history.send] reads.
func worded(changes []spec.Assignment) string {
	var words []string
	for _, a := range changes {
		sign := "+"
		if a.Removed {
			sign = "-"
		}
		words = append(words, sign+string(a.Ref().Kind)+":"+string(a.Ref().ID))
	}
	return strings.Join(words, " ")
}

func contents(h model.Holding) []spec.Assignment { return slices.Collect(h.All()) }

func after(given, change func(*history)) func(*history) {
	return func(h *history) {
		given(h)
		change(h)
	}
}

func TestAssignments(t *testing.T) {
	mounted := using("n1", mounts("secret:db config:site"))
	for _, c := range []struct {
		says   string
		script func(*history)
		holds  string
	}{
		{"an unknown node holds nothing", using("n2", mounts("secret:db")), ""},
		{"a node holds its own tasks", using("n1 n2 n1", labelled), "+task:web.1 +task:web.3"},
		{"a task brings its files", mounted, "+config:site +secret:db +task:web.1"},
		{"a task brings its resources", using("n1", resource("secret:db")), "+secret:db +task:web.1"},
		{"a shared file is held once", using("n1 n1", both(mounts("secret:db"), resource("secret:db"))), "+secret:db +task:web.1 +task:web.2"},
		{"a task that is told to stop keeps its files", after(mounted, func(h *history) { h.tell("web.1", removed) }), "+config:site +secret:db +task:web.1"},
		{"an ended task stays without them", after(mounted, taskFails), "+task:web.1"},
		{"a deleted file is left out", after(using("n1", resource("secret:db")), func(h *history) { h.remove("secret:db") }), "+task:web.1"},
		{"a task that names its node is not held until it is assigned", func(h *history) {
			h.secret("db")
			h.create("agent", global, mounts("secret:db"))
			h.make("agent.n1", running)
			h.allocate("agent.n1", "")
		}, ""},
		{"a task's driver secret is held", answering(reusable), "+secret:db +task:web.1 +task:web.2"},
		{"a volume is not held while pending publish", volumeAt(spec.PendingPublish), ""},
		{"a published volume brings its secrets", volumeAt(spec.Published), "+secret:db +volume:data"},
		{"they outlast it until the node confirms", volumeAt(spec.PendingNodeUnpublish), "+secret:db"},
		{"then they go", volumeAt(spec.PendingUnpublish), ""},
		{"a volume brings no driver secret", func(h *history) {
			h.accept(newDriverSecret("db"))
			h.accept(newVolume("data", "db"))
			h.publication("data", "n1", spec.Published)
		}, "+volume:data"},
	} {
		t.Run(c.says, func(t *testing.T) {
			cluster := written(complete(), false, c.script).judged().state.Cluster()
			assert.Equal(t, c.holds, worded(contents(model.Assignments(cluster, "n1"))))
		})
	}
}

func TestATasksStatusAndVersionAreNoDifference(t *testing.T) {
	holding := func(task spec.Task) model.Holding { return model.Holding{}.Apply([]spec.Assignment{{Task: &task}}) }
	held := holding(spec.Task{ID: "web.1"})
	assert.Empty(t, model.Diff(held, holding(spec.Task{ID: "web.1", Version: 7, State: running})))
	assert.Equal(t, "+task:web.1", worded(model.Diff(held, holding(spec.Task{ID: "web.1", Desired: shutdown}))))
}

// holdings draws from few objects, which share IDs across kinds and come in
// two editions, so that two holdings overlap in every way.
var holdings = rapid.Custom(func(t *rapid.T) (h model.Holding) {
	for _, kind := range []spec.Kind{spec.KindTask, spec.KindSecret, spec.KindConfig, spec.KindVolume} {
		for _, id := range []spec.ID{"a", "b"} {
			edition := rapid.SampledFrom([]string{"", "first", "second"}).Draw(t, "edition")
			a := assignmentOf(spec.Ref{Kind: kind, ID: id})
			switch kind {
			case spec.KindTask:
				a.Task.Spec = &spec.TaskSpec{Image: edition}
			case spec.KindSecret:
				a.Secret.Spec.Data = value(edition)
			case spec.KindConfig:
				a.Config.Spec.Data = value(edition)
			default:
				a.Volume.PublishContext = publishContext(spec.NodeID(edition))
			}
			if edition != "" {
				h = h.Apply([]spec.Assignment{a})
			}
		}
	}
	return h
})

func TestApplyingADiffLeadsToItsEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := holdings.Draw(t, "a"), holdings.Draw(t, "b")
		before := contents(a)
		assert.Equal(t, contents(b), contents(a.Apply(model.Diff(a, b))))
		assert.Equal(t, before, contents(a), "the old holding changed")
	})
}

func TestEqualHoldingsHaveNoDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := holdings.Draw(t, "a")
		assert.Empty(t, model.Diff(a, a))
		assert.Empty(t, model.Diff(a, model.Holding{}.Apply(rapid.Permutation(contents(a)).Draw(t, "order"))))
	})
}

func TestADiffHasNoChangeToSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := holdings.Draw(t, "a"), holdings.Draw(t, "b")
		diff := model.Diff(a, b)
		for i := range diff {
			assert.NotEqual(t, contents(b), contents(a.Apply(slices.Concat(diff[:i], diff[i+1:]))))
		}
	})
}

func TestMergedDiffsEqualTheDiffOfTheEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(holdings, 2, 5).Draw(t, "steps")
		start, end := steps[0], steps[len(steps)-1]
		// To merge is to keep each object's last change, if it changes anything.
		last := map[spec.Ref]spec.Assignment{}
		for i := range steps[1:] {
			for _, change := range model.Diff(steps[i], steps[i+1]) {
				last[change.Ref()] = change
			}
		}
		var merged []spec.Assignment
		for _, change := range last {
			if !assert.ObjectsAreEqual(contents(start), contents(start.Apply([]spec.Assignment{change}))) {
				merged = append(merged, change)
			}
		}
		assert.ElementsMatch(t, strings.Fields(worded(model.Diff(start, end))), strings.Fields(worded(merged)))
		assert.Equal(t, contents(end), contents(start.Apply(merged)))
	})
}
