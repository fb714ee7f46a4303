package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

var (
	runs      = flag.Uint64("runs", 30, "audit so many random runs")
	firstSeed = flag.Uint64("first", 1, "the seed of the first random run")
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// throughAPI is a cluster as Docker would list it, and as an audit reads that.
// Each object was written at the epoch.
func throughAPI(t testing.TB, c model.Cluster, config *spec.ClusterConfig) *dump.Dump {
	var tr translate.Translator
	var text bytes.Buffer
	for _, kind := range spec.Kinds() {
		for _, o := range c.List(kind) {
			require.NoError(t, json.NewEncoder(&text).Encode(asDocker(&tr, c, o)))
		}
	}
	text.WriteString(`{"Volumes":[]}`)
	d, err := dump.ReadFiles([]string{dump.Stdin}, &text)
	if err != nil {
		require.ErrorContains(t, err, "nothing of a swarm")
		d = &dump.Dump{}
	}
	d.Kinds, d.Unfiltered, d.Time = spec.Kinds(), true, epoch
	d.Settings = &dump.Settings{
		Pools: []netip.Prefix{config.Pool}, SubnetBits: config.SubnetBits, HistoryLimit: config.HistoryLimit,
	}
	return d
}

func asDocker(tr *translate.Translator, c model.Cluster, o spec.Object) any {
	switch {
	case o.Service != nil:
		s := tr.WriteService(o.Service, c.Network)
		s.UpdatedAt = epoch
		return s
	case o.Task != nil:
		t := tr.WriteTask(o.Task, c.Network)
		t.UpdatedAt = epoch
		return t
	case o.Network != nil:
		n := tr.WriteNetwork(o.Network)
		n.Created = epoch
		return network.Inspect{Network: n}
	case o.Node != nil:
		n := tr.WriteNode(o.Node)
		n.UpdatedAt = epoch
		return n
	case o.Secret != nil:
		return tr.WriteSecret(o.Secret)
	case o.Config != nil:
		config := tr.WriteConfig(o.Config)
		config.Spec.Data = []byte("data")
		return config
	}
	return tr.WriteVolume(o.Volume)
}

// requestsAddress is true of a state that no engine can be in, since its API has
// no way to ask for an address: a task waits for one, or has one beyond the range.
func requestsAddress(c model.Cluster) bool {
	return slices.ContainsFunc(c.List(spec.KindTask), func(o spec.Object) bool {
		refs := slices.Concat(o.Task.Spec.Networks, cmp.Or(c.Service(o.Task.Service), &spec.Service{}).Spec.LegacyNetworks)
		return slices.ContainsFunc(refs, func(ref spec.NetworkRef) bool {
			beyond := func(s spec.Subnet) bool { return s.Range.IsValid() && !s.Range.Contains(ref.Address) }
			subnets := cmp.Or(c.Network(ref.Network), &spec.Network{}).Subnets
			return ref.Address.IsValid() && (o.Task.State == spec.TaskNew || slices.ContainsFunc(subnets, beyond))
		})
	})
}

// TestTheReferenceImplementationIsNotAccused audits each state at rest as it is
// an hour later, and states after commits in mid-run as they are at once.
func TestTheReferenceImplementationIsNotAccused(t *testing.T) {
	const everyNthCommit = 32
	var atRest, inMotion, passing, unsayable int
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		system := impl.New()
		hello, err := run.Hello(t.Context(), system)
		require.NoError(t, err)
		var c model.Cluster
		var config *spec.ClusterConfig
		var audited spec.Revision
		probing := false
		audit := func(e spec.Event) {
			switch {
			case e.Call != nil && e.Call.Cluster != nil:
				config = e.Call.Cluster
			case e.Barrier == spec.Probing:
				probing = true
			case e.Commit != nil:
				if c = c.Apply(e.Commit); !probing && (uint64(c.Revision())+seed)%everyNthCommit == 0 && !requestsAddress(c) {
					r := Run(throughAPI(t, c, config))
					assert.Zero(t, count(r.Findings, func(f Finding) bool { return f.Certainty == Certain }),
						"seed %d in motion: %q", seed, said(r))
					inMotion, passing = inMotion+1, passing+min(len(r.Findings), 1)
				}
			case e.Barrier != spec.Converged || probing || c.Revision() == audited:
			case requestsAddress(c):
				unsayable, audited = unsayable+1, c.Revision()
			default:
				d := throughAPI(t, c, config)
				d.Time = epoch.Add(time.Hour)
				r := Run(d)
				assert.Zero(t, len(r.Findings), "seed %d at rest, revision %d: %q", seed, c.Revision(), said(r))
				atRest, audited = atRest+1, c.Revision()
			}
		}
		_, err = run.Generated(t.Context(), system, hello, generate.New(generate.Seeded(seed), generate.Options{Hello: hello}),
			run.Options{Record: audit})
		require.NoError(t, err)
	}
	t.Logf("%d runs: %d states at rest, and %d left out; %d in motion, of which %d had a finding that may pass",
		*runs, atRest, unsayable, inMotion, passing)
	assert.GreaterOrEqual(t, atRest, int(*runs)/2)
	assert.Positive(t, passing, "no state was caught in motion")
}
