package generate

import "slices"

// trait is a thing that a run may do. Each run has only some of them
// (swarm testing): a run that does everything rarely does any one thing often
// enough to go deep, and a common fault would end it before a rare one shows.
type trait uint8

const (
	dynamicPorts trait = iota
	namedPorts
	hostPorts
	protocols
	portNames
	crowdedRange

	networks
	tinyPool
	tinyIngress
	carvedSubnets
	takenSubnets
	ingressChurn
	legacyNetworks
	dnsrr
	requestedAddresses
	containers

	replicas
	scaling
	globals
	manySlots
	shortHistory
	settingChanges
	nodeLoss
	drains
	fewNodes
	restartPolicies
	reports
	slowAgents
	badImages

	rollouts
	rolloutSettings
	rollbacks
	stopGraces

	secrets
	configs
	resources
	drivers
	volumes
	streamLoss
	oddPayloads

	// placed gives nodes labels and sizes of their own.
	placed
	constraints
	preferences
	nodeCaps
	reservations
	genericResources
	plugins
	managers
	jobs
	mounts
	topologies
	environment
	anySubnets

	invalid
	unservable
	clashes
	reads
	filters

	removals
	richServices
	repeats
	emptyBlocks
	extremes
	duplicates
	races
	leaderChanges
	// elections change the leader around any move.
	elections
	failedCommits
	lostReplies
	waits
	loneChanges

	traitCount
)

// anyOf lists the traits of which a run needs one. An empty list asks for none.
type anyOf []trait

var (
	always anyOf
	ports  = anyOf{dynamicPorts, namedPorts, hostPorts}
)

// traitSet is the traits that a run has.
type traitSet [traitCount]bool

func (s *traitSet) add(traits ...trait) {
	for _, t := range traits {
		s[t] = true
	}
}

func (s *traitSet) remove(traits ...trait) {
	for _, t := range traits {
		s[t] = false
	}
}

func (s *traitSet) hasAny(traits ...trait) bool {
	return slices.ContainsFunc(traits, func(t trait) bool { return s[t] })
}

// has reports whether the run has any of the traits.
func (g *Generator) has(traits ...trait) bool { return g.traits.hasAny(traits...) }

// allows reports whether the run may draw a row of a table.
func (g *Generator) allows(needed anyOf) bool { return len(needed) == 0 || g.has(needed...) }

// sometimes is true now and then in a run that has the trait.
func (g *Generator) sometimes(t trait, oneIn int) bool { return g.has(t) && g.oneIn(oneIn) }
