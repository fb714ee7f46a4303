package fuzz

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

func requireSafeToPrint(t *testing.T, text string) {
	t.Helper()
	require.False(t, strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }), "%q", text)
}

func FuzzScenarioParser(f *testing.F) {
	for _, sc := range scenarios.All() {
		f.Add([]byte(sc.String()))
	}
	f.Add([]byte(`me@host:~$ echo a | sudo docker -H h service create --name a -e "A=\$B" -p 1-2:3-4 b sh -c 'c' 2>&1; sleep 1`))
	f.Add([]byte("docker network create -d overlay --subnet 10.1.0.0/24 \\\n  --gateway=10.1.0.9 -- a && docker volume create --secret k=s v"))
	f.Fuzz(func(t *testing.T, data []byte) {
		sc, err := scenario.Parse("input", data)
		if err != nil {
			require.ErrorAs(t, err, new(*scenario.Error))
			requireSafeToPrint(t, err.Error())
			return
		}
		sc.Comment = ""
		again, err := scenario.Parse("printed", []byte(sc.String()))
		require.NoError(t, err, sc.String())
		require.Equal(t, sc.String(), again.String())
	})
}

func FuzzKnownList(f *testing.F) {
	f.Add([]byte("# Ours.\nscenario a.swarm breaks addr.unique, ports.sticky: old\r\nrule addr.unique needs network mode=global: older\n"))
	f.Add([]byte("scenario .swarm: it has no name"))
	f.Add([]byte("scenario a:\x1c"))
	words := known.VocabularyOf(nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := known.Parse("input", data, words)
		if err != nil {
			requireSafeToPrint(t, err.Error())
			return
		}
		list.Finding(spec.RuleAddrUnique, words.Features)
		requireSafeToPrint(t, list.String())
		again, err := known.Parse("printed", []byte(list.String()), words)
		require.NoError(t, err, list.String())
		require.Equal(t, list.String(), again.String())
	})
}

// sampleHistories are short runs that between them have every sort of event.
func sampleHistories(f *testing.F) (samples [][]spec.Event) {
	f.Helper()
	system, hello := reference(f)
	logless := hello
	logless.Abilities = []spec.Ability{spec.Clock, spec.Concurrent}
	for _, text := range []string{
		"network create a --subnet 10.1.0.0/29\nservice create web --network a -p 80\nservice update web --image new",
		"secret create key\nvolume create data --secret source=key,target=k\nvolume publish data node1\nservice create web --secret key",
		"service create web --replicas 0\nclient 1: service update web --lose-reply\nclient 2: service rm web\nclient 3: service ls",
	} {
		for _, declared := range []spec.Hello{hello, logless} {
			var events []spec.Event
			r := run.Start(f.Context(), system, declared, nil, run.Options{Record: func(e spec.Event) { events = append(events, e) }})
			r.Do(stepsOf(f, "%s", text)...)
			samples = append(samples, events)
		}
	}
	return samples
}

// FuzzProtocolReader holds the quick decoder to the standard library's.
func FuzzProtocolReader(f *testing.F) {
	for _, events := range sampleHistories(f)[:3] {
		for _, e := range events {
			if e.Commit != nil || e.Message != nil {
				e.Reply = &spec.Reply{ID: 1, Notices: []spec.Notice{{Commit: e.Commit, Message: e.Message}}}
			}
			if line, err := json.Marshal(e.Reply); err == nil && len(line) > 64 {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		line, _ := wire.NewLines(bytes.NewReader(data)).Next()
		requireSafeToPrint(t, wire.Quote(line))
		var got, want spec.Reply
		if err := wire.Decode(line, &got); err != nil {
			requireSafeToPrint(t, err.Error())
			return
		}
		require.NoError(t, json.Unmarshal(line, &want))
		require.Equal(t, encode(t, want), encode(t, got))
		if err := wire.CheckReply(&got); err != nil {
			requireSafeToPrint(t, err.Error())
		}
	})
}

// FuzzHistoryReader also has all that verify does judge what was read, which
// may be any nonsense: a history that is well formed must never cause a panic.
func FuzzHistoryReader(f *testing.F) {
	for _, events := range sampleHistories(f) {
		f.Add(saved(f, events))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := history.NewReader(bytes.NewReader(data))
		state := model.New()
		var events []spec.Event
		for e := range r.Events() {
			state, _ = model.Step(state, e)
			events = append(events, e)
		}
		if err := r.Err(); err != nil {
			require.ErrorAs(t, err, new(*history.Error))
			requireSafeToPrint(t, err.Error())
		}
		model.Waiting(state)
		for _, ignoreLog := range []bool{false, true} {
			order := linearizability.Check(t.Context(), events, linearizability.Options{IgnoreLog: ignoreLog, Budget: 10_000})
			requireSafeToPrint(t, order.Reason)
			if order.Outcome == linearizability.Illegal {
				require.NoError(t, order.WritePage(io.Discard))
			}
		}
	})
}
