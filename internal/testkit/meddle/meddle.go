// Package meddle makes targets with small faults, for the tests of the search.
package meddle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// System is another behind a function that sees each request first, and may refuse
// it or fail.
type System struct {
	spec.System
	Meddle func(spec.Request) (spec.Code, error)
}

func (s System) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	if code, err := s.Meddle(req); code != spec.Accepted || err != nil {
		return spec.Reply{Code: code}, err
	}
	return s.System.Call(ctx, req)
}

// With is the reference implementation behind a function that may also panic or hang.
func With(meddle func(spec.Request) (spec.Code, error)) search.Target {
	return search.Guarded(func() spec.System { return System{impl.New(), meddle} })
}

// Refusing breaks api.accept whenever one of the faults applies.
func Refusing(faults ...func(spec.Request) bool) search.Target {
	return search.Trusted(func() spec.System {
		return System{impl.New(), func(req spec.Request) (spec.Code, error) {
			if slices.ContainsFunc(faults, func(applies func(spec.Request) bool) bool { return applies(req) }) {
				return spec.Internal, nil
			}
			return spec.Accepted, nil
		}}
	})
}

// DyingAtReset can say hello, and nothing else.
func DyingAtReset() search.Target {
	return With(func(req spec.Request) (spec.Code, error) {
		if req.Op == spec.OpReset {
			return spec.Accepted, errors.New("died")
		}
		return spec.Accepted, nil
	})
}

// Declaring is a system whose hello is edited.
type Declaring struct {
	spec.System
	Edit func(*spec.Hello)
}

func (d Declaring) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := d.System.Call(ctx, req)
	if reply.Hello != nil {
		reply.Hello = new(*reply.Hello)
		d.Edit(reply.Hello)
	}
	return reply, err
}

// Suite parses scenarios, and names them s1, s2 and so on.
func Suite(t *testing.T, texts ...string) (suite []scenario.Scenario) {
	t.Helper()
	for i, text := range texts {
		s, err := scenario.Parse(fmt.Sprint("s", i+1), []byte(text))
		require.NoError(t, err)
		suite = append(suite, s)
	}
	return suite
}

// Text is a report as a terminal shows it.
func Text(t *testing.T, r *report.Report) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, r.WriteText(&b, false))
	return b.String()
}
