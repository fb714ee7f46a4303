package spec

// The rules about the control API.
const (
	RuleAPIValidate           RuleID = "api.validate"
	RuleAPIUnservable         RuleID = "api.unservable"
	RuleAPIAccept             RuleID = "api.accept"
	RuleAPINames              RuleID = "api.names"
	RuleAPINotFound           RuleID = "api.not-found"
	RuleAPIVersion            RuleID = "api.version"
	RuleAPIImmutable          RuleID = "api.immutable"
	RuleAPIPortConflict       RuleID = "api.port-conflict"
	RuleAPIPortConflictAtomic RuleID = "api.port-conflict-atomic"
	RuleAPIIngress            RuleID = "api.ingress"
	RuleAPIInUse              RuleID = "api.in-use"
	RuleAPIUpdateEffect       RuleID = "api.update-effect"
	RuleAPIRollbackChecked    RuleID = "api.rollback-checked"
	RuleAPILog                RuleID = "api.log"
	RuleAPILinearizable       RuleID = "api.linearizable"
	RuleAPIFilter             RuleID = "api.filter"
	RuleAPIManagers           RuleID = "api.managers"
	RuleAPIAttach             RuleID = "api.attach"
)

var apiRules = []Rule{
	{
		ID: RuleAPIValidate, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "InvalidArgument for: a service or network name that is empty, over 63 characters or not " +
			"a DNS-style name (letters, digits, inner - and _); a secret or config name over 64 " +
			"characters or outside letters, digits and inner -_.; a missing or malformed image " +
			"reference; no mode; an update with no version; a rollback request without a valid spec; " +
			"dnsrr with an ingress port; one non-zero (protocol, published port) twice in a spec; the " +
			"ingress network among the task spec's networks; a negative update delay, monitor, " +
			"restart delay or window; an update failure ratio outside 0..1; a container reference to " +
			"a secret or config that does not exist, or two of a kind with one target file; a " +
			"malformed subnet, or a gateway or range outside it; a secret (without driver) or config " +
			"that is empty or reaches 500 or 1,000 KiB; a malformed constraint; a reservation that is " +
			"not 0 and is under 0.001 CPUs or 4 MiB; two cluster volumes with one target; a job with " +
			"update settings; a volume update that changes more than its availability; an attachable " +
			"ingress network; a generic resource that a service reserves by name, twice, without a kind " +
			"or with a negative count; a volume driver without a name.",
		Open: "An image reference near the length limit, an IPv6 subnet, a subnet with host bits set " +
			"and a reference that gives a secret's name wrongly may be refused or accepted.",
		Source: "SwarmKit's control API says that a malformed spec is InvalidArgument. What is malformed is only its " +
			"behaviour.",
	},
	{
		ID: RuleAPIUnservable, Level: Should, When: []Moment{OnReply, OnCommit},
		Text: "A spec that can never be served is refused: a port over 65535, an unknown protocol, an unknown " +
			"network, a resource reference to nothing, rollback settings that would be invalid as update " +
			"settings, a second ingress network that only the name and label of old clusters mark as one.",
		Open:   "Any code will do.",
		Source: "Nobody promises it, and SwarmKit accepts such specs.",
	},
	{
		ID: RuleAPIAccept, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "A request that no rule (should included) refuses is accepted, unless its commit was made " +
			"to fail or it passes a limit that the target declares. Two dynamic ports, one number on " +
			"tcp and udp, and one host port on two services are all fine.",
		Source: "Only SwarmKit's behaviour: its control API. It is plainly needed, or a system could pass by " +
			"refusing everything.",
		Exemptions: []Exemption{
			{"commit-failed", "A commit was made to fail during the call, and may have been its own."},
			{"unseen-work", "Without a log, loops may have given a reason since the last snapshot."},
		},
	},
	{
		ID: RuleAPINames, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Names are unique per kind, ignoring case: AlreadyExists.",
		Source: "Only SwarmKit's behaviour: its store. It is plainly needed, since users and DNS find objects by " +
			"name.",
	},
	{
		ID: RuleAPINotFound, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Reading, updating or removing what does not exist: NotFound.",
		Source: "SwarmKit's control.proto for secrets and configs, and the comments of its control API for the " +
			"rest.",
	},
	{
		ID: RuleAPIVersion, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "An update that quotes anything but the current version is refused as out of sequence; " +
			"one that quotes it is not.",
		Open: "Versions are opaque, but rise with every write of their object. Background commits write " +
			"objects too, so a lone client can meet a conflict.",
		Source: "SwarmKit's design/store.md, on the sequencer.",
	},
	{
		ID: RuleAPIImmutable, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Renaming a service, changing its mode, or changing the legacy network list while the " +
			"task spec's stays: Unimplemented.",
		Source: "Only SwarmKit's behaviour: its control API. A refusal is plainly needed, since tasks that exist " +
			"would keep the old name, mode or networks.",
	},
	{
		ID: RuleAPIPortConflict, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "InvalidArgument for a named port that another service has in its spec or endpoint " +
			"throughout the call, unless both are host mode. An update that leaves the endpoint spec " +
			"as it is need not be checked.",
		Open: "The check need not be atomic with the write; see api.port-conflict-atomic.",
		Source: "Only SwarmKit's behaviour: its control API. It is plainly needed, since a port can lead to one " +
			"service alone.",
	},
	{
		ID: RuleAPIPortConflictAtomic, Level: Should, When: []Moment{OnCommit},
		Needs:  []Ability{Log, Concurrent},
		Text:   "Of two overlapping calls that name one such port, at most one is accepted.",
		Source: "Nobody promises it: SwarmKit checks outside the write's transaction.",
	},
	{
		ID: RuleAPIIngress, Level: Must, When: []Moment{OnReply, OnCommit},
		NeedsAreas: []Area{AreaAddr},
		Text: "A second network with the ingress flag: AlreadyExists. An ingress port without an ingress network, " +
			"or removing that network while a spec needs it: FailedPrecondition.",
		Source: "Docker's docs: Manage swarm service networks, on a second ingress network and on removal. " +
			"Refusing a port that nothing can route is plainly needed. The codes are only SwarmKit's behaviour.",
	},
	{
		ID: RuleAPIInUse, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Removing a network that a service's spec or a live, unended task names, or without force " +
			"a ready node or a volume with a publication: FailedPrecondition. Removing a secret or " +
			"config that a service's spec " +
			"names by container reference: InvalidArgument. Other uses (resource references, volumes) " +
			"may be refused too.",
		Open: "A node that is neither ready nor down, and a network on which a live task merely has an " +
			"address, may be refused or removed. " +
			"What is gone but still named may be refused as in use, or as not found.",
		Source: "Docker's docs: docker network rm, docker node rm, Cluster Volumes, and the pages on secrets and " +
			"configs. They speak of connected containers and running services. That a spec is enough is plainly " +
			"needed for its next task. The codes are only SwarmKit's behaviour.",
	},
	{
		ID: RuleAPIUpdateEffect, Level: Must, When: []Moment{OnReply, OnCommit}, Basic: true,
		Text: "An accepted update stores the spec as sent, keeps the old one as previous and clears the " +
			"update status. A requested rollback swaps the two and sets rollback-started; with no " +
			"previous spec, FailedPrecondition.",
		Source: "SwarmKit's objects.proto: Service. Its design/orchestrators.md, on clearing the status. Docker's " +
			"docs: Deploy services to a swarm, on rolling back. That a rollback keeps the spec it replaces is " +
			"only SwarmKit's behaviour.",
	},
	{
		ID: RuleAPIRollbackChecked, Level: Should, When: []Moment{OnReply, OnCommit},
		NeedsFeatures: []Feature{FeatureRollback},
		Text:          "A requested rollback is refused if the spec it restores would be refused as an update.",
		Open:          "Any code will do. An ingress port without an ingress network falls under api.ingress.",
		Source:        "Nobody promises it: SwarmKit checks the spec in the request, which it then ignores.",
	},
	{
		ID: RuleAPILog, Level: Must, When: []Moment{OnReply, OnCommit, OnSettled}, Basic: true,
		Text: "The log has no gaps. Each accepted write is in it exactly once, a refused one never; " +
			"reads equal the replayed log, secret data aside. No background commit changes a spec or " +
			"undoes a concurrent write, but for automatic rollback and filling in a network's " +
			"gateway.",
		Open: "Without a log, reads and snapshots are compared with the accepted writes. A network's subnet may be " +
			"written again without its host bits, as Docker 29 does.",
		Source: "The protocol of swarmspec. That the system changes no spec: SwarmKit's design/task_model.md and " +
			"objects.proto say so of tasks and nodes.",
	},
	{
		ID: RuleAPILinearizable, Level: Must, When: []Moment{OnReply},
		Needs: []Ability{Concurrent},
		Text: "Control calls can be put in one order that agrees with real time and with the must rules " +
			"above. Overlapping calls that name one port may both be accepted.",
		Source: "SwarmKit's design/store.md promises atomic transactions, one at a time, but not that a call is " +
			"one transaction. That is plainly needed, or two clients could together break the rules above.",
	},
	{
		ID: RuleAPIFilter, Level: Must, When: []Moment{OnReply},
		Needs: []Ability{Filters},
		Text: "A filtered list is exactly the matching part of the whole list, as of one moment. An object " +
			"must match every key of the filter, and one value of each. Of labels it must match all.",
		Open: "Whether letter case counts in a name. A list of secrets or configs that is given both " +
			"names and IDs may have those that match either, as SwarmKit's does.",
		Source: "Docker's docs: docker service ls, docker service ps, docker node ls and docker node ps, on --filter.",
	},
	{
		ID: RuleAPIManagers, Level: Must, When: []Moment{OnReply, OnCommit},
		Needs: []Ability{Managers}, NeedsAreas: []Area{AreaPlacement},
		Text:   "Removing a manager, with or without force, or demoting the last one: FailedPrecondition.",
		Open:   "Raft and its quorum. A manager counts whether or not it is down.",
		Source: "Docker's docs: docker node rm, and Manage nodes in a swarm. The code is only SwarmKit's behaviour.",
	},
	{
		ID: RuleAPIAttach, Level: Must, When: []Moment{OnReply},
		Needs: []Ability{Containers}, NeedsAreas: []Area{AreaAddr, AreaSlots},
		Text: "A plain container on a network that does not exist: NotFound. On one that is not attachable: " +
			"PermissionDenied. Otherwise a ready node may attach a container, and detach any of its own.",
		Source: "Docker's docs: docker network create, --attachable. The codes are in SwarmKit's resource API.",
		Exemptions: []Exemption{
			{"no-session", "The node is not ready, or is coming or going, or the leader was interrupted."},
		},
	},
}
