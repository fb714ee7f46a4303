// Package model says what a Swarm control plane may do. It is pure: no I/O, no
// clock, no randomness, no goroutines, and no argument is ever modified.
//
// The model judges, it does not predict. Any free port, any free address and
// several scale-down victims are equally right, so it states conditions on
// what was observed. It must never accuse a correct system.
//
// # The specification
//
// Four functions say what a spec calls for, and each can be called alone:
//
//   - [PlanPorts]: which numbers stay, are named, or are free choices;
//   - [PlanAddresses]: which VIPs stay, go, or are missing;
//   - [PlanSlots]: which slots to add, or which may be dropped;
//   - [Assignments]: what a node must hold.
//
// Three more say what may and must happen:
//
//   - [Refusals]: the reasons to turn a control call down;
//   - [Causes]: the reasons that permit a loop to write a task;
//   - [Due]: what the cluster still owes, and by when or what it waits for.
//
// # The judge
//
// [Step] judges a history one [spec.Event] at a time, and [Judge] one state alone.
// An event passes through these packages, in the folder internal:
//
//   - evidence says what it shows, and how surely. Only this package knows whether
//     there is a log, snapshots or one state.
//   - lifecycle says why each write may have happened, and what was owed.
//   - rules has a folder for each topic, with its memory, cases and rules. Package
//     rule says how to read one, and package terms defines its words.
//
// [State] and [Cluster] are persistent values: an old one stays valid, and any
// number of goroutines may read it.
//
// # For the tester
//
// [Probes] says what to ask for to draw out a leak. [Objection], [Replay] and
// [View] are the sequential specifications that package linearizability gives
// to porcupine.
package model
