package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/swarmspec/swarmspec/conformance"
	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/spec"
)

func ExampleCheck() {
	err := conformance.Check(context.Background(), impl.New, conformance.Options{Runs: 10, Strict: true})
	fmt.Println(err)
	// Output: <nil>
}

// noRollback is a control plane that cannot roll back yet.
type noRollback struct{ spec.System }

func newNoRollback() noRollback { return noRollback{impl.New()} }

func (s noRollback) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	if req.Rollback {
		return spec.Reply{Code: spec.Unimplemented}, nil
	}
	return s.System.Call(ctx, req)
}

// The error holds the report, with a shrunk scenario for each finding.
func ExampleCheck_violation() {
	err := conformance.Check(context.Background(), newNoRollback, conformance.Options{Runs: -1})
	fmt.Println(errors.Is(err, conformance.ErrViolation))
	fmt.Println(strings.Contains(err.Error(), `
    service create web
    service rollback web
`))
	// Output:
	// true
	// true
}

// A list of known failures makes a gate of the check before all is done. Written
// scenarios are listed by name, and what random runs find by its features.
func ExampleCheck_known() {
	err := conformance.Check(context.Background(), newNoRollback, conformance.Options{Runs: -1, Known: `
		scenario update-pause-and-roll-back: rollbacks are not written yet
		scenario update-pasted-commands: the same
		scenario api-names-and-versions breaks api.update-effect: the same
		rule api.accept needs service-rollback: the same
	`})
	fmt.Println(err)
	// Output: <nil>
}

// With a baseline, an old fault needs no list.
func ExampleCompare() {
	err := conformance.Compare(context.Background(), newNoRollback, newNoRollback, conformance.Options{Runs: -1})
	fmt.Println(err)
	// Output: <nil>
}
