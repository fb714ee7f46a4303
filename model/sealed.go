package model

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// sealed is the inside of a [State], a [Cluster] or a [Stepper].
//
// The compiler builds the methods of a generic type again in every package that
// can reach it through fields, signatures or inlined code. For the model's forty
// kinds of tree that is two seconds a package. So exported types do not name
// their insides, and what opens them is never inlined.
type sealed any

//go:noinline
func knowledgeOf(s State) *knowledge {
	if s.known == nil {
		return &knowledge{Knowledge: lifecycle.New(), target: rule.NewTarget(spec.Hello{})}
	}
	return s.known.(*knowledge)
}

//go:noinline
func storeOf(c Cluster) *store.Store {
	if c.objects == nil {
		return &store.Store{}
	}
	return c.objects.(*store.Store)
}
