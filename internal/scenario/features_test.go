package scenario

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

func TestFeatures(t *testing.T) {
	s := parse(t, "swarm init --seed 3\nservice update web --publish-add 80 --endpoint-mode dnsrr --image broken:2 &")
	assert.Equal(t, []string{
		"bad-image", "dynamic-port", "endpoint-mode", "endpoint-mode=dnsrr", "image", "publish", "race", "service-update",
	}, s.Features())
	assert.Subset(t, AllFeatures(), parse(t, sample).Features())

	const uses = "service create web --network back --rollback-max-failure-ratio "
	for text, want := range map[string][]string{
		"network create back\n" + uses + "1":                  nil,
		"network create back\n" + uses + "2":                  {"invalid-value"},
		"network create back\nnetwork rm back\n" + uses + "1": {"missing-object"},
		uses + "1 --restart-delay -1s":                        {"invalid-value", "missing-object"},
	} {
		flaws := slices.DeleteFunc(parse(t, text).Features(), func(f string) bool {
			return f != featureInvalidValue && f != FeatureMissingObject
		})
		assert.ElementsMatch(t, want, flaws, text)
	}
}

func TestWhatAScenarioNeeds(t *testing.T) {
	portsOnly := spec.Hello{Areas: []spec.Area{spec.AreaPorts}}
	for text, want := range map[string][]string{
		"service create web -p 80 &\nadvance 1s\nstep":                         nil,
		"service create web --network n":                                       {"addr"},
		"node join n":                                                          {"slots"},
		"node join n\nnetwork ls":                                              {"addr"},
		"expect reply refused":                                                 {"api"},
		"client 1: leader change":                                              {"concurrent", "leader-change"},
		"service create web --reserve-cpu 1 -e A=1":                            {"placement", "opaque"},
		"service create web --mode global-job":                                 {"jobs"},
		"service create web --mount dst=/a":                                    {"opaque"},
		"service create web --mount type=cluster,dst=/a":                       {"mounts"},
		"service update web --constraint-rm a==b":                              {"placement"},
		"service create web --platform linux/":                                 {"placement"},
		"volume rm v":                                                          {"assign", "volumes"},
		"volume rm v --force=false":                                            {"assign", "mounts", "volumes"},
		"node update n --label-add a=b":                                        {"slots", "placement"},
		"service create web -p 80\nexpect service web --rule ports.unique":     nil,
		"service create web &\nexpect reply accepted":                          {"log"},
		"service update web\nexpect service web --rule ports.unique":           {"clock"},
		"service update web\nconverge\nexpect service web --rule ports.unique": nil,
		"expect service web --rule addr.unique":                                {"addr"},
		"secret create s --driver d":                                           {"assign", "secret-drivers"},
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

func TestAScenarioIsDeniedWhatATargetIsWithout(t *testing.T) {
	for text, want := range map[string][]spec.Feature{
		"service create web --network n --update-order stop-first": nil,
		"service create web -p 80-81":                              {spec.FeatureVIPs, spec.FeatureIngressPorts},
		"service create web -p target=80,mode=host --mode global":  {spec.FeatureHostPorts, spec.FeatureGlobal},
		"service create web --endpoint-mode dnsrr":                 {spec.FeatureDNSRR},
		"service rollback web --rollback-order start-first":        {spec.FeatureStartFirst, spec.FeatureRollback},
	} {
		assert.Equal(t, want, parse(t, text).Denied(spec.Hello{Without: spec.Features()}), text)
		assert.Empty(t, parse(t, text).Denied(spec.Hello{}), text)
	}
}
