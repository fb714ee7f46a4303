package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

// talkative answers a settle with all its notices.
type talkative []spec.Notice

func (notices talkative) Call(_ context.Context, req spec.Request) (spec.Reply, error) {
	if req.Op == spec.OpSettle {
		return spec.Reply{ID: req.ID, Notices: notices}, nil
	}
	return spec.Reply{ID: req.ID}, nil
}

func TestNoticesThatPassTheLimitComeWithTheNextPolls(t *testing.T) {
	defer func(usual int) { longestReply = usual }(longestReply)
	longestReply = 300
	var all, got talkative
	requests := `{"id":1,"op":"settle"}` + "\n"
	for i := range 40 {
		all = append(all, spec.Notice{Log: &spec.LogLine{Text: strings.Repeat("x", 5*i)}})
		requests += fmt.Sprintf(`{"id":%d,"op":"poll"}`+"\n", i+2)
	}
	var out strings.Builder
	require.NoError(t, Serve(t.Context(), all, strings.NewReader(requests), &out))
	var id spec.RequestID
	for line := range strings.Lines(out.String()) {
		var reply spec.Reply
		require.NoError(t, json.Unmarshal([]byte(line), &reply))
		got, id = append(got, reply.Notices...), id+1
		assert.LessOrEqual(t, len(line), longestReply)
		assert.Equal(t, id, reply.ID)
		assert.Equal(t, len(got) < len(all), reply.More)
	}
	assert.Equal(t, all, got)
}
