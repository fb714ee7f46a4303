// Package server answers for a simulated swarm in Docker's Engine API, as the
// daemon of its manager would.
package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/moby/moby/api/types/common"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// The versions of the API that are served.
const (
	minAPIVersion = "1.41"
	maxAPIVersion = "1.57"
)

var routes = map[string]func(*call) error{
	"GET /_ping":   (*call).ping,
	"GET /version": (*call).version,
	"GET /info":    (*call).info,
	"GET /events":  (*call).events,

	"GET /swarm":           (*call).inspectSwarm,
	"GET /swarm/unlockkey": (*call).unlockKey,
	"POST /swarm/update":   (*call).updateSwarm,
	"POST /swarm/unlock":   (*call).unlock,
	"POST /swarm/init":     (*call).initSwarm,
	"POST /swarm/join":     (*call).joinSwarm,
	"POST /swarm/leave":    (*call).leaveSwarm,

	"GET /nodes":              (*call).listNodes,
	"GET /nodes/{id}":         (*call).inspectNode,
	"POST /nodes/{id}/update": (*call).updateNode,
	"DELETE /nodes/{id}":      (*call).removeNode,

	"GET /services":              (*call).listServices,
	"GET /services/{id}":         (*call).inspectService,
	"POST /services/create":      (*call).createService,
	"POST /services/{id}/update": (*call).updateService,
	"DELETE /services/{id}":      (*call).removeService,

	"GET /tasks":      (*call).listTasks,
	"GET /tasks/{id}": (*call).inspectTask,

	"GET /networks":         (*call).listNetworks,
	"GET /networks/{$}":     (*call).listNetworks,
	"GET /networks/{id}":    (*call).inspectNetwork,
	"POST /networks/create": (*call).createNetwork,
	"POST /networks/prune":  (*call).pruneNetworks,
	"DELETE /networks/{id}": (*call).removeNetwork,

	"GET /secrets":              (*call).listSecrets,
	"GET /secrets/{id}":         (*call).inspectSecret,
	"POST /secrets/create":      (*call).createSecret,
	"POST /secrets/{id}/update": (*call).updateSecret,
	"DELETE /secrets/{id}":      (*call).removeSecret,

	"GET /configs":              (*call).listConfigs,
	"GET /configs/{id}":         (*call).inspectConfig,
	"POST /configs/create":      (*call).createConfig,
	"POST /configs/{id}/update": (*call).updateConfig,
	"DELETE /configs/{id}":      (*call).removeConfig,

	"GET /volumes":         (*call).listVolumes,
	"GET /volumes/{id}":    (*call).inspectVolume,
	"POST /volumes/create": (*call).createVolume,
	"PUT /volumes/{id}":    (*call).updateVolume,
	"DELETE /volumes/{id}": (*call).removeVolume,

	"GET /services/{id}/logs":   (*call).serviceLogs,
	"GET /tasks/{id}/logs":      (*call).taskLogs,
	"GET /containers/json":      (*call).listContainers,
	"GET /containers/{id}/json": (*call).inspectContainer,
	"GET /containers/{id}/logs": (*call).containerLogs,

	"GET /images/json":             (*call).listImages,
	"GET /images/{image...}":       (*call).inspectImage,
	"POST /images/create":          (*call).pullImage,
	"DELETE /images/{image...}":    (*call).removeImage,
	"GET /distribution/{image...}": (*call).inspectDistribution,

	"POST /swarmspec/steps": (*call).takeSteps,

	"/": (*call).unsupported,
}

// daemon is what all calls share.
type daemon struct {
	sim *simulator.Simulator
	tr  *translate.Translator

	started time.Time

	// writing lets one request at a time change anything, from its checks to its reply.
	writing sync.Mutex

	// mu guards the fields below, which no target sees.
	mu       sync.Mutex
	settings settings
	local    []network.Network
	pulled   []string
}

var (
	versionPrefix = regexp.MustCompile(`^/v([0-9.]+)/`)
	// forManager matches the routes that only a swarm with a leader answers.
	forManager = regexp.MustCompile(` /(nodes|services|tasks|secrets|configs|swarm($|/up|/unlock))`)
)

// Handler serves the Engine API for a simulator.
func Handler(sim *simulator.Simulator) http.Handler {
	started := time.Now().UTC()
	d := &daemon{sim: sim, tr: sim.Translator, started: started, settings: newSettings(sim.Snapshot().Config, started)}
	d.startLocalNetworks(started)
	mux := http.NewServeMux()
	for pattern, answer := range routes {
		needsLeader := forManager.MatchString(pattern)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := d.serve(&call{daemon: d, w: w, r: r, query: r.URL.Query()}, needsLeader, answer); err != nil {
				refuse(w, err)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", maxAPIVersion)
		w.Header().Set("Ostype", "linux")
		w.Header().Set("Docker-Experimental", "false")
		match := versionPrefix.FindStringSubmatch(r.URL.Path)
		if match == nil {
			mux.ServeHTTP(w, r)
		} else if err := checkVersion(match[1]); err != nil {
			refuse(w, err)
		} else {
			http.StripPrefix("/v"+match[1], mux).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), versionKey{}, match[1])))
		}
	})
}

func (d *daemon) serve(c *call, needsLeader bool, answer func(*call) error) error {
	if c.r.Method != http.MethodGet && c.r.Method != http.MethodHead && c.r.Pattern != "/" {
		// Any web page may post text, or nothing, to a local port.
		if err := new(http.CrossOriginProtection).Check(c.r); err != nil {
			return forbidden("%v", err)
		}
		// A client that is slow to send its body must hold up no other.
		if err := c.readBody(); err != nil {
			return err
		}
		d.writing.Lock()
		defer d.writing.Unlock()
		defer d.sim.Tidy()
	}
	c.now = d.sim.Snapshot()
	if err := c.now.Unavailable(); err != nil && needsLeader {
		return fromSimulator(err)
	}
	return answer(c)
}

// fromSimulator gives an error of the simulator's the status that Docker has for it.
func fromSimulator(err error) error {
	if errors.Is(err, simulator.ErrNoLeader) {
		return translate.WriteRefusal(spec.Internal, "%v", err)
	}
	return unavailable(err.Error())
}

type versionKey struct{}

// apiVersion is the one that the client asked for.
func (c *call) apiVersion() string {
	asked, _ := c.r.Context().Value(versionKey{}).(string)
	return cmp.Or(asked, maxAPIVersion)
}

func (c *call) before(version string) bool { return versions.LessThan(c.apiVersion(), version) }

func checkVersion(version string) error {
	switch {
	case versions.LessThan(version, minAPIVersion):
		return badRequest("client version %s is too old. Minimum supported API version is %s, please upgrade your client to a newer version", version, minAPIVersion)
	case versions.GreaterThan(version, maxAPIVersion):
		return badRequest("client version %s is too new. Maximum supported API version is %s", version, maxAPIVersion)
	}
	return nil
}

func refuse(w http.ResponseWriter, err error) {
	refusal, _ := errors.AsType[*translate.Error](err)
	refusal = cmp.Or(refusal, &translate.Error{Status: http.StatusInternalServerError, Message: err.Error()})
	writeJSON(w, refusal.Status, common.ErrorResponse{Message: refusal.Message})
}

func badRequest(format string, args ...any) error {
	return translate.Errorf(http.StatusBadRequest, format, args...)
}

func forbidden(format string, args ...any) error {
	return translate.Errorf(http.StatusForbidden, format, args...)
}

func unavailable(message string) error {
	return &translate.Error{Status: http.StatusServiceUnavailable, Message: message}
}

func notFound(format string, args ...any) error {
	return translate.Errorf(http.StatusNotFound, format, args...)
}

// notSupported has the words by which "docker inspect" knows to try the next
// kind of object.
func notSupported(what, why string) error {
	return translate.Errorf(http.StatusNotImplemented, "%s is not supported by swarmspec simulate: %s", what, why)
}

func (c *call) unsupported() error {
	return notSupported(c.r.Method+" "+c.r.URL.Path, "it has a swarm's control plane, and runs nothing")
}

// lacks refuses a kind of object that the target does not have.
func (d *daemon) lacks(kind spec.Kind) error {
	if !scenario.OfferOf(d.sim.Hello).Has(kind) {
		return notSupported("a "+string(kind), "the target does not declare that it has any")
	}
	return nil
}
