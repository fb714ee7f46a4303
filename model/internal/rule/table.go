// Package rule is the form in which rules are written. The topics in ../rules
// import it and package terms with a dot, so that a rule reads like its sentence.
//
// A topic has a memory, a fold and a table of rows. For each event the fold
// returns the next memory and the topic's facts. A row names a rule, a kind of
// case and a function. Each case that the facts list goes to the function, which
// returns [Held], [Broken], [Excused] or [None]. A rule may have several rows,
// and is broken if any of them is.
//
// The function gets its facts and its case by value, and its only effect is the
// result. It cannot reach the memory that is kept, or the verdict.
package rule

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/spec"
)

// Table is the rules of one topic, which has a memory M and facts F.
type Table[M, F any] struct {
	fold func(*lifecycle.Facts, M) (M, F)
	rows []Row[F]
}

// NewTable takes a fold and any number of lists of rows.
func NewTable[M, F any](fold func(*lifecycle.Facts, M) (M, F), groups ...[]Row[F]) Table[M, F] {
	return Table[M, F]{fold, slices.Concat(groups...)}
}

// Judge folds an event into the memory, and judges the rows whose moment it is.
func (t Table[M, F]) Judge(j *Judge, m M) M {
	m, facts := t.fold(j.facts, m)
	for i := range t.rows {
		if r := &t.rows[i]; j.takes(&r.Head) {
			r.judge(facts, j, &r.Head)
		}
	}
	return m
}

// Heads describes the rows.
func (t Table[M, F]) Heads() (heads []Head) {
	for _, r := range t.rows {
		heads = append(heads, r.Head)
	}
	return heads
}

// Head says which rules a row can break, when it is judged, and what it must see.
type Head struct {
	Rules []spec.RuleID
	When  spec.Moment
	Needs evidence.Need

	moment moments
	// only is the place in the catalogue of its rule, or -1 if it has several.
	only int
	// A real cluster has rows of its own for some rules.
	onlyLive, notLive bool
	fallback          bool
}

// Row is a rule's word on one kind of case.
type Row[F any] struct {
	Head
	judge func(F, *Judge, *Head)
}

// Cases is a kind of thing that rules judge: when it comes up, and how to list
// those of an event.
type Cases[F, T any] struct {
	when spec.Moment
	List func(F) []T
}

// At makes a kind of case.
func At[F, T any](when spec.Moment, list func(F) []T) Cases[F, T] { return Cases[F, T]{when, list} }

// Rule makes a row. One that needs [Past] is judged on histories alone. Any
// other can also judge one state that shows what it needs.
func Rule[F, T any](id spec.RuleID, c Cases[F, T], judge func(F, T) Result, needs evidence.Need) Row[F] {
	return OneOf([]spec.RuleID{id}, c, judge, needs)
}

// OneOf makes a row whose function names the rule, with [Result.Under].
func OneOf[F, T any](ids []spec.RuleID, c Cases[F, T], judge func(F, T) Result, needs evidence.Need) Row[F] {
	head := Head{Rules: ids, When: c.when, Needs: needs, moment: momentsOf[c.when], only: -1}
	if len(ids) == 1 {
		head.only = place[ids[0]]
	}
	return Row[F]{head, func(f F, j *Judge, head *Head) {
		for _, one := range c.List(f) {
			if r := judge(f, one); r.outcome != noCase {
				j.record(head, r)
			}
		}
	}}
}

// OnlyLive is for a row that judges what the snapshots of a real cluster prove.
func (r Row[F]) OnlyLive() Row[F] {
	r.onlyLive = true
	return r
}

// NotLive is for a row in whose place a real cluster has such a one.
func (r Row[F]) NotLive() Row[F] {
	r.notLive = true
	return r
}

// Fallback is for a row that objects only if no row before it has objected to
// the same event, since that one says better what is wrong.
func (r Row[F]) Fallback() Row[F] {
	r.fallback = true
	return r
}

// What a row needs to see.
const (
	Past = evidence.Past
	// TasksAndNodes is the services, their tasks and where these run.
	TasksAndNodes = evidence.Services | evidence.Tasks | evidence.Nodes
	// Addresses is the networks, and all that may hold an address on one.
	Addresses = evidence.Networks | TasksAndNodes
)
