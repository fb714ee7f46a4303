package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/rules/addr"
	"github.com/swarmspec/swarmspec/model/internal/rules/api"
	"github.com/swarmspec/swarmspec/model/internal/rules/assign"
	"github.com/swarmspec/swarmspec/model/internal/rules/jobs"
	"github.com/swarmspec/swarmspec/model/internal/rules/mounts"
	"github.com/swarmspec/swarmspec/model/internal/rules/placement"
	"github.com/swarmspec/swarmspec/model/internal/rules/ports"
	"github.com/swarmspec/swarmspec/model/internal/rules/slots"
	"github.com/swarmspec/swarmspec/model/internal/rules/system"
	"github.com/swarmspec/swarmspec/model/internal/rules/tasks"
	"github.com/swarmspec/swarmspec/model/internal/rules/update"
)

// memories has what each topic keeps of the past.
type memories struct {
	api       api.Memory
	ports     ports.Memory
	addr      addr.Memory
	slots     slots.Memory
	update    update.Memory
	assign    assign.Memory
	placement placement.Memory
	jobs      jobs.Memory
	mounts    mounts.Memory
	tasks     tasks.Memory
	system    system.Memory
}

// judge has every topic judge an event. The last two object to a write that has
// no cause, which they do only if no other has said more closely what is wrong.
func (m *memories) judge(j *rule.Judge) {
	m.api = api.Topic.Judge(j, m.api)
	m.ports = ports.Topic.Judge(j, m.ports)
	m.addr = addr.Topic.Judge(j, m.addr)
	m.slots = slots.Topic.Judge(j, m.slots)
	m.update = update.Topic.Judge(j, m.update)
	m.assign = assign.Topic.Judge(j, m.assign)
	m.placement = placement.Topic.Judge(j, m.placement)
	m.jobs = jobs.Topic.Judge(j, m.jobs)
	m.mounts = mounts.Topic.Judge(j, m.mounts)
	m.tasks = tasks.Topic.Judge(j, m.tasks)
	m.system = system.Topic.Judge(j, m.system)
}

// rows describes the rows of all topics.
var rows = slices.Concat(
	api.Topic.Heads(), ports.Topic.Heads(), addr.Topic.Heads(), slots.Topic.Heads(), update.Topic.Heads(), assign.Topic.Heads(),
	placement.Topic.Heads(), jobs.Topic.Heads(), mounts.Topic.Heads(), tasks.Topic.Heads(), system.Topic.Heads(),
)
