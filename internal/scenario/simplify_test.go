package scenario

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

func printed[T Value](all []T) (lines []string) {
	for _, s := range all {
		lines = append(lines, s.String())
	}
	return lines
}

func TestSimplerSteps(t *testing.T) {
	step := parse(t, "service update web --replicas 6 --publish-add 1:2/udp &").Steps[0]
	assert.Equal(t, []string{
		"service update web &",
		"service update web --publish-add 1:2/udp &",
		"service update web --replicas 6 &",
		"service update web --replicas 6 --publish-add 1:2/udp",
		"service update web --replicas 0 --publish-add 1:2/udp &",
		"service update web --replicas 1 --publish-add 1:2/udp &",
		"service update web --replicas 3 --publish-add 1:2/udp &",
		"service update web --replicas 5 --publish-add 1:2/udp &",
		"service update web --replicas 6 --publish-add 1:2 &",
		"service update web --replicas 6 --publish-add 2/udp &",
	}, printed(step.Simpler()))
}

func TestAnInvalidValueHasAValidVariant(t *testing.T) {
	for flag, valid := range map[string]string{
		"--publish 70000:81":           "--publish 8080:81",
		"--publish 65536":              "--publish 80",
		"--restart-delay -1s":          "--restart-delay 0s",
		"--update-max-failure-ratio 2": "--update-max-failure-ratio 0",
	} {
		assert.Contains(t, printed(parse(t, "service create web "+flag).Steps[0].Simpler()), "service create web "+valid)
	}
}

func TestACountPastALimitIsNotLoweredToAHugeLegalOne(t *testing.T) {
	assert.Empty(t, parse(t, "service scale web=1000001").Steps[0].Simpler())
}

func TestClientsAreFlattenedAndAnUpdateIsFoldedIntoItsCreate(t *testing.T) {
	s := parse(t, "service create web -p 80\nclient 1: network create n\nclient 2: service update web --network-add n")
	assert.Equal(t, []string{
		"service create web --publish 80\nnetwork create n\nservice update web --network-add n\n",
		"service create web --publish 80\nnetwork create n &\nservice update web --network-add n &\n",
		"client 1: network create n\nclient 2: service create web --publish 80 --network n\n",
	}, printed(s.SimplerWhole()))
}

func TestEveryVariantParsesAndSimplifyingEnds(t *testing.T) {
	s := parse(t, sample)
	for rounds := 0; ; rounds++ {
		require.Less(t, rounds, 200)
		before := s.String()
		variants := s.SimplerWhole()
		for i, step := range s.Steps {
			for _, variant := range step.Simpler() {
				variants = append(variants, s.replacing(i, i+1, variant))
			}
		}
		require.Equal(t, before, s.String())
		if len(variants) == 0 {
			return
		}
		for _, variant := range variants {
			require.NotEqual(t, before, variant.String())
			require.Equal(t, variant.String(), parse(t, variant.String()).String())
		}
		s = variants[len(variants)-1]
	}
}

func TestFeatures(t *testing.T) {
	s := parse(t, "swarm init --seed 3\nservice update web --publish-add 80 --endpoint-mode dnsrr --image broken:2 &")
	assert.Equal(t, []string{"bad-image", "dynamic-port", "endpoint-mode", "endpoint-mode=dnsrr", "image", "publish", "race", "service-update"}, s.Features())
	assert.Subset(t, AllFeatures(), parse(t, sample).Features())

	const uses = "service create web --network back --rollback-max-failure-ratio "
	for text, want := range map[string][]string{
		"network create back\n" + uses + "1":                  nil,
		"network create back\n" + uses + "2":                  {"invalid-value"},
		"network create back\nnetwork rm back\n" + uses + "1": {"missing-object"},
		uses + "1 --restart-delay -1s":                        {"invalid-value", "missing-object"},
	} {
		flaws := slices.DeleteFunc(parse(t, text).Features(), func(f string) bool { return f != featureInvalidValue && f != featureMissingObject })
		assert.ElementsMatch(t, want, flaws, text)
	}
}

func TestWhatAScenarioNeeds(t *testing.T) {
	portsOnly := spec.Hello{Areas: []spec.Area{spec.AreaPorts}}
	for text, want := range map[string][]string{
		"service create web -p 80 &\nadvance 1s\nstep": nil,
		"service create web --network n":               {"addr"},
		"node join n":                                  {"slots"},
		"node join n\nnetwork ls":                      {"addr"},
		"expect reply refused":                         {"api"},
		"client 1: leader change":                      {"concurrent", "leader-change"},
		"secret create s --driver d":                   {"assign", "secret-drivers"},
	} {
		var got []string
		areas, abilities := parse(t, text).Lacks(portsOnly)
		for _, area := range areas {
			got = append(got, string(area))
		}
		for _, ability := range abilities {
			got = append(got, string(ability))
		}
		assert.Equal(t, want, got, text)
	}
}
