// Package fuzz holds the tests in which the reference implementation and the
// model check each other. It exports nothing. docs/testing.md introduces them.
//
//   - machine_*_test.go: rapid state machines for ports, VIPs, slots and
//     assignments, and one for the whole system. Start with the one for ports.
//     swarm_test.go is what they drive, with its races and leader changes.
//     ci/machines shows that each catches a planted fault.
//   - concurrent_test.go: many clients on real goroutines, for -race and for
//     porcupine.
//   - schedules_test.go: every schedule of small clusters. explore_test.go lists
//     the schedules, and schedules_world_test.go has the moves that they are made of.
//   - steps_test.go: runs decoded from bytes, so that coverage steers them.
//   - plans_test.go: each pure function of the model against what the
//     implementation makes of the same input.
//   - specs_test.go: arbitrary specs against validation, the codec and aliasing.
//   - readers_test.go: raw bytes against all that reads a file or a pipe.
//
// go test is quick and repeatable: rapid has a fixed seed, and the fuzz targets
// replay their corpus. For more,
//
//	RAPID_CHECKS=5000 RAPID_SEED=0 go test ./fuzz -run Machine
//	go test ./fuzz -run Concurrent -histories 2000
//	ci/schedules
//	ci/fuzz 2m
//
// A failure prints a scenario for `swarmspec run`. Keep that as the regression
// test: a saved input changes its meaning whenever the generator changes.
package fuzz
