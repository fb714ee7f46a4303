package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/spec"
)

// schedulersCause takes the scheduler's word on what the model cannot see:
// the ports of each task, and the plugins of a network or of an older saved state.
func (c *cluster) schedulersCause(ref spec.Ref) string {
	t := c.tasks[spec.TaskID(ref.ID)]
	if t == nil {
		return ""
	}
	says := dump.SchedulerSays(*t)
	if strings.Contains(says, "missing plugin") || strings.Contains(says, "host-mode port") {
		return says
	}
	return ""
}

type hostPort struct {
	number   uint32
	protocol network.IPProtocol
}

// oldPorts are the host ports that tasks bind and their services no longer name.
type oldPorts struct {
	*cluster
	boundBy map[hostPort]spec.TaskID
	of      map[spec.ServiceID]hostPort
}

func (c *cluster) findOldPorts() oldPorts {
	old := oldPorts{c, map[hostPort]spec.TaskID{}, map[spec.ServiceID]hostPort{}}
	for _, o := range c.objects {
		if t := o.Task; t != nil && !ended(t) {
			for _, p := range c.tasks[t.ID].Status.PortStatus.Ports {
				if port := (hostPort{p.PublishedPort, p.Protocol}); !slices.Contains(c.hostPorts(t.Service), port) {
					old.boundBy[port], old.of[t.Service] = t.ID, port
				}
			}
		}
	}
	return old
}

func (c *cluster) hostPorts(id spec.ServiceID) (ports []hostPort) {
	if s := c.services[id]; s != nil {
		for _, p := range cmp.Or(s.Spec.EndpointSpec, &swarm.EndpointSpec{}).Ports {
			if p.PublishMode == swarm.PortConfigPublishModeHost && p.PublishedPort != 0 {
				ports = append(ports, hostPort{p.PublishedPort, p.Protocol})
			}
		}
	}
	return ports
}

func (old oldPorts) cause(ref spec.Ref) string {
	if t := old.taskAt(ref); t != nil && t.State == spec.TaskPending {
		// The task may be of an older spec itself.
		for _, port := range append(old.hostPorts(t.Service), old.of[t.Service]) {
			if holder := old.boundBy[port]; holder != "" {
				return fmt.Sprintf("host port %d/%s is still bound by task %s, which has an older spec", port.number, port.protocol, old.Name(taskRef(holder)))
			}
		}
	}
	return ""
}
