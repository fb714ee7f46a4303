// Package search has what a campaign and a gate share. Both make many runs, and
// boil what goes wrong down to a few findings.
//
// A [Build] makes runs on one instance of a target, and each run has an
// [Outcome]. A violation in it is a [Suspect] until a [Trial] has shrunk it to a
// [Finding]. The [Ledger] counts it all into a report, and says when too little
// was done for a pass.
package search
