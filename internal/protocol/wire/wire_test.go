package wire_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

func schemaFor(t *testing.T, def string) func(line string) error {
	t.Helper()
	root := generateSchema(t)
	root.AnyOf, root.Ref = nil, "#/$defs/"+def
	resolved, err := root.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	require.NoError(t, err)
	return func(line string) error {
		var value any
		require.NoError(t, json.Unmarshal([]byte(line), &value))
		return resolved.Validate(value)
	}
}

func requireLoads[T any](t *testing.T, line string) *T {
	t.Helper()
	v := new(T)
	require.NoError(t, wire.Decode([]byte(line), v))
	again, err := json.Marshal(v)
	require.NoError(t, err)
	require.JSONEq(t, line, string(again))
	return v
}

// The sample is excerpts from a run, in version 1 of the protocol. It must load
// for good: never edit it.
func TestTheStoredSampleLoadsAndFitsTheSchema(t *testing.T) {
	sample, err := os.ReadFile("testdata/protocol-v1.txt")
	require.NoError(t, err)
	isRequest, isReply := schemaFor(t, "Request"), schemaFor(t, "Reply")
	for exchange := range slices.Chunk(strings.Split(strings.TrimSpace(string(sample)), "\n"), 2) {
		sent, answered := strings.TrimSpace(exchange[0][1:]), strings.TrimSpace(exchange[1][1:])
		req, reply := requireLoads[spec.Request](t, sent), requireLoads[spec.Reply](t, answered)
		require.NoError(t, wire.CheckEvent(&spec.Event{Call: req}))
		require.NoError(t, wire.CheckReply(reply))
		require.NoError(t, wire.CheckAnswer(req.Op, req.Kind, reply))
		require.NoError(t, isRequest(sent))
		require.NoError(t, isReply(answered))
	}
}

func TestTheSchemaAndTheReaderAgreeOnRepliesThatPeopleWrite(t *testing.T) {
	isReply := schemaFor(t, "Reply")
	for line, good := range map[string]bool{
		`{"id":1,"code":"","objects":null,"hello":null}`:                  true,
		`{"id":1,"objects":[{"service":{"id":"s","endpoint":null}}]}`:     true,
		`{"id":1,"objects":[{"node":{"id":"n","state":"ready"}}]}`:        true,
		`{"id":1,"objects":[{"node":{"id":"n","state":""}}]}`:             true,
		`{"id":1,"objects":[{"node":{"id":"n","state":"up"}}]}`:           false,
		`{"id":1,"objects":[{"node":{"id":"n","state":1}}]}`:              false,
		`{"id":1,"objects":[{"node":{"id":"n","version":-1}}]}`:           false,
		`{"id":1,"objects":[{"service":{"id":"s","previousSpec":null}}]}`: false,
		`{"id":1,"code":"NotFound"}`:                                      false,
		`{"objects":[]}`:                                                  false,
	} {
		var reply spec.Reply
		read := wire.Decode([]byte(line), &reply) == nil && wire.CheckReply(&reply) == nil
		assert.Equal(t, good, read, line)
		assert.Equal(t, good, isReply(line) == nil, line)
	}
}

// edits calls try with each of the small changes that can be made to the
// objects within a JSON value, and undoes it. It leaves out what it has seen.
func edits(value any, path string, seen map[string]bool, try func(what string)) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			edits(element, path, seen, try)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			member := v[name]
			if name == "labels" || name == "context" || name == "publish_context" {
				continue
			}
			if !seen[path+"."+name] {
				v[name] = nil
				try("null")
				delete(v, name)
				try("left out")
			}
			v[name], seen[path+"."+name] = member, true
			edits(member, name, seen, try)
		}
		if !seen[path] {
			v["novelty"], seen[path] = true, true
			try("unknown")
			delete(v, "novelty")
		}
	}
}

func TestTheSchemaAndTheReadersAgreeOnNullAndOnUnknownFields(t *testing.T) {
	sample, err := os.ReadFile("testdata/protocol-v1.txt")
	require.NoError(t, err)
	isRequest, isReply := schemaFor(t, "Request"), schemaFor(t, "Reply")
	seen := map[byte]map[string]bool{'>': {}, '<': {}}
	for line := range strings.Lines(string(sample)) {
		var value any
		require.NoError(t, json.Unmarshal([]byte(line[1:]), &value))
		var nullFits bool
		edits(value, "", seen[line[0]], func(what string) {
			text, err := json.Marshal(value)
			require.NoError(t, err)
			var fits, read bool
			if line[0] == '>' {
				var req spec.Request
				fits, read = isRequest(string(text)) == nil, wire.DecodeKnown(text, &req) == nil &&
					wire.CheckEvent(&spec.Event{Call: &req}) == nil
			} else {
				var reply spec.Reply
				fits, read = isReply(string(text)) == nil, wire.Decode(text, &reply) == nil && wire.CheckReply(&reply) == nil
			}
			// The reader also knows which fields call for others.
			assert.True(t, fits || !read, "only the schema refuses %s", text)
			switch what {
			case "null":
				nullFits = fits
			case "left out":
				assert.Equal(t, fits, nullFits, "null is not the same as left out in %s", text)
			default:
				assert.Equal(t, line[0] == '>', fits, "%s", text)
				assert.Equal(t, fits, read, "%s", text)
			}
		})
	}
}

func TestAnErrorNamesThePlaceAndTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":-1}`:                          "id: it cannot be a JSON number -1",
		`{"objects":{}}`:                     "objects: it cannot be a JSON object",
		`{"objects":[{"node":{"state":1}}]}`: "objects[0].node.state: it cannot be a JSON number",
		`{"objects":[{"node":{"spec":{"rol":1}}}]}`: "" +
			"objects[0].node.spec.rol: unknown field: want one of availability, role, labels",
		`{"id":1,}`: "at byte",
	} {
		assert.ErrorContains(t, wire.Decode([]byte(line), new(spec.Reply)), want)
	}
}

func TestAQuoteHoldsNoPayload(t *testing.T) {
	for line, want := range map[string]string{
		`{"data":{"bytes":"c2VjcmV0"},"name":"key"}`: `{"data":{"bytes":"..."},"name":"key"}`,
		`{"data":{"bytes": "c2VjcmV0`:                `{"data":{"bytes": "..."`,
		`{'data': {'bytes': b'secret'}}`:             `{'data': {'bytes': "..."}}`,
		`{"data":{"Bytes":[115,101,99]}}`:            `{"data":{"Bytes":"..."}}`,
	} {
		assert.Equal(t, want, wire.Quote([]byte(line)))
	}
}
