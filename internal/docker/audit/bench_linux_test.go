package audit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
)

// writeLargeSwarm multiplies the service web of a real dump. There are as many
// nodes as services, and each service has a port and a network of its own.
func writeLargeSwarm(b *testing.B, w io.Writer, indent string, services, replicas int) {
	nodes := services
	e, out := edited{read(b, "healthy/api")}, json.NewEncoder(w)
	out.SetIndent("", indent)
	write := func(object any) { require.NoError(b, out.Encode(object)) }
	address := func(first byte, n, bits int) netip.Prefix {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte{first, byte(n >> 16), byte(n >> 8), byte(n)}), bits)
	}
	withSubnet := func(n network.Inspect, subnet netip.Prefix, vxlan int) network.Inspect {
		n.IPAM.Config = []network.IPAMConfig{{Subnet: subnet, Gateway: subnet.Addr().Next()}}
		n.Options = map[string]string{"com.docker.network.driver.overlay.vxlanid_list": fmt.Sprint(vxlan)}
		return n
	}
	write(e.Secrets)
	write(e.Configs)
	ingress := withSubnet(*e.network("ingress"), address(11, 0, 14), 4096)
	write(ingress)
	for i := range nodes {
		n := e.Nodes[0]
		n.ID, n.Description.Hostname, n.ManagerStatus = fmt.Sprintf("%025d", i), fmt.Sprint("node", i), nil
		write(n)
	}
	for i := range services {
		n, s, t := withSubnet(*e.network("back"), address(10, i<<8, 24), 5000+i), *e.service("web"), *e.task("web", 1)
		n.ID, n.Name = fmt.Sprintf("n%024d", i), fmt.Sprint("net", i)
		write(n)
		s.ID, s.Spec.Name, s.Spec.Mode.Replicated.Replicas = fmt.Sprintf("s%024d", i), fmt.Sprint("web", i), new(uint64(replicas))
		s.Spec.TaskTemplate.Networks = []swarm.NetworkAttachmentConfig{{Target: n.ID}}
		s.Endpoint.Ports[0].PublishedPort = uint32(30000 + i)
		s.Endpoint.VirtualIPs = []swarm.EndpointVirtualIP{
			{NetworkID: ingress.ID, Addr: address(11, 2+i, 14)}, {NetworkID: n.ID, Addr: address(10, i<<8+2, 24)},
		}
		s.Spec.TaskTemplate.ContainerSpec = new(*s.Spec.TaskTemplate.ContainerSpec)
		s.Spec.TaskTemplate.ContainerSpec.Env = []string{fmt.Sprint("N=", i)}
		s.PreviousSpec, t.Spec.ContainerSpec = &s.Spec, s.Spec.TaskTemplate.ContainerSpec
		write(s)
		t.ServiceID, t.Spec.Networks, t.NetworksAttachments = s.ID, s.Spec.TaskTemplate.Networks,
			slices.Clone(t.NetworksAttachments)
		t.NetworksAttachments[1].Network.ID = n.ID
		for slot := range replicas {
			nth := i*replicas + slot
			t.ID, t.Slot, t.NodeID = fmt.Sprintf("t%024d", nth), slot+1, fmt.Sprintf("%025d", nth%nodes)
			t.NetworksAttachments[0].Addresses = []netip.Prefix{address(11, 2+services+nth, 14)}
			t.NetworksAttachments[1].Addresses = []netip.Prefix{address(10, i<<8+3+slot, 24)}
			write(t)
		}
	}
}

func usage(b *testing.B) (cpu time.Duration, peakMiB float64) {
	var u syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), float64(u.Maxrss) / 1024
}

// auditCPU is what it takes to read, judge and report such a swarm, once for each turn.
func auditCPU(b *testing.B, indent string, services, replicas, turns int) time.Duration {
	file, err := os.Create(filepath.Join(b.TempDir(), "swarm.json"))
	require.NoError(b, err)
	defer file.Close()
	buffered := bufio.NewWriter(file)
	writeLargeSwarm(b, buffered, indent, services, replicas)
	require.NoError(b, buffered.Flush())

	var spent time.Duration
	for range turns {
		runtime.GC()
		before, _ := usage(b)
		d, err := dump.ReadFiles([]string{file.Name()}, nil)
		require.NoError(b, err)
		r := Run(d)
		require.NoError(b, r.WriteText(io.Discard))
		after, _ := usage(b)
		spent += after - before
		require.Empty(b, said(r))
		require.Len(b, d.Tasks, services*replicas)
	}
	return spent / time.Duration(turns)
}

// BenchmarkAudit takes 100,000 tasks. The peak of memory is that of the whole process.
func BenchmarkAudit(b *testing.B) {
	for _, form := range []struct{ name, indent string }{{"api", ""}, {"inspect", "    "}} {
		b.Run(form.name, func(b *testing.B) {
			b.ReportMetric(auditCPU(b, form.indent, 1000, 100, b.N).Seconds(), "cpu-s/op")
			_, peak := usage(b)
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}

// BenchmarkGrowth reports how many times the CPU ten times the services and nodes
// take. With few tasks to each, any work for each pair of the two stands out.
func BenchmarkGrowth(b *testing.B) {
	for _, replicas := range []int{1, 5} {
		b.Run(fmt.Sprint("replicas=", replicas), func(b *testing.B) {
			small, large := auditCPU(b, "", 250, replicas, 5*b.N), auditCPU(b, "", 2500, replicas, b.N)
			b.ReportMetric(large.Seconds(), "cpu-s/op")
			b.ReportMetric(float64(large)/float64(small), "times")
		})
	}
}
