package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/docker/go-events"
	gogotypes "github.com/gogo/protobuf/types"
	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/ca"
	"github.com/moby/swarmkit/v2/manager/allocator"
	"github.com/moby/swarmkit/v2/manager/allocator/networkallocator"
	"github.com/moby/swarmkit/v2/manager/dispatcher"
	"github.com/moby/swarmkit/v2/manager/drivers"
	"github.com/moby/swarmkit/v2/manager/orchestrator/constraintenforcer"
	"github.com/moby/swarmkit/v2/manager/orchestrator/global"
	"github.com/moby/swarmkit/v2/manager/orchestrator/jobs"
	"github.com/moby/swarmkit/v2/manager/orchestrator/replicated"
	"github.com/moby/swarmkit/v2/manager/orchestrator/taskreaper"
	"github.com/moby/swarmkit/v2/manager/orchestrator/volumeenforcer"
	"github.com/moby/swarmkit/v2/manager/scheduler"
	"github.com/moby/swarmkit/v2/manager/state/store"
)

// deposedLoops names the loops that a manager stops when it loses the lead, in
// order, by their fields in SwarmKit's Manager. The build script reads them from
// becomeFollower in the SwarmKit that it builds. This is the list of v2.0.0,
// which leaves the job orchestrator running.
var deposedLoops = "dispatcher,logbroker,caserver,allocator,constraintEnforcer,volumeEnforcer," +
	"replicatedOrchestrator,globalOrchestrator,taskReaper,scheduler,roleManager,keyManager,volumeManager"

// A leader is one term of the loops that only a leading manager runs. Those
// for certificates, keys, logs, roles and storage plugins are left out.
type leader struct {
	// term ends the agents' calls. The loops have the manager's own context,
	// which outlasts every term.
	term       context.Context
	endTerm    context.CancelFunc
	dispatcher *dispatcher.Dispatcher
	idler      idler
	// loops has the function that stops each, by its name in [deposedLoops].
	loops map[string]func()
}

// start elects a leader, unless there is one.
func (c *cluster) start() error {
	if c.leader != nil {
		return nil
	}
	security, err := managerIdentity()
	if err != nil {
		return fmt.Errorf("manager's certificate: %w", err)
	}
	addresses, err := networkPlugins{newNetworkProvider()}.NewAllocator(&networkallocator.Config{
		DefaultAddrPool: []string{c.config.Pool.String()},
		SubnetSize:      uint32(c.config.SubnetBits),
	})
	if err != nil {
		return fmt.Errorf("address allocator: %w", err)
	}

	l := &leader{dispatcher: c.dispatcher}
	l.term, l.endTerm = context.WithCancel(c.life)
	c.leader = l
	c.journal.setLeaderless(false)

	// A manager only logs the error that ends a loop, and carries on without it.
	run := func(loop func(context.Context) error) { go func() { _ = loop(c.life) }() }

	// Nodes that do not register with the new leader are down after twice this
	// period. Those that do are in by the dispatcher's first batch.
	config := &dispatcher.Config{HeartbeatPeriod: 2 * beat, GracePeriodMultiplier: 1}
	l.dispatcher.Init(loneManager{c.store}, config, drivers.New(c.plugins), security)
	run(func(ctx context.Context) error { return l.dispatcher.Run(c.withIdler(ctx, &l.idler)) })
	synctest.Wait()
	c.setHeartbeatPeriod(forever)
	for _, id := range slices.Sorted(maps.Keys(c.agents)) {
		c.register(c.agents[id])
	}

	alloc := allocator.New(c.store, addresses)
	replicas := replicated.NewReplicatedOrchestrator(c.store)
	globals := global.NewGlobalOrchestrator(c.store)
	reaper := taskreaper.New(c.store)
	sched := scheduler.New(c.store)
	batch := jobs.NewOrchestrator(c.store)
	constraints := constraintenforcer.New(c.store)
	volumes := volumeenforcer.New(c.store)
	l.loops = map[string]func(){
		"dispatcher":             func() { _ = l.dispatcher.Stop() }, // It fails only if it is not running.
		"allocator":              alloc.Stop,
		"scheduler":              sched.Stop,
		"constraintEnforcer":     constraints.Stop,
		"volumeEnforcer":         volumes.Stop,
		"taskReaper":             reaper.Stop,
		"replicatedOrchestrator": replicas.Stop,
		"jobsOrchestrator":       batch.Stop,
		"globalOrchestrator":     globals.Stop,
	}
	run(alloc.Run)
	run(sched.Run)
	go constraints.Run()
	go volumes.Run()
	go reaper.Run(c.life)
	run(replicas.Run)
	go batch.Run(c.life)
	run(globals.Run)
	return nil
}

// stop deposes the leader, if there is one. As with raft, its commits fail
// before its loops hear of it.
func (c *cluster) stop() {
	l := c.leader
	if l == nil {
		return
	}
	c.leader = nil
	c.journal.setLeaderless(true)
	for _, a := range c.agents {
		a.disconnect()
	}
	for name := range strings.SplitSeq(deposedLoops, ",") {
		if stop := l.loops[name]; stop != nil {
			stop()
			delete(l.loops, name)
		}
	}
	c.leftRunning = slices.AppendSeq(c.leftRunning, maps.Values(l.loops))
	l.endTerm()
	synctest.Wait()
}

// setHeartbeatPeriod tells the dispatcher of a changed cluster spec, which
// then applies to each node from its next heartbeat or registration on. The
// store is not written, so the tester sees no commit and cannot fail one.
func (c *cluster) setHeartbeatPeriod(period time.Duration) {
	var changed *api.Cluster
	c.store.View(func(tx store.ReadTx) { changed = store.GetCluster(tx, clusterID) })
	changed.Spec.Dispatcher.HeartbeatPeriod = gogotypes.DurationProto(period)
	c.store.WatchQueue().Publish(api.EventUpdateCluster{Cluster: changed})
	synctest.Wait()
}

// loneManager is the raft cluster that the dispatcher sees.
type loneManager struct{ store *store.MemoryStore }

func (loneManager) GetMemberlist() map[uint64]*api.RaftMember   { return nil }
func (loneManager) SubscribePeers() (chan events.Event, func()) { return nil, func() {} }
func (m loneManager) MemoryStore() *store.MemoryStore           { return m.store }

// managerIdentity is a self-signed certificate. The dispatcher reads the
// manager's name from it, to stamp on task statuses.
var managerIdentity = sync.OnceValues(func() (*ca.SecurityConfig, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{
		CommonName:         "manager",
		Organization:       []string{clusterID},
		OrganizationalUnit: []string{ca.ManagerRole},
	}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	credentials, err := ca.NewMutableTLS(&tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		MinVersion:   tls.VersionTLS13,
	})
	return &ca.SecurityConfig{ClientTLSCreds: credentials}, err
})
