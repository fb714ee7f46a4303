package dryrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/moby/moby/api/types/common"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// visits stands between a command and the copy's API, and notes what it asks.
type visits struct {
	sim *simulator.Simulator
	api http.Handler

	mu    sync.Mutex
	count int
	// written says that the copy has been written to since it was last brought to rest.
	written bool
	// unsupported says that a write was one that the simulator does not have.
	unsupported bool
	// polls counts how often each service's tasks have been listed since the last write.
	polls map[string]int
	// awaited has the services for which the command would have waited for ever.
	awaited map[string]bool
	// secrets and images are those of which a real swarm would know more.
	secrets, images map[string]bool
}

func newVisits(sim *simulator.Simulator, api http.Handler) *visits {
	return &visits{
		sim: sim, api: api,
		polls: map[string]int{}, awaited: map[string]bool{}, secrets: map[string]bool{}, images: map[string]bool{},
	}
}

var (
	taskList     = regexp.MustCompile(`^(/v[0-9.]+)?/tasks$`)
	secretUpdate = regexp.MustCompile(`^(/v[0-9.]+)?/secrets/[^/]+/update$`)
	imageLookup  = regexp.MustCompile(`^(?:/v[0-9.]+)?/distribution/([^@]+).*/json$`)
)

func (v *visits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if hopeless := v.note(r); hopeless != "" {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusServiceUnavailable)
		message := fmt.Sprintf("swarmspec plan: service %s would never converge, so the wait for it ends here", hopeless)
		_ = json.NewEncoder(w).Encode(common.ErrorResponse{Message: message}) // The client may have gone.
		return
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		v.api.ServeHTTP(w, r)
		return
	}
	reply := &statusWriter{ResponseWriter: w}
	v.api.ServeHTTP(reply, r)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.written, v.unsupported = true, v.unsupported || reply.status == http.StatusNotImplemented
	clear(v.polls)
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// note returns the name of a service if the request is a wait for it that would never end.
func (v *visits) note(r *http.Request) (hopeless string) {
	var secret struct {
		Name string
		Data []byte
	}
	if secretUpdate.MatchString(r.URL.Path) {
		// The server reads the body again, and refuses one that is malformed.
		var body bytes.Buffer
		_ = json.NewDecoder(io.TeeReader(io.LimitReader(r.Body, 2*spec.SecretSizeLimit), &body)).Decode(&secret)
		r.Body = io.NopCloser(io.MultiReader(&body, r.Body))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.count++
	switch image := imageLookup.FindStringSubmatch(r.URL.Path); {
	case len(secret.Data) > 0:
		v.secrets[secret.Name] = true
	case image != nil:
		v.images[image[1]] = true
	case taskList.MatchString(r.URL.Path):
		return v.poll(r.URL.Query().Get("filters"))
	}
	return ""
}

// poll serves a client that waits for a service, as `docker service update` does
// without --detach. The copy's time runs to rest at once, so that no delay is
// waited out. What is stuck then stays stuck, and the client would never end.
func (v *visits) poll(filters string) (hopeless string) {
	// A script may look at a service now and then, but Docker's client asks five times a second.
	const patience = 10
	if v.written {
		v.written = false
		_ = v.sim.Do("converge") // An error has stopped the simulator, and the plan reports it.
	}
	if v.polls[filters]++; v.polls[filters] < patience {
		return ""
	}
	var filter struct{ Service map[string]bool }
	if json.Unmarshal([]byte(filters), &filter) != nil || len(filter.Service) != 1 {
		return ""
	}
	now := v.sim.Snapshot()
	for _, w := range model.Waiting(now.State) {
		o, _ := now.Get(w.Object)
		s := o.Service
		if o.Task != nil {
			s = now.Service(o.Task.Service)
		}
		if s != nil && namesService(v.sim, filter.Service, s) {
			v.awaited[s.Spec.Name] = true
			return s.Spec.Name
		}
	}
	return ""
}

func namesService(sim *simulator.Simulator, words map[string]bool, s *spec.Service) bool {
	for word := range words {
		if word == s.Spec.Name || string(sim.Translator.ReadID(word)) == string(s.ID) {
			return true
		}
	}
	return false
}

// unknowns words what the command has touched that a copy cannot tell.
func (v *visits) unknowns(before model.Cluster) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(v.secrets)) {
		list = append(list, fmt.Sprintf("whether the value of secret %s has changed; if it has, Docker refuses the update", name))
	}
	inUse := map[string]bool{}
	for s := range before.Services() {
		if tag, _, _ := strings.Cut(s.Spec.Task.Image, "@"); v.images[tag] {
			inUse[tag] = true
		}
	}
	if len(inUse) > 0 {
		list = append(list, "whether a registry now has other content for these images, which would replace their tasks: "+
			strings.Join(slices.Sorted(maps.Keys(inUse)), ", "))
	}
	return list
}
