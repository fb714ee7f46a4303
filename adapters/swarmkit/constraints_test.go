package main

import (
	"testing"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/manager/constraint"

	"github.com/swarmspec/swarmspec/internal/testkit/constraints"
	"github.com/swarmspec/swarmspec/internal/testkit/golden"
	"github.com/swarmspec/swarmspec/spec"
)

func TestTheTableOfConstraintsHasSwarmKitsAnswers(t *testing.T) {
	wellFormed := func(text string) bool {
		_, err := constraint.Parse([]string{text})
		return err == nil
	}
	meets := func(text string, n *spec.Node) bool {
		node := &api.Node{ID: string(n.ID), Spec: *toNodeSpec(&n.Spec), Role: toRole(n.Spec.Role)}
		if d := n.Description; d != nil {
			node.Description, node.Status.Addr = toDescription(d), d.Address.String()
		}
		parsed, _ := constraint.Parse([]string{text})
		return constraint.NodeMatches(parsed, node)
	}
	golden.Check(t, "../../internal/testkit/constraints/answers.txt", constraints.Answer(wellFormed, meets))
}
