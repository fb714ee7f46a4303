package scenario

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Verb is what a step does: its first one or two words.
type Verb string

// Values of [Verb].
const (
	SwarmInit   Verb = "swarm init"
	SwarmUpdate Verb = "swarm update"

	ServiceCreate   Verb = "service create"
	ServiceUpdate   Verb = "service update"
	ServiceScale    Verb = "service scale"
	ServiceRollback Verb = "service rollback"
	ServiceRemove   Verb = "service rm"
	ServiceInspect  Verb = "service inspect"
	ServiceList     Verb = "service ls"
	ServiceLogs     Verb = "service logs"
	ServiceTasks    Verb = "service ps"

	NetworkCreate  Verb = "network create"
	NetworkRemove  Verb = "network rm"
	NetworkInspect Verb = "network inspect"
	NetworkList    Verb = "network ls"

	NodeJoin       Verb = "node join"
	NodeDown       Verb = "node down"
	NodeConnect    Verb = "node connect"
	NodeDisconnect Verb = "node disconnect"
	NodeUpdate     Verb = "node update"
	NodeRemove     Verb = "node rm"
	NodeInspect    Verb = "node inspect"
	NodeList       Verb = "node ls"
	NodeTasks      Verb = "node ps"

	ContainerRun    Verb = "container run"
	ContainerRemove Verb = "container rm"

	SecretCreate  Verb = "secret create"
	SecretRemove  Verb = "secret rm"
	SecretInspect Verb = "secret inspect"
	SecretList    Verb = "secret ls"
	DriverSet     Verb = "driver set"

	ConfigCreate  Verb = "config create"
	ConfigRemove  Verb = "config rm"
	ConfigInspect Verb = "config inspect"
	ConfigList    Verb = "config ls"

	VolumeCreate    Verb = "volume create"
	VolumeUpdate    Verb = "volume update"
	VolumeRemove    Verb = "volume rm"
	VolumeInspect   Verb = "volume inspect"
	VolumeList      Verb = "volume ls"
	VolumeAttach    Verb = "volume attach"
	VolumePublish   Verb = "volume publish"
	VolumeUnpublish Verb = "volume unpublish"
	VolumeRelease   Verb = "volume release"
	VolumeDetach    Verb = "volume detach"

	Agents      Verb = "agents"
	TaskReport  Verb = "task report"
	TaskInspect Verb = "task inspect"
	TaskList    Verb = "task ls"

	Settle   Verb = "settle"
	Advance  Verb = "advance"
	Converge Verb = "converge"
	Probe    Verb = "probe"
	LoopStep Verb = "step"

	LeaderStop   Verb = "leader stop"
	LeaderStart  Verb = "leader start"
	LeaderChange Verb = "leader change"
	CommitFail   Verb = "commit fail"

	ExpectReply   Verb = "expect reply"
	ExpectService Verb = "expect service"
	ExpectTask    Verb = "expect task"
)

// form is a verb's grammar.
type form struct {
	// kind is that of the object named, and op the call made, where there is
	// just one.
	kind     spec.Kind
	op       spec.Op
	named    bool
	operands []*option
	flags    []*option
	// alone marks a step that neither races nor belongs to a client, since it
	// moves time or looks at a cluster at rest.
	alone bool
	needs need
	// check, if there is one, finds flags that cannot stand together.
	check func(Args) error
	// asDocker is the flag that a line gets if it starts with docker.
	asDocker *Option[Set]
}

var forms = map[Verb]*form{
	SwarmInit: form{alone: true, flags: options(Pool, SubnetBits, HistoryLimit, IngressSubnet, NoIngress, Nodes, Managers, NoStreams, FreeRunning, Seed)}.ignoring(ignoredBySwarms),
	SwarmUpdate: form{
		op: spec.OpConfigure, flags: options(HistoryLimit, DefaultLogDriver),
		needs: ability(spec.ClusterSettings) | needSlots,
	}.ignoring(ignoredBySwarms),

	ServiceCreate:   write(spec.KindService, spec.OpCreate, createFlags...).marking(createAsDocker),
	ServiceUpdate:   write(spec.KindService, spec.OpUpdate, updateFlags...).marking(updateAsDocker),
	ServiceScale:    write(spec.KindService, spec.OpUpdate, ignoredByServices...).taking(Replicas).marking(updateAsDocker),
	ServiceRollback: write(spec.KindService, spec.OpUpdate, updateFlags...).marking(updateAsDocker),
	ServiceRemove:   write(spec.KindService, spec.OpRemove),
	ServiceInspect:  inspect(spec.KindService),
	ServiceList:     list(spec.KindService),
	ServiceLogs:     on(spec.KindService, spec.OpGet, ignoredByLogs...),
	ServiceTasks:    on(spec.KindTask, spec.OpList, listFlags(spec.KindTask)...),

	NetworkCreate:  write(spec.KindNetwork, spec.OpCreate, options(Subnet, IPRange, Gateway, Ingress, IPv6, Label, Attachable, NetworkDriver)...).ignoring(ignoredByNetworks),
	NetworkRemove:  write(spec.KindNetwork, spec.OpRemove, ignored("force", "f")),
	NetworkInspect: inspect(spec.KindNetwork),
	NetworkList:    list(spec.KindNetwork),

	NodeJoin:       on(spec.KindNode, spec.OpJoin, joinFlags...).checking(checkOffer),
	NodeDown:       on(spec.KindNode, spec.OpLose),
	NodeConnect:    on(spec.KindNode, spec.OpConnect).needing(needAssign),
	NodeDisconnect: on(spec.KindNode, spec.OpDisconnect).needing(needAssign),
	NodeUpdate:     write(spec.KindNode, spec.OpUpdate, options(Availability, Role, NodeLabel, NodeLabelDrop, Version)...).marking(updateAsDocker),
	NodeRemove:     write(spec.KindNode, spec.OpRemove, Force.option).marking(updateAsDocker),
	NodeInspect:    inspect(spec.KindNode),
	NodeList:       list(spec.KindNode),
	NodeTasks:      on(spec.KindTask, spec.OpList, listFlags(spec.KindTask)...),

	ContainerRun:    {op: spec.OpAttach, named: true, flags: containerFlags, needs: needContainers},
	ContainerRemove: {op: spec.OpDetach, named: true, flags: containerRemovalFlags, needs: needContainers},

	SecretCreate:  write(spec.KindSecret, spec.OpCreate, options(Size, Driver)...).ignoring(ignoredByFiles),
	SecretRemove:  write(spec.KindSecret, spec.OpRemove),
	SecretInspect: inspect(spec.KindSecret),
	SecretList:    list(spec.KindSecret),
	DriverSet:     {op: spec.OpDriver, named: true, flags: options(Size, DoNotReuse, PerTask, Fail), needs: needAssign | needDrivers},

	ConfigCreate:  write(spec.KindConfig, spec.OpCreate, Size.option).ignoring(ignoredByFiles),
	ConfigRemove:  write(spec.KindConfig, spec.OpRemove),
	ConfigInspect: inspect(spec.KindConfig),
	ConfigList:    list(spec.KindConfig),

	VolumeCreate:    write(spec.KindVolume, spec.OpCreate, volumeFlags...).ignoring(ignoredByVolumes),
	VolumeUpdate:    write(spec.KindVolume, spec.OpUpdate, volumeUpdateFlags...).needing(needMounts),
	VolumeRemove:    write(spec.KindVolume, spec.OpRemove, ForceVolume.option),
	VolumeInspect:   inspect(spec.KindVolume),
	VolumeList:      list(spec.KindVolume),
	VolumeAttach:    on(spec.KindVolume, spec.OpPublish).taking(Node),
	VolumePublish:   on(spec.KindVolume, spec.OpPublish).taking(Node),
	VolumeUnpublish: on(spec.KindVolume, spec.OpPublish).taking(Node),
	VolumeRelease:   on(spec.KindVolume, spec.OpUnpublished).taking(Node),
	VolumeDetach:    on(spec.KindVolume, spec.OpPublish).taking(Node),

	Agents:      {operands: options(Behaviour), flags: options(Node), needs: needTasks},
	TaskReport:  on(spec.KindTask, spec.OpReport, options(Old, From)...).taking(State).needing(needTasks),
	TaskInspect: inspect(spec.KindTask, Old.option),
	TaskList:    list(spec.KindTask),

	Settle:   {alone: true, flags: options(Rounds)},
	Advance:  {alone: true, operands: options(Time)},
	Converge: {alone: true},
	Probe:    {alone: true},
	LoopStep: {alone: true, flags: options(Times, Choice)},

	LeaderStop:   {needs: needLeader},
	LeaderStart:  {needs: needLeader},
	LeaderChange: {needs: needLeader},
	CommitFail:   {op: spec.OpFail, flags: options(Skip, Times), needs: needFailure},

	ExpectReply:   {alone: true, operands: options(Outcome), flags: options(Rule)},
	ExpectService: {alone: true, kind: spec.KindService, named: true, flags: options(UpdateState, Running, Completed, Waiting, Rule)},
	ExpectTask:    {alone: true, kind: spec.KindTask, named: true, flags: options(State, Desired, Waiting, Old, Rule), needs: needSlots | needTasks},
}

func on(kind spec.Kind, op spec.Op, flags ...*option) *form {
	return &form{kind: kind, op: op, named: true, flags: flags, needs: needsOf(kind)}
}

func write(kind spec.Kind, op spec.Op, flags ...*option) *form {
	return on(kind, op, slices.Concat(flags, options(LoseReply))...)
}

func inspect(kind spec.Kind, flags ...*option) *form {
	return on(kind, spec.OpGet, flags...).ignoring(ignoredByInspect)
}

func list(kind spec.Kind) *form {
	return &form{kind: kind, op: spec.OpList, flags: listFlags(kind), needs: needsOf(kind)}
}

func listFlags(kind spec.Kind) []*option { return append(options(Filters[kind]), ignoredByLists...) }

func (f *form) checking(check func(Args) error) *form {
	f.check = check
	return f
}

func (f form) ignoring(flags []*option) *form {
	f.flags = slices.Concat(f.flags, flags)
	return &f
}

func (f *form) taking(operand anyOption) *form {
	f.operands = options(operand)
	return f
}

func (f *form) marking(asDocker *Option[Set]) *form {
	f.asDocker, f.flags = asDocker, append(f.flags, asDocker.option)
	return f
}

func (f *form) needing(n need) *form {
	f.needs |= n
	return f
}

func (f *form) isOperand(o *option) bool { return slices.Contains(f.operands, o) }

// spell names a flag as Docker does: --publish on create, --publish-add on
// update.
func (f *form) spell(o *option) string {
	if o.adds && f.op == spec.OpUpdate {
		return o.name + "-add"
	}
	return o.name
}

// Known reports whether the language has the verb.
func (v Verb) Known() bool { return forms[v] != nil }

// Kind is the kind of object that the verb acts on, if any.
func (v Verb) Kind() spec.Kind { return forms[v].kind }

// Op is the call that the verb stands for, or empty if it is not just one.
func (v Verb) Op() spec.Op { return forms[v].op }

// Alone reports whether the verb moves time or states an expectation. Such a
// step cannot race or belong to a client.
func (v Verb) Alone() bool { return forms[v].alone }
