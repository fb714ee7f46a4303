package stdio_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

func manual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/protocol.md")
	require.NoError(t, err)
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

func TestTheManualHasEveryWordOfTheProtocol(t *testing.T) {
	page := manual(t)
	words := fmt.Sprint(wire.Ops, spec.Areas(), spec.Abilities(), spec.Features(), wire.Codes, wire.MessageTypes)
	for _, word := range regexp.MustCompile(`[a-z-]+`).FindAllString(words, -1) {
		assert.True(t, strings.Contains(page, "`"+word+"`"), word)
	}
	assert.Contains(t, page, fmt.Sprintf("at most %d MiB", wire.MaxLine>>20))
	assert.Contains(t, page, fmt.Sprintf("over %.0f s", stdio.DefaultTimeout.Seconds()))
}

// The transcripts must be what the reference implementation says, but for the
// values that any target may choose.
func TestTheManualsTranscripts(t *testing.T) {
	reference := impl.New()
	defer reference.Close()
	for name, system := range map[string]spec.System{"ports": portsOnly{reference}, "full": reference} {
		blocks := regexp.MustCompile("(?s)```transcript "+name+"\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
		require.NotEmpty(t, blocks)
		chosen := choices{}
		for _, block := range blocks {
			for exchange := range slices.Chunk(strings.Split(strings.TrimSpace(block[1]), "\n"), 2) {
				request, want := exchange[0][len("> "):], exchange[1][len("< "):]
				var got strings.Builder
				require.NoError(t, stdio.Serve(t.Context(), system, strings.NewReader(chosen.apply(request)), &got))
				chosen.learn(want, got.String())
				require.JSONEq(t, remarks.ReplaceAllString(chosen.apply(want), ""),
					remarks.ReplaceAllString(got.String(), ""), request)
			}
		}
	}
}

var (
	choice  = regexp.MustCompile(`"(id|object)":("[^"]*")|"(version|vxlans|results_in)":(\d+|\[\d+\]|"[^"]*")`)
	remarks = regexp.MustCompile(`,"error":"(\\.|[^"])*"`)
)

// choices maps the manual's IDs and versions to the target's.
type choices map[string]string

func split(match []string) (field, key, value string) {
	return match[1] + match[3], match[3] + ":" + match[2] + match[4], match[2] + match[4]
}

func (c choices) learn(want, got string) {
	wanted, made := choice.FindAllStringSubmatch(want, -1), choice.FindAllStringSubmatch(got, -1)
	for i := range min(len(wanted), len(made)) {
		if _, key, _ := split(wanted[i]); c[key] == "" {
			_, _, c[key] = split(made[i])
		}
	}
}

func (c choices) apply(line string) string {
	return choice.ReplaceAllStringFunc(line, func(text string) string {
		if field, key, _ := split(choice.FindStringSubmatch(text)); c[key] != "" {
			return fmt.Sprintf("%q:%s", field, c[key])
		}
		return text
	})
}

// portsOnly shows no more of a system than the manual's smallest target has.
type portsOnly struct{ spec.System }

func (p portsOnly) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	whole, err := p.System.Call(ctx, req)
	reply := spec.Reply{ID: whole.ID, Code: whole.Code, Error: whole.Error}
	switch {
	case err != nil:
		return reply, err
	case req.Op == spec.OpHello:
		reply.Hello = &spec.Hello{Protocol: whole.Hello.Protocol, Name: "mine", Areas: []spec.Area{spec.AreaPorts}}
	case req.Op == spec.OpReset:
		ingress := &spec.NetworkSpec{Name: "ingress", Ingress: true}
		_, err = p.System.Call(ctx, spec.Request{ID: 1000, Op: spec.OpCreate, Kind: spec.KindNetwork, Network: ingress})
	}
	for _, o := range whole.Objects {
		s := *o.Service
		if s.Endpoint != nil {
			s.Endpoint = &spec.Endpoint{Spec: s.Endpoint.Spec, Ports: s.Endpoint.Ports}
		}
		reply.Objects = append(reply.Objects, spec.Object{Service: &s})
	}
	return reply, err
}
