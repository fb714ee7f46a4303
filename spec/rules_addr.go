package spec

// The rules about networks and addresses.
const (
	RuleAddrSubnets      RuleID = "addr.subnets"
	RuleAddrRangeOverlap RuleID = "addr.range-overlap"
	RuleAddrUnique       RuleID = "addr.unique"
	RuleAddrInSubnet     RuleID = "addr.in-subnet"
	RuleAddrVIPs         RuleID = "addr.vips"
	RuleAddrSticky       RuleID = "addr.sticky"
	RuleAddrTasks        RuleID = "addr.tasks"
	RuleAddrTaskEndpoint RuleID = "addr.task-endpoint"
	RuleAddrRequested    RuleID = "addr.requested"
	RuleAddrNodes        RuleID = "addr.nodes"
	RuleAddrNodeRetry    RuleID = "addr.node-retry"
	RuleAddrProgress     RuleID = "addr.progress"
	RuleAddrNoLeak       RuleID = "addr.no-leak"
	RuleAddrSubnetReuse  RuleID = "addr.subnet-reuse"
	RuleAddrRetry        RuleID = "addr.retry"
	RuleAddrContainers   RuleID = "addr.containers"
	RuleAddrNodeJoins    RuleID = "addr.node-joins"
)

var addrRules = []Rule{
	{
		ID: RuleAddrSubnets, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Allocated subnets do not overlap, and VXLAN IDs differ. A requested subnet, range and " +
			"gateway are honoured; otherwise a subnet comes from the pool (default: /24s of " +
			"10.0.0.0/8). A network whose subnet is taken waits, or is refused.",
		Open: "A request such as 0.0.0.0/26 may be refused, taken as it stands, or served with any /26 of the " +
			"pool, as Docker 29 does. An IPv6 subnet is refused or allocated. The overlap of a subnet that comes " +
			"with a range is left to addr.range-overlap.",
		Source: "Docker's docs: Manage swarm service networks, on subnets and address pools, and docker network " +
			"create, on overlaps. SwarmKit's types.proto: IPAMConfig. Distinct VXLAN IDs are plainly needed to " +
			"keep networks apart.",
	},
	{
		ID: RuleAddrRangeOverlap, Level: Should, When: []Moment{OnCommit},
		Text: "A subnet that comes with a range overlaps no other either.",
		Open: "Where it is not known which of two subnets came first, a range on either puts the case here.",
		Source: "Docker's docs: docker network create says that an overlap fails. But its allocator knowingly skips " +
			"the check if there is a range, and a test holds it to that (moby/moby#46756).",
	},
	{
		ID: RuleAddrSubnetReuse, Level: Should, When: []Moment{OnCommit},
		NeedsAreas: []Area{AreaSlots},
		Text: "A network gets no subnet in which an unended task still has an address from a removed " +
			"network: two containers would then share it.",
		Source: "Nobody promises it. Docker's docs say that the subnet of a removed network is used again, and SwarmKit " +
			"does so at once.",
		Exemptions: []Exemption{
			{"task-came-lately", "The task got its address after the last rest, and a loop may not know of " +
				"it."},
		},
	},
	{
		ID: RuleAddrUnique, Level: Must, When: []Moment{OnCommit},
		Text: "On one network the gateway, VIPs, addresses of unended tasks and node attachments all " +
			"differ.",
		Source: "Only SwarmKit's behaviour: its allocator. It is plainly needed, or packets reach the wrong " +
			"container.",
		Exemptions: []Exemption{
			{"network-removed", "The network is gone, and a loop may not have seen it go."},
		},
	},
	{
		ID: RuleAddrInSubnet, Level: Must, When: []Moment{OnCommit},
		Text: "An address lies in a subnet of its network; unless requested, inside its range if it has one; " +
			"and in subnets larger than /31 is neither the first nor the last address.",
		Source: "SwarmKit's types.proto: IPAMConfig. Keeping off the first and last address is plainly needed: IP " +
			"reserves them.",
		Exemptions: []Exemption{
			{"network-removed", "The network is gone, and a loop may not have seen it go."},
			{"legacy-list", "The task has no networks of its own, and a legacy list that has changed since " +
				"may have requested the address."},
		},
	},
	{
		ID: RuleAddrVIPs, Level: Must, When: []Moment{OnConverged},
		NeedsFeatures: []Feature{FeatureVIPs},
		Text: "Unless blocked, a VIP-mode service has one VIP on each of its networks, one on ingress " +
			"exactly if it has an ingress port, and no other. A dnsrr service has none.",
		Open: "A legacy list that names the ingress network may or may not earn a VIP there.",
		Source: "Docker's docs: Manage swarm service networks promises a VIP to a service with a network and a " +
			"published port, and none to a dnsrr service. The rest is SwarmKit's behaviour, and plainly needed: " +
			"clients on a network reach the service by its VIP there, and a surplus VIP is a leak.",
		Exemptions: []Exemption{
			{"service-blocked", "The service waits for a cause that the model can name: see addr.progress."},
		},
	},
	{
		ID: RuleAddrSticky, Level: Must, When: []Moment{OnCommit},
		Text: "A subnet, an unended task's address, and a VIP or node attachment that has been needed " +
			"all along never change, also across a leader change.",
		Open: "An address on a removed network is not needed.",
		Source: "Only SwarmKit's behaviour: its allocator. It is plainly needed, since containers and their " +
			"clients go on using an address.",
		Exemptions: []Exemption{
			{"not-promised", "A VIP is protected from the same moment as a port under ports.sticky, and only " +
				"while every spec needs it."},
			{"task-came-lately", "No task that needs the node's address was there at the last rest, and a " +
				"loop may not know of it."},
		},
	},
	{
		ID: RuleAddrTasks, Level: Must, When: []Moment{OnCommit},
		Needs:      []Ability{Log},
		NeedsAreas: []Area{AreaSlots},
		Text: "A task turns pending only with an address on each existing network of its spec, and on " +
			"ingress if every spec its service has had since the task was made has an ingress port.",
		Source: "SwarmKit's design/task_model.md, by which a task has its network attachments before it is " +
			"pending. That ingress is among them is plainly needed for the routing mesh.",
		Exemptions: []Exemption{
			{"older-spec", "The task may be older than the ingress port."},
		},
	},
	{
		ID: RuleAddrTaskEndpoint, Level: Must, When: []Moment{OnCommit},
		Needs:      []Ability{Log},
		NeedsAreas: []Area{AreaSlots},
		Text: "A task, with or without networks, turns pending only once its service is allocated, with a copy of an " +
			"endpoint that the service has had.",
		Open: "Ports and VIPs are compared, in any order.",
		Source: "Only SwarmKit's behaviour: its allocator. It is plainly needed, since a node learns a service's " +
			"ports and VIPs from the task.",
		Exemptions: []Exemption{
			{"endpoint-forgotten", "The model keeps a service's last 32 endpoints, and knows none from before " +
				"the history."},
			{"older-spec", "The service was written after the task was made, so the endpoint may have served " +
				"the spec before."},
		},
	},
	{
		ID: RuleAddrRequested, Level: Must, When: []Moment{OnCommit},
		NeedsAreas: []Area{AreaSlots},
		Text:       "A task's attachments carry the aliases of its spec, and the address that it requests.",
		Source: "SwarmKit's types.proto: NetworkAttachmentConfig, by which an attachment may fail if its address " +
			"is not available. That it gets no other one instead is only its behaviour, and plainly needed by " +
			"whoever asked.",
	},
	{
		ID: RuleAddrNodes, Level: Must, When: []Moment{OnConverged},
		Text: "Unless it has found that pool full, each node has one address on the ingress network. On another " +
			"network it may have one (SwarmKit and the reference implementation do) only while it has an unended " +
			"task there. It has none on a removed network.",
		Source: "SwarmKit's objects.proto: Node, on its attachments. When a node gives an address up is only its " +
			"behaviour, and plainly needed to prevent a leak.",
		Exemptions: []Exemption{
			{"task-awaits-addresses", "A global task still waits for its own addresses, and its node's may " +
				"come first."},
		},
	},
	{
		ID: RuleAddrNodeRetry, Level: Should, When: []Moment{OnConverged},
		Text: "A node that found the ingress network full gets an address there once there is room.",
		Open: "A node that already lacked one when the history began counts as such a node.",
		Source: "Nobody promises it. A comment in SwarmKit's allocator says that a node is tried again only when " +
			"it is written.",
	},
	{
		ID: RuleAddrProgress, Level: Must, When: []Moment{OnConverged},
		Text: "A network, service or live task that lacks its allocation is blocked by something " +
			"the model can name: a full pool, a taken port, subnet or requested address, an invalid " +
			"port, a missing or blocked network, a blocked service. That holds after a failed commit, " +
			"and after something was freed, too.",
		Open: "An unusable gateway, a range with no room for one, a full dynamic range, and the subnets " +
			"of a removed network on which a task still has an address block, too.",
		Source: "Only SwarmKit's behaviour: its allocator, which retries what it could not allocate. It is " +
			"plainly needed, or a service never starts.",
		Exemptions: []Exemption{
			{"past-unknown", "The service is older than the history, and the task may wait for a network of " +
				"an earlier legacy list."},
		},
	},
	{
		ID: RuleAddrRetry, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log, Clock},
		Text: "A service or task that waits for an address or port gets it when one is freed, not when a " +
			"slow timer fires: it does not wait for a minute, in a cluster at rest, with nothing in its way.",
		Source: "Only SwarmKit's behaviour: its allocator, since commit e91352325.",
		Exemptions: []Exemption{
			{"interrupted", "A commit failed, or the leader was stopped, during that time."},
		},
	},
	{
		ID: RuleAddrNoLeak, Level: Must, When: []Moment{OnProbe},
		NeedsFeatures: []Feature{FeatureVIPs},
		Text:          "Every usable address that nobody holds can be had.",
		Open: "Networks with more than 14 free addresses are not probed in random runs. In a user's " +
			"scenario file, on a target with a log, those with up to 256 are, if any address on them was freed.",
		Source: "Only SwarmKit's behaviour: its allocator, which means to free what it gave out. It is plainly " +
			"needed, or every network fills up in time.",
	},
	{
		ID: RuleAddrContainers, Level: Must, When: []Moment{OnReply, OnCommit, OnConverged},
		Needs: []Ability{Log, Containers}, NeedsAreas: []Area{AreaSlots, AreaTasks},
		Text: "A plain container has one task without a service, on its node, from its attach to its detach, " +
			"also under a new leader. The task gets its address and is assigned unless something blocks it. " +
			"Only the loss of its node ends it sooner, and the removal of its node does.",
		Open:   "How long it outlasts a node that is down. The other rules on addresses hold for it as for any task.",
		Source: "SwarmKit's resource.proto: AttachNetwork and DetachNetwork. Its design/task_model.md, on orphaned tasks.",
		Exemptions: []Exemption{
			nodeWasOtherwise,
		},
	},
	{
		ID: RuleAddrNodeJoins, Level: Must, When: []Moment{OnConverged},
		Needs: []Ability{NodeAddresses}, NeedsAreas: []Area{AreaSlots, AreaTasks},
		Text: "A node has an address of its own on each overlay network of a task that it is to start, " +
			"unless the network is full. Until it has, its agent does not start the task.",
		Open:   "The ingress network is left to addr.nodes. Whether the last address goes to a node or to a task.",
		Source: "SwarmKit's objects.proto: Node, on its attachments. Docker's executor waits for them before it starts a task.",
	},
}
