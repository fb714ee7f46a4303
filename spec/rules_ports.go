package spec

// The rules about published ports.
const (
	RulePortsUnique       RuleID = "ports.unique"
	RulePortsRange        RuleID = "ports.range"
	RulePortsMatch        RuleID = "ports.match"
	RulePortsEndpointSpec RuleID = "ports.endpoint-spec"
	RulePortsSticky       RuleID = "ports.sticky"
	RulePortsStickyEdit   RuleID = "ports.sticky-edit"
	RulePortsHostClear    RuleID = "ports.host-clear"
	RulePortsNoLeak       RuleID = "ports.no-leak"
)

var portsRules = []Rule{
	{
		ID: RulePortsUnique, Level: Must, When: []Moment{OnCommit},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text:          "An ingress (protocol, published port) stands once across all endpoints.",
		Source: "Only SwarmKit's behaviour: its port allocator. It is plainly needed, since a port can lead to " +
			"one service alone.",
	},
	{
		ID: RulePortsRange, Level: Must, When: []Moment{OnCommit},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text: "A newly chosen number lies in the dynamic range, 30000-32767. An entry that turns from " +
			"named to dynamic may keep its number.",
		Source: "Docker's docs: Swarm mode key concepts, on load balancing.",
		Exemptions: []Exemption{
			{"older-spec", "An older spec named the number, and a loop may still be acting on it."},
			{"specs-unknown", "Writes overlapped on a target without a log, and any of them may have named the " +
				"number."},
		},
	},
	{
		ID: RulePortsMatch, Level: Must, When: []Moment{OnConverged},
		Text: "Unless the service is blocked, its endpoint's ports equal its spec's as a multiset, " +
			"dynamic ones filled in. Host entries are copied as they are: 0 stays 0. No endpoint " +
			"spec, no ports.",
		Source: "SwarmKit's objects.proto: Endpoint. Its types.proto: PortConfig.",
		Exemptions: []Exemption{
			{"service-blocked", "The service waits for a cause that the model can name: see addr.progress."},
		},
	},
	{
		ID: RulePortsEndpointSpec, Level: Should, When: []Moment{OnConverged},
		Text:   "Unless the service is blocked, its endpoint records the current endpoint spec.",
		Source: "Only SwarmKit's behaviour: its allocator.",
		Exemptions: []Exemption{
			{"service-blocked", "The service waits for a cause that the model can name: see addr.progress."},
		},
	},
	{
		ID: RulePortsSticky, Level: Must, When: []Moment{OnCommit},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text: "While the number of ports stays the same, an entry that has been dynamic in every spec " +
			"since it got its number keeps it, also across a leader change. Named entries are matched " +
			"first, and may take it. Entries with one key are interchangeable.",
		Source: "Only SwarmKit's behaviour: its port allocator, whose comments call this sticky allocation. It is " +
			"plainly needed, since clients outside the swarm go on using the number.",
		Exemptions: []Exemption{
			{"not-promised", "A number is protected from the first rest at which the endpoint matches the " +
				"spec, or at once if the service has had one spec since the last. It is not if it was once named, " +
				"or a spec in between did not need it."},
		},
	},
	{
		ID: RulePortsStickyEdit, Level: Should, When: []Moment{OnCommit},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text:          "A dynamic port keeps its number when other ports of its service are added or removed.",
		Source:        "Nobody promises it, and SwarmKit may renumber.",
	},
	{
		ID: RulePortsHostClear, Level: Should, When: []Moment{OnCommit},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text: "A newly chosen number is not one that a spec has named, in either mode, since before the " +
			"last settle.",
		Source: "Nobody promises it: SwarmKit's port allocator does not know of host ports.",
		Exemptions: []Exemption{
			{"named-lately", "The number has been named only since the last rest, and a loop may not know."},
		},
	},
	{
		ID: RulePortsNoLeak, Level: Must, When: []Moment{OnProbe},
		NeedsFeatures: []Feature{FeatureIngressPorts},
		Text:          "A port that no endpoint lists and no spec names can be had.",
		Open: "The probe asks for up to 128 free ports: those that were once in use, and their " +
			"neighbours in the dynamic range.",
		Source: "SwarmKit's types.proto: PortConfig, by which an available port is assigned. Docker's docs: Swarm " +
			"mode key concepts, by which any unused port can be named.",
		Exemptions: []Exemption{
			{"address-leaked", "The probe needs an address too, and addr.no-leak has found one missing."},
		},
	},
}
