package server

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// trust is the same for the swarm and its nodes, so that the client shows their
// certificates as ready.
var trust = swarm.TLSInfo{TrustRoot: "simulated\n"}

const (
	swarmName       = "default"
	defaultDataPort = 4789
	// mostHistory is the highest limit that a scenario can say.
	mostHistory = 1000
)

// settings are what the daemon keeps of a swarm. Of these, a target sees only the
// first pool, the history limit and the log driver.
type settings struct {
	swarm.Swarm
	unlockKey string
}

// newSettings has a target's settings, and Docker's defaults for the rest.
func newSettings(config spec.ClusterConfig, started time.Time) settings {
	info := swarm.ClusterInfo{
		ID:   translate.LongID(rand.Text()),
		Meta: swarm.Meta{Version: swarm.Version{Index: 1}, CreatedAt: started, UpdatedAt: started},
		Spec: swarm.Spec{
			Annotations:   swarm.Annotations{Name: swarmName, Labels: map[string]string{}},
			Orchestration: swarm.OrchestrationConfig{TaskHistoryRetentionLimit: new(int64(config.HistoryLimit))},
			Raft: swarm.RaftConfig{
				SnapshotInterval: 10000, KeepOldSnapshots: new(uint64), LogEntriesForSlowFollowers: 500,
				ElectionTick: 10, HeartbeatTick: 1,
			},
			Dispatcher: swarm.DispatcherConfig{HeartbeatPeriod: 5 * time.Second},
			CAConfig:   swarm.CAConfig{NodeCertExpiry: 90 * 24 * time.Hour},
		},
		TLSInfo: trust, DefaultAddrPool: []netip.Prefix{config.Pool}, SubnetSize: uint32(config.SubnetBits),
		DataPathPort: defaultDataPort,
	}
	return settings{Swarm: swarm.Swarm{ClusterInfo: info, JoinTokens: swarm.JoinTokens{Worker: token(), Manager: token()}}}
}

func token() string { return "SWMTKN-1-simulated-" + strings.ToLower(rand.Text()) }

// merge takes what a request gives. As with the daemon, the keys of a CA are never shown.
func (s *settings) merge(d swarm.Spec) {
	was := s.Spec
	d.Name, d.CAConfig.SigningCACert, d.CAConfig.SigningCAKey = swarmName, "", ""
	if d.Labels == nil {
		d.Labels = map[string]string{}
	}
	d.Orchestration = cmp.Or(d.Orchestration, was.Orchestration)
	d.Raft = swarm.RaftConfig{
		SnapshotInterval:           cmp.Or(d.Raft.SnapshotInterval, was.Raft.SnapshotInterval),
		KeepOldSnapshots:           cmp.Or(d.Raft.KeepOldSnapshots, was.Raft.KeepOldSnapshots),
		LogEntriesForSlowFollowers: cmp.Or(d.Raft.LogEntriesForSlowFollowers, was.Raft.LogEntriesForSlowFollowers),
		ElectionTick:               cmp.Or(d.Raft.ElectionTick, was.Raft.ElectionTick),
		HeartbeatTick:              cmp.Or(d.Raft.HeartbeatTick, was.Raft.HeartbeatTick),
	}
	d.Dispatcher = cmp.Or(d.Dispatcher, was.Dispatcher)
	d.CAConfig.NodeCertExpiry = cmp.Or(d.CAConfig.NodeCertExpiry, was.CAConfig.NodeCertExpiry)
	s.Spec = d
	if !d.EncryptionConfig.AutoLockManagers {
		s.unlockKey = ""
	} else if s.unlockKey == "" {
		s.unlockKey = "SWMKEY-1-simulated" + rand.Text()
	}
}

// forTarget has the nearest limit that a target takes. To Docker a negative one is none.
func (s *settings) forTarget() spec.Settings {
	limit := *s.Spec.Orchestration.TaskHistoryRetentionLimit
	if limit < 0 {
		limit = mostHistory
	}
	driver := cmp.Or(s.Spec.TaskDefaults.LogDriver, &swarm.Driver{})
	return spec.Settings{HistoryLimit: int(min(max(limit, 1), mostHistory)), LogDriver: driver.Name}
}

func (d *daemon) swarm() settings {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.settings
}

func (d *daemon) keep(s settings) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.settings = s
}

// current has the settings that a step may have changed behind the daemon's back.
func (c *call) current() settings {
	s := c.swarm()
	if held := c.now.Settings; held != s.forTarget() {
		s.Spec.Orchestration.TaskHistoryRetentionLimit, s.Spec.TaskDefaults.LogDriver = new(int64(held.HistoryLimit)), nil
		if held.LogDriver != "" {
			s.Spec.TaskDefaults.LogDriver = &swarm.Driver{Name: held.LogDriver}
		}
	}
	return s
}

func (c *call) inspectSwarm() error { return reply(c, http.StatusOK, c.current().Swarm) }

func (c *call) unlockKey() error {
	return reply(c, http.StatusOK, swarm.UnlockKeyResponse{UnlockKey: c.swarm().unlockKey})
}

func (c *call) unlock() error { return translate.Errorf(http.StatusConflict, "swarm is not locked") }

func checkSwarmSpec(d swarm.Spec) error {
	if d.Name != "" && d.Name != swarmName {
		return badRequest("swarm spec must be named %q", swarmName)
	}
	if expiry := d.CAConfig.NodeCertExpiry; expiry != 0 && expiry < time.Hour {
		return translate.WriteRefusal(spec.InvalidArgument, "minimum certificate expiry time is: %s", time.Hour)
	}
	if d.Dispatcher.HeartbeatPeriod < 0 {
		return translate.WriteRefusal(spec.InvalidArgument, "heartbeat time period cannot be a negative duration")
	}
	return nil
}

func (c *call) updateSwarm() error {
	d, err := decode[swarm.Spec](c)
	if err = cmp.Or(err, checkSwarmSpec(d)); err != nil {
		return err
	}
	version, err := c.quotedVersion("swarm")
	if err != nil {
		return err
	}
	s := c.current()
	if err := c.revise(&s.Meta, version); err != nil {
		return err
	}
	if c.flag("rotateManagerUnlockKey") {
		s.unlockKey = ""
	}
	if c.flag("rotateWorkerToken") {
		s.JoinTokens.Worker = token()
	}
	if c.flag("rotateManagerToken") {
		s.JoinTokens.Manager = token()
	}
	s.merge(d)
	return c.configure(s)
}

func (c *call) configure(s settings) error {
	if wanted := s.forTarget(); wanted != c.sim.Snapshot().Settings {
		if !c.sim.Hello.Can(spec.ClusterSettings) {
			return notSupported("a new task history limit or log driver", "the target does not declare that it takes one")
		}
		if _, err := c.write(spec.Request{Op: spec.OpConfigure, Settings: &wanted}, nil); err != nil {
			return err
		}
	}
	c.keep(s)
	return nil
}
