package model_test

import (
	"flag"
	"maps"
	"math/bits"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// TestMain fixes rapid's seed, so that a run is repeatable unless it asks for
// another with -rapid.seed or RAPID_SEED.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestPlanPorts(t *testing.T) {
	for _, c := range []struct {
		says, want, held string
		allows, forbids  []string
	}{
		{"no ports", "", "30000:80", []string{""}, []string{"30000:80"}},
		{"named and host entries are copied", "80:80 :81/host", "",
			[]string{"80:80 :81/host", ":81/host 80:80"},
			[]string{"80:80", "81:80 :81/host", "80:80 30000:81/host", "80:80/host :81/host", "80:80 80:80 :81/host"}},
		{"a new dynamic entry has any number of the range", ":80", "",
			[]string{"30000:80", "32767:80"}, []string{"", ":80", "29999:80", "32768:80", "30000:81", "30000:80/udp", "30000:80/host", "30000:80 30001:80"}},
		{"a held number stays with its key", ":80 :81", "30007:80",
			[]string{"30007:80 30000:81"}, []string{"30000:80 30007:81"}},
		{"name and protocol are part of the key", ":80/udp :80/web", "30007:80", []string{"30000:80/udp 30000:80/web"}, []string{"30007:80"}},
		{"a named entry takes a held number", ":80 30007:81", "30007:80", []string{"30000:80 30007:81"}, []string{"30007:80 30000:81"}},
		{"a host entry may take it, and need not", ":80 30007:81/host", "30007:80",
			[]string{"30007:80 30007:81/host", "30000:80 30007:81/host"}, []string{"30007:80"}},
		{"it takes none of another protocol", ":80 30007:81/udp", "30007:80",
			[]string{"30007:80 30007:81/udp"}, []string{"30000:80 30007:81/udp"}},
		{"with fewer entries, any held number stays", ":80", "30007:80 30008:80", []string{"30007:80", "30008:80"}, []string{"30009:80"}},
		{"with more entries, every held number stays", ":80 :80 :80", "30007:80 30008:80",
			[]string{"30008:80 30000:80 30007:80"}, []string{"30007:80 30000:80 30001:80", "30007:80 30007:80 30000:80", "30007:80 30008:80"}},
	} {
		t.Run(c.says, func(t *testing.T) {
			plan := model.PlanPorts(ports(c.want), ports(c.held))
			for _, endpoint := range c.allows {
				assert.True(t, plan.Allows(ports(endpoint)), endpoint)
			}
			for _, endpoint := range c.forbids {
				assert.False(t, plan.Allows(ports(endpoint)), endpoint)
			}
		})
	}
}

func TestPlanAddresses(t *testing.T) {
	const front, back, edge = " front=10.1.0.2", " back=10.2.0.2", " ingress=10.255.0.2"
	type ids = []spec.NetworkID
	for _, c := range []struct {
		says             string
		spec             option
		ingress          spec.NetworkID
		held, keep, drop string
		need             ids
	}{
		{says: "no networks, no VIPs", spec: noEndpoint, ingress: "ingress", held: front + edge, drop: front + edge},
		{says: "one on each network", spec: on("front back"), held: back, keep: back, need: ids{"front"}},
		{says: "one on a network that is named twice", spec: on("front front"), need: ids{"front"}},
		{says: "no endpoint spec means VIP mode", spec: both(on("front"), noEndpoint), need: ids{"front"}},
		{says: "the legacy list counts alone", spec: legacy("front"), held: front, keep: front},
		{says: "the task's list overrides it", spec: both(legacy("front"), on("back")), held: front, drop: front, need: ids{"back"}},
		{says: "an ingress port needs the ingress network", spec: publish(":80"), ingress: "ingress", need: ids{"ingress"}},
		{says: "unless there is none", spec: publish(":80")},
		{says: "a host port does not", spec: publish("80:80/host"), ingress: "ingress", held: edge, drop: edge},
		{says: "dnsrr has none", spec: both(on("front"), dnsrr), held: front, drop: front},
		{says: "a second VIP on one network goes", spec: on("front"), held: front + " front=10.1.0.3", keep: front, drop: "front=10.1.0.3"},
		{says: "a VIP without an address is none", spec: on("front"), held: "front", drop: "front", need: ids{"front"}},
	} {
		t.Run(c.says, func(t *testing.T) {
			plan := model.PlanAddresses(newService("web", c.spec).Service, c.ingress, vips(c.held))
			assert.ElementsMatch(t, vips(c.keep), plan.Keep, "keep")
			assert.ElementsMatch(t, vips(c.drop), plan.Drop, "drop")
			assert.ElementsMatch(t, c.need, plan.Need, "need")
		})
	}
}

// layout reads one slot from each character: a letter is its node, in upper
// case if it is running; '?' has no node, and '-' is not filled.
func layout(text string) (filled []model.Slot) {
	for i, c := range text {
		s := model.Slot{Number: uint64(i + 1), Running: 'A' <= c && c <= 'Z'}
		if c != '?' {
			s.Node = spec.NodeID(c | 0x20)
		}
		if c != '-' {
			filled = append(filled, s)
		}
	}
	return filled
}

// victimSets lists every set of the filled slots' numbers.
func victimSets(filled []model.Slot) (sets [][]uint64) {
	for mask := range uint(1) << len(filled) {
		set := make([]uint64, 0, bits.OnesCount(mask))
		for i, s := range filled {
			if mask>>i&1 == 1 {
				set = append(set, s.Number)
			}
		}
		sets = append(sets, set)
	}
	return sets
}

func those(sets [][]uint64, holds func([]uint64) bool) [][]uint64 {
	return slices.DeleteFunc(slices.Clone(sets), func(set []uint64) bool { return !holds(set) })
}

func TestPlanSlots(t *testing.T) {
	type sets = [][]uint64
	for _, c := range []struct {
		says, slots         string
		replicas            uint64
		add                 []uint64
		balanced, preferred sets
	}{
		{"slots count from 1", "", 2, []uint64{1, 2}, sets{{}}, sets{{}}},
		{"holes are filled first", "-A-A", 5, []uint64{1, 3, 5}, sets{{}}, sets{{}}},
		{"high slots are not renumbered", "--AB", 2, nil, sets{{}}, sets{{}}},
		{"the fullest node gives", "AAB", 2, nil, sets{{1}, {2}}, sets{{1}, {2}}},
		{"even nodes give evenly", "AABB", 2, nil, sets{{1, 3}, {2, 3}, {1, 4}, {2, 4}}, sets{{1, 3}, {2, 3}, {1, 4}, {2, 4}}},
		{"a slot with no node goes first", "AAA?", 3, nil, sets{{4}}, sets{{4}}},
		{"one that is not running is preferred", "AbC", 2, nil, sets{{1}, {2}, {3}}, sets{{2}}},
		{"balance comes before that", "AAb", 2, nil, sets{{1}, {2}}, sets{{1}, {2}}},
		{"all may go", "Ab?", 0, nil, sets{{1, 2, 3}}, sets{{1, 2, 3}}},
	} {
		t.Run(c.says, func(t *testing.T) {
			plan, all := model.PlanSlots(c.replicas, layout(c.slots)), victimSets(layout(c.slots))
			assert.Equal(t, c.add, slices.Collect(plan.Add()))
			assert.Equal(t, len(c.balanced[0]), plan.Drop())
			assert.Equal(t, c.balanced, those(all, plan.Balanced))
			assert.Equal(t, c.preferred, those(all, plan.Preferred))
		})
	}
}

func TestVictimsAreDistinctFilledSlots(t *testing.T) {
	plan := model.PlanSlots(1, layout("A-AA"))
	assert.True(t, plan.Balanced([]uint64{4, 1}))
	assert.False(t, plan.Balanced([]uint64{1, 1}))
	assert.False(t, plan.Balanced([]uint64{1, 2}))
	assert.False(t, plan.Balanced([]uint64{1, 2, 3}))
}

func TestAnAbsurdScaleUpIsPlannedLazily(t *testing.T) {
	for slot := range model.PlanSlots(1<<62, layout("AA")).Add() {
		assert.EqualValues(t, 3, slot)
		return
	}
	t.Fatal("no slot was added")
}

// dropOneByOne is scale-down as an orchestrator does it: it takes a slot with
// no node or else one from a fullest node, again and again. It returns every
// set of victims that it can end with, as a mask over the filled slots.
func dropOneByOne(filled []model.Slot, count int) map[uint]bool {
	reached := map[uint]bool{0: true}
	for range count {
		next := map[uint]bool{}
		for gone := range reached {
			copies := map[spec.NodeID]int{}
			for i, s := range filled {
				copies[s.Node] += int(^gone >> i & 1)
			}
			most := slices.Max(slices.Collect(maps.Values(copies)))
			for i, s := range filled {
				if gone>>i&1 == 0 && (s.Node == "" || copies[""] == 0 && copies[s.Node] == most) {
					next[gone|1<<i] = true
				}
			}
		}
		reached = next
	}
	return reached
}

func TestPlanSlotsAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filled := layout(rapid.StringOfN(rapid.RuneFrom([]rune("AaBbCc?-")), 3, 9, -1).Draw(t, "slots"))
		shuffled := rapid.Permutation(filled).Draw(t, "order")
		var idle uint
		for i, s := range filled {
			if !s.Running {
				idle |= 1 << i
			}
		}
		for replicas := range len(filled) + 4 {
			plan := model.PlanSlots(uint64(replicas), shuffled)

			var lowest []uint64
			for n := uint64(1); len(filled)+len(lowest) < replicas; n++ {
				if !slices.ContainsFunc(filled, func(s model.Slot) bool { return s.Number == n }) {
					lowest = append(lowest, n)
				}
			}
			assert.Equal(t, lowest, slices.Collect(plan.Add()))

			balanced, mostIdle := dropOneByOne(filled, max(0, len(filled)-replicas)), 0
			for mask := range balanced {
				mostIdle = max(mostIdle, bits.OnesCount(mask&idle))
			}
			for i, victims := range victimSets(filled) {
				mask := uint(i)
				preferred := balanced[mask] && bits.OnesCount(mask&idle) == mostIdle
				if plan.Balanced(victims) != balanced[mask] || plan.Preferred(victims) != preferred {
					t.Fatalf("down to %d, victims %v should be balanced: %v, preferred: %v", replicas, victims, balanced[mask], preferred)
				}
			}
		}
	})
}
