package wire_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/testkit/golden"
	"github.com/swarmspec/swarmspec/spec"
)

const schemaPath = "../../../docs/protocol.schema.json"

func TestTheSchemaIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(generateSchema(t), "", "  ")
	require.NoError(t, err)
	// A field takes one line.
	short := regexp.MustCompile(`\n {10,}|\n {8}([}\]])`).ReplaceAllString(string(want), " $1")
	golden.Check(t, schemaPath, short+"\n")
}

// generateSchema gives every struct and every set of words a definition of
// its own. Inferred in one go, they would be repeated wherever they are used.
func generateSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	defs := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[netip.Addr]():       {Type: "string", Description: "An address, such as 10.0.0.2."},
		reflect.TypeFor[netip.Prefix]():     {Type: "string", Description: "A subnet, such as 10.0.0.0/24."},
		reflect.TypeFor[spec.Area]():        oneOf(spec.Areas()),
		reflect.TypeFor[spec.Ability]():     oneOf(spec.Abilities()),
		reflect.TypeFor[spec.Feature]():     oneOf(spec.Features()),
		reflect.TypeFor[spec.Code]():        oneOf(append([]spec.Code{spec.Accepted}, wire.Codes...)),
		reflect.TypeFor[spec.Kind]():        oneOf(append(spec.Kinds(), "")),
		reflect.TypeFor[spec.Op]():          oneOf(wire.Ops),
		reflect.TypeFor[spec.MessageType](): oneOf(wire.MessageTypes),
		reflect.TypeFor[spec.PluginType]():  oneOf([]spec.PluginType{spec.VolumePlugin, spec.NetworkPlugin, spec.LogPlugin}),
		reflect.TypeFor[spec.Protocol](): {
			Type: "string", Pattern: "^(tcp|udp|sctp|[0-9]*)$", Default: json.RawMessage(`"tcp"`),
			Description: "A number is a protocol that Swarm does not know.",
		},
	}
	root := &jsonschema.Schema{
		Schema:      "https://json-schema.org/draft/2020-12/schema",
		Title:       fmt.Sprintf("A line of the swarmspec protocol, version %d", spec.ProtocolVersion),
		Description: "Generated from package spec, whose documentation explains each field.",
		AnyOf:       []*jsonschema.Schema{{Ref: "#/$defs/Request"}, {Ref: "#/$defs/Reply"}},
		Defs:        map[string]*jsonschema.Schema{},
	}
	// A reply may hold only known fields, and a request any. So a struct that
	// both hold has two definitions.
	inRequests, inReplies := maps.Clone(defs), maps.Clone(defs)
	collect(reflect.TypeFor[spec.Request](), inRequests)
	collect(reflect.TypeFor[spec.Reply](), inReplies)
	define(t, root, inReplies, false, reflect.Type.Name)
	define(t, root, inRequests, true, func(typ reflect.Type) string {
		if def, shared := inReplies[typ]; shared && def == nil {
			return "Requested" + typ.Name()
		}
		return typ.Name()
	})
	return root
}

func define(
	t *testing.T, root *jsonschema.Schema, defs map[reflect.Type]*jsonschema.Schema, open bool, name func(reflect.Type) string,
) {
	t.Helper()
	refs := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[[]byte](): {Type: "string", ContentEncoding: "base64"},
	}
	for typ := range defs {
		refs[typ] = &jsonschema.Schema{Ref: "#/$defs/" + name(typ)}
	}
	for typ, def := range defs {
		if def == nil {
			def = structSchema(t, typ, refs)
			if open {
				def.AdditionalProperties = nil
			}
		}
		root.Defs[name(typ)] = def
	}
}

// required has the fields that can never be left out, besides each id.
var required = map[reflect.Type][]string{
	reflect.TypeFor[spec.Request](): {"op"},
	reflect.TypeFor[spec.Hello]():   {"protocol"},
	reflect.TypeFor[spec.Message](): {"node", "stream", "type"},
	reflect.TypeFor[spec.Subnet]():  {"prefix"},
}

func structSchema(t *testing.T, typ reflect.Type, refs map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	t.Helper()
	others := maps.Clone(refs)
	delete(others, typ)
	for field := range typ.Fields() {
		if field.Anonymous {
			delete(others, field.Type)
		}
	}
	def, err := jsonschema.ForType(typ, &jsonschema.ForOptions{TypeSchemas: others})
	require.NoError(t, err)
	def.Required = required[typ]
	if def.Properties["id"] != nil && typ != reflect.TypeFor[spec.Ref]() {
		def.Required = append([]string{"id"}, def.Required...)
	}
	for name, p := range def.Properties {
		if !slices.Contains(def.Required, name) {
			allowNull(p)
		}
	}
	return def
}

// allowNull is for a field that may be left out, which null is the same as.
func allowNull(p *jsonschema.Schema) {
	switch {
	case p.Ref != "":
		*p = jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Ref: p.Ref}, {Type: "null"}}}
	case p.Type != "":
		p.Type, p.Types = "", []string{"null", p.Type}
	}
}

// collect adds the enumerations that a type reaches and, with no schema yet,
// the structs.
func collect(typ reflect.Type, defs map[reflect.Type]*jsonschema.Schema) {
	if _, seen := defs[typ]; seen {
		return
	}
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice:
		collect(typ.Elem(), defs)
	case kind == reflect.Struct:
		defs[typ] = nil
		for field := range typ.Fields() {
			collect(field.Type, defs)
		}
	case typ.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		words := wordsOf(typ)
		defs[typ] = oneOf(append(words, ""))
		defs[typ].Default = json.RawMessage(strconv.Quote(words[0]))
	}
}

// wordsOf counts up until an enumeration prints as a number.
func wordsOf(typ reflect.Type) (words []string) {
	for n := range math.MaxUint8 {
		word := fmt.Sprint(reflect.ValueOf(n).Convert(typ))
		if word == strconv.Itoa(n) {
			break
		}
		words = append(words, word)
	}
	return words
}

func oneOf[W ~string](words []W) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		s.Enum = append(s.Enum, string(word))
	}
	return s
}
