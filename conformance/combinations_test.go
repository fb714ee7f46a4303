package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

var (
	combinations = flag.Int("combinations", 100, "how many legal combinations of areas and abilities to try")
	eachWithAll  = flag.Bool("whole-suite", false, "try each combination with every bundled scenario, not with one")
)

// partial is the reference implementation, declaring only a part of what it has,
// and keeping the protocol for that part.
type partial struct {
	*impl.System
	hello spec.Hello
}

func (p partial) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	switch {
	case req.Op == spec.OpHello:
		return spec.Reply{Hello: &p.hello}, nil
	case req.Op == spec.OpSettle && !p.hello.Can(spec.Clock):
		// Settling must then wait out every timer.
		req.Op, req.Duration = spec.OpAdvance, 25*time.Hour
	}
	reply, err := p.System.Call(ctx, req)
	if !p.hello.Can(spec.Clock) {
		reply.Time = 0
	}
	reply.Notices = slices.DeleteFunc(slices.Clone(reply.Notices), func(n spec.Notice) bool {
		return n.Commit != nil && !p.hello.Can(spec.Log)
	})
	for i, n := range reply.Notices {
		if n.Commit != nil && !p.hello.Can(spec.Clock) {
			reply.Notices[i].Commit = new(*n.Commit)
			reply.Notices[i].Commit.Time = 0
		}
	}
	return reply, err
}

func subset[T any](all []T, bits int) (some []T) {
	for i, one := range all {
		if bits&(1<<i) != 0 {
			some = append(some, one)
		}
	}
	return some
}

func TestTheReferencePassesOrGetsAHintWhateverPartOfItIsDeclared(t *testing.T) {
	reply, err := impl.New().Call(t.Context(), spec.Request{Op: spec.OpHello})
	require.NoError(t, err)
	whole, suite := *reply.Hello, scenarios.All()
	whole.Areas = slices.DeleteFunc(slices.Clone(whole.Areas), func(a spec.Area) bool { return a == spec.AreaSystem })
	// There are far too many combinations to list them.
	dice := rand.New(rand.NewPCG(1, 1))
	for tried := 0; tried < *combinations; {
		bits := dice.IntN(1 << (len(whole.Areas) + len(whole.Abilities)))
		hello := whole
		hello.Areas, hello.Abilities = subset(whole.Areas, bits), subset(whole.Abilities, bits>>len(whole.Areas))
		if len(hello.Areas) == 0 || wire.CheckReply(&spec.Reply{ID: 1, Hello: &hello}) != nil {
			continue
		}
		opts := search.Options{
			Target: search.Trusted(func() spec.System { return partial{impl.New(), hello} }),
			Suite:  suite, Runs: 1, Seed: uint64(bits), Strict: true, Partial: true,
			StopAt: func(spec.RuleID) bool { return false }, // Nothing is shrunk.
		}
		if !*eachWithAll {
			opts.Suite = suite[tried%len(suite):][:1]
		}
		r := campaign.Check(t.Context(), opts)
		trouble := slices.DeleteFunc(r.Doubts, isTooLittle)
		for _, f := range r.Findings {
			trouble = append(trouble, fmt.Sprintf("%s: %s\n%s", f.Rule, f.Detail, f.Script))
		}
		if hidden := hiddenArea(hello); hidden != "" && len(trouble) > 0 {
			assert.Regexp(t, "does not declare .*the area "+string(hidden), strings.Join(r.Notes, "\n"))
		} else {
			assert.Empty(t, trouble, "%v %v", hello.Areas, hello.Abilities)
		}
		tried++
	}
}

// hiddenArea is one that the reference implementation cannot help showing in
// the declared ones, though it is not declared itself. It may then be accused,
// with a hint.
func hiddenArea(h spec.Hello) spec.Area {
	switch {
	case h.Covers(spec.AreaPorts) && !h.Covers(spec.AreaAddr):
		return spec.AreaAddr // An ingress port needs an ingress network.
	case h.Covers(spec.AreaAddr) && !h.Covers(spec.AreaSlots):
		return spec.AreaSlots // Tasks take addresses.
	case h.Covers(spec.AreaSlots) && !h.Covers(spec.AreaTasks):
		return spec.AreaTasks // An assigned task waits for its agent.
	}
	return ""
}

// isTooLittle is a doubt that one run with few areas may well leave.
func isTooLittle(doubt string) bool {
	return doubt == "no rule had anything to judge" || doubt == "1 random run did too little to tell"
}
