package model_test

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// A service with one dynamic port gains a second. The first keeps its number.
func ExamplePlanPorts() {
	want := []spec.Port{{Target: 80}, {Target: 443}}
	held := []spec.Port{{Target: 80, Published: 30000}}
	plan := model.PlanPorts(want, held)

	fmt.Println(plan.Allows([]spec.Port{{Target: 80, Published: 30000}, {Target: 443, Published: 31234}}))
	fmt.Println(plan.Allows([]spec.Port{{Target: 80, Published: 30001}, {Target: 443, Published: 30002}}))
	// Output:
	// true
	// false
}

// A service leaves one of its networks, and publishes a port.
func ExamplePlanAddresses() {
	want := spec.ServiceSpec{
		Task:     spec.TaskSpec{Networks: []spec.NetworkRef{{Network: "front"}}},
		Endpoint: &spec.EndpointSpec{Ports: []spec.Port{{Target: 80}}},
	}
	plan := model.PlanAddresses(&want, "ingress", []spec.VIP{
		{Network: "front", Address: netip.MustParseAddr("10.1.0.2")},
		{Network: "back", Address: netip.MustParseAddr("10.2.0.2")},
	})

	fmt.Println("keep", plan.Keep)
	fmt.Println("drop", plan.Drop)
	fmt.Println("need", plan.Need)
	// Output:
	// keep [{front 10.1.0.2}]
	// drop [{back 10.2.0.2}]
	// need [ingress]
}

func ExamplePlanSlots() {
	filled := []model.Slot{
		{Number: 1, Node: "n1", Running: true},
		{Number: 3, Node: "n1"},
		{Number: 4, Node: "n2", Running: true},
	}
	fmt.Println("up to 5, add", slices.Collect(model.PlanSlots(5, filled).Add()))

	down := model.PlanSlots(2, filled)
	for _, slot := range filled {
		victims := []uint64{slot.Number}
		fmt.Println("down to 2, drop", victims, "balanced:", down.Balanced(victims), "preferred:", down.Preferred(victims))
	}
	// Output:
	// up to 5, add [2 5]
	// down to 2, drop [1] balanced: true preferred: false
	// down to 2, drop [3] balanced: true preferred: true
	// down to 2, drop [4] balanced: false preferred: false
}

// When a task ends, its node keeps the task and loses the secret.
func ExampleAssignments() {
	task := spec.Task{
		ID: "web.1", Node: "n1", State: spec.TaskRunning,
		Spec: &spec.TaskSpec{Secrets: []spec.SecretRef{{Secret: "db"}}},
	}
	before := model.Cluster{}.Apply(&spec.Commit{Changes: []spec.Change{
		{Object: spec.Object{Secret: &spec.Secret{ID: "db"}}},
		{Object: spec.Object{Task: &task}},
	}})
	ended := task
	ended.State = spec.TaskFailed
	after := before.Apply(&spec.Commit{Changes: []spec.Change{{Object: spec.Object{Task: &ended}}}})

	held := model.Assignments(before, "n1")
	for a := range held.All() {
		fmt.Println("holds", a.Ref())
	}
	for _, a := range model.Diff(held, model.Assignments(after, "n1")) {
		fmt.Println("change", a.Ref(), "removed:", a.Removed)
	}
	// Output:
	// holds {secret db}
	// holds {task web.1}
	// change {secret db} removed: true
}

// A system turns down a call that no rule is against.
func ExampleStep() {
	state := model.New()
	for _, event := range []spec.Event{
		{Hello: &spec.Hello{Protocol: spec.ProtocolVersion, Areas: []spec.Area{spec.AreaAPI}}},
		{Call: &spec.Request{ID: 1, Op: spec.OpReset}},
		{Reply: &spec.Reply{ID: 1}},
		{Call: &spec.Request{ID: 2, Op: spec.OpCreate, Kind: spec.KindService, Service: &spec.ServiceSpec{
			Name: "web", Mode: spec.Replicated, Task: spec.TaskSpec{Image: "nginx"},
		}}},
		{Reply: &spec.Reply{ID: 2, Code: spec.InvalidArgument}},
	} {
		var verdict model.Verdict
		state, verdict = model.Step(state, event)
		for _, v := range verdict.Violations {
			fmt.Printf("%s: %s\n", v.Rule, v.Detail)
		}
	}
	// Output:
	// api.accept: service create web was refused as invalid-argument, and no rule is against it
}
