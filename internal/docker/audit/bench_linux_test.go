package audit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
)

// writeLargeSwarm multiplies the service web of a real dump: 1,000 services of
// 100 tasks, each with a port and a network of its own, on 1,000 nodes.
func writeLargeSwarm(b *testing.B, w io.Writer, indent string) {
	const nodes, services, replicas = 1000, 1000, 100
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
		write(s)
		t.ServiceID, t.Spec.Networks, t.NetworksAttachments = s.ID, s.Spec.TaskTemplate.Networks, slices.Clone(t.NetworksAttachments)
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

// BenchmarkAudit reads, judges and reports 100,000 tasks. The peak of memory is
// that of the whole process.
func BenchmarkAudit(b *testing.B) {
	for _, form := range []struct{ name, indent string }{{"api", ""}, {"inspect", "    "}} {
		b.Run(form.name, func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "swarm.json"))
			require.NoError(b, err)
			defer file.Close()
			buffered := bufio.NewWriter(file)
			writeLargeSwarm(b, buffered, form.indent)
			require.NoError(b, buffered.Flush())
			before, _ := usage(b)
			for b.Loop() {
				d, err := dump.ReadFiles([]string{file.Name()}, nil)
				require.NoError(b, err)
				r := Run(d)
				require.NoError(b, r.WriteText(io.Discard))
				require.Empty(b, append(said(r), r.Notes...))
				require.Len(b, d.Tasks, 100_000)
			}
			after, peak := usage(b)
			b.ReportMetric((after-before).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}
