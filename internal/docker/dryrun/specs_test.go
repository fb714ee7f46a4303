package dryrun

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDifferencesNameFieldsAndPassOverWhatIsEmpty(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{`{}`, `{"Labels":{},"Name":"","TaskTemplate":{"Resources":{"Limits":{"Pids":0}},"Networks":[]},"X":null}`, nil},
		{`{"Labels":{}}`, `{"Labels":{"flag":""}}`, []string{"Labels"}},
		{`{}`, `{"TaskTemplate":{"ContainerSpec":{"Args":[""]}}}`, []string{"Args"}},
		{`{"Mode":{"Replicated":{"Replicas":1}}}`, `{"Mode":{"Replicated":{"Replicas":0}}}`, []string{"Replicas"}},
		{
			`{"UpdateConfig":{"Delay":1,"Order":"a"}}`, `{"Name":"web","UpdateConfig":{"Delay":2}}`,
			[]string{"Name", "UpdateConfig"},
		},
	} {
		assert.Equal(t, c.want, differences(json.RawMessage(c.before), json.RawMessage(c.after)), c.after)
	}
}
