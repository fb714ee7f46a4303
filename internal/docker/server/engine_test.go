package server

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	fuzz "github.com/google/gofuzz"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

var (
	engineSocket = flag.String("engine", "",
		"compare the simulator with the throwaway engine at this Unix socket, as ci/simulate-engine does")
	engineRequests = flag.Int("engine.requests", 300, "the number of random requests")
	engineSeed     = flag.Int64("engine.seed", 1, "their seed")
)

// side is the simulator or the real engine.
type side struct {
	send func(request, body string) (status int, answer string)
	// ids has the ID of each name, and names the name of every ID that there has been.
	ids, names map[string]string
}

func (s side) get(path string) string {
	_, answer := s.send("GET "+path, "")
	return answer
}

// write fills in IDs and the present version. The swarm writes too, so a version can be lost to it.
func (s side) write(request, body string) (status int, answer string) {
	for name, id := range s.ids {
		body = strings.ReplaceAll(body, idOf(name), id)
	}
	for range 20 {
		_, path, _ := strings.Cut(request, " ")
		path, _, _ = strings.Cut(path, "/update")
		var meta swarm.Meta
		if strings.Contains(request, "NOW") {
			_ = json.Unmarshal([]byte(s.get(path)), &meta)
		}
		status, answer = s.send(strings.Replace(request, "NOW", fmt.Sprint(max(1, meta.Version.Index)), 1), body)
		if !strings.Contains(request, "NOW") || !strings.Contains(answer, translate.OutOfSequence) {
			break
		}
	}
	var made struct{ ID string }
	if _ = json.Unmarshal([]byte(answer), &made); made.ID != "" {
		name := fmt.Sprint(asObject(body)["Name"])
		s.ids[name], s.names[made.ID] = made.ID, name
	}
	return status, answer
}

// shown is what both sides must say alike of every object of a kind.
func (s side) shown(kind string) string {
	// Docker 20.10 lacks this field, which later ones show even if it is false.
	text := strings.ReplaceAll(s.get("/"+kind), `,"NoNewPrivileges":false`, "")
	for id, name := range s.names {
		text = strings.ReplaceAll(text, id, idOf(name))
	}
	if kind == "swarm" {
		return inJSON(asObject(text)["Spec"])
	}
	var list []object
	_ = json.Unmarshal([]byte(text), &list)
	var lines []string
	for _, o := range list {
		if kind != "networks" {
			lines = append(lines, inJSON(object{"Spec": s.plain(o["Spec"]), "PreviousSpec": s.plain(o["PreviousSpec"])}))
		} else if name := fmt.Sprint(o["Name"]); s.ids[name] != "" {
			lines = append(lines, plainNetwork(o))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// plain hides the IDs of the swarm's own twins of "host" and "bridge", which no list shows.
func (s side) plain(spec any) any {
	d, _ := spec.(object)
	task, _ := d["TaskTemplate"].(object)
	networks, _ := task["Networks"].([]any)
	for _, on := range networks {
		if on := on.(object); !strings.HasPrefix(fmt.Sprint(on["Target"]), "((") {
			on["Target"] = "built in"
		}
	}
	return spec
}

// plainNetwork leaves out what each side is free to pick, and the subnets of a
// network that is only a configuration, which Docker 29 hides.
func plainNetwork(o object) string {
	var n network.Network
	_ = json.Unmarshal([]byte(inJSON(o)), &n)
	maps.DeleteFunc(n.Options, func(key, value string) bool { return strings.HasPrefix(key, "com.docker.") && value != "5000" })
	var subnets []string
	for _, c := range n.IPAM.Config {
		if first := c.Subnet.Addr().AsSlice(); !n.ConfigOnly && len(first) > 0 && first[0] > 172 && first[1] != 168 {
			subnets = append(subnets, fmt.Sprint(c.Subnet, c.IPRange))
		}
	}
	return fmt.Sprint(n.Name, n.Scope, " ", n.Driver, n.Internal, n.Attachable, n.Ingress, n.EnableIPv6, n.ConfigOnly,
		n.ConfigFrom, n.Labels, n.Options, subnets)
}

func (s side) tasksOf(service string) (ids []string) {
	var tasks []swarm.Task
	_ = json.Unmarshal([]byte(s.get("/tasks?filters="+url.QueryEscape(`{"service": ["`+service+`"]}`))), &tasks)
	for _, task := range tasks {
		if task.DesiredState != swarm.TaskStateShutdown && task.DesiredState != swarm.TaskStateRemove {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// comparison sends each request to both sides.
type comparison struct {
	*testing.T
	sim, real side
	random    *rand.Rand
	fuzzer    *fuzz.Fuzzer
	versions  []string
	// old is for Docker 20.10, which is asked nothing that it answers otherwise than 29 does:
	// it keeps a service's own list of networks, has no subpaths, and hardly checks a network.
	old bool
	// specs are the last that were accepted. A service is fresh until its first update.
	specs map[string]string
	fresh map[string]bool
	count map[string]int
}

// soon waits for the real engine, which does its work after its answer.
func soon(done func() bool) bool {
	for deadline := time.Now().Add(5 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// both reports whether the request was accepted. After a difference, both sides start again.
func (c *comparison) both(method, path, body string) bool {
	request := method + " /v" + c.versions[c.random.Intn(len(c.versions))] + path
	want, wanted := 0, ""
	got, answer := c.sim.write(request, body)
	soon(func() bool {
		want, wanted = c.real.write(request, body)
		return want < 300 || got >= 300
	})
	c.count["requests"]++
	c.count[fmt.Sprint("status ", want)]++
	kind, _, _ := strings.Cut(strings.Split(path, "/")[1], "?")
	switch {
	case want != got && got == http.StatusBadRequest && isUnservable(body):
		c.count["listed: refused as unservable"]++
		c.restart()
	case want != got:
		c.differs("%s\n%s\nreal: %d %s\nsimulated: %d %s", request, body, want, strings.TrimSpace(wanted), got, answer)
	case want < 300 && !soon(func() bool { return c.real.shown(kind) == c.sim.shown(kind) }):
		assert.Equal(c, c.real.shown(kind), c.sim.shown(kind))
		c.differs("%s\n%s\nreads back otherwise", request, body)
	default:
		return want < 300
	}
	return false
}

func (c *comparison) differs(format string, args ...any) {
	c.Errorf(format, args...)
	c.count["differences"]++
	c.restart()
}

// isUnservable finds the specs that Docker takes and cannot serve, which the manual lists.
func isUnservable(body string) bool {
	var d swarm.ServiceSpec
	_ = json.Unmarshal([]byte(body), &d)
	rollback := valueOf(d.RollbackConfig)
	return rollback.Delay < 0 || rollback.Monitor < 0 || rollback.MaxFailureRatio < 0 || rollback.MaxFailureRatio > 1 ||
		slices.ContainsFunc(valueOf(d.EndpointSpec).Ports, func(p swarm.PortConfig) bool { return p.TargetPort > math.MaxUint16 })
}

func (c *comparison) restart() {
	for _, s := range []side{c.sim, c.real} {
		for _, path := range strings.Fields(
			"services/web services/api services/db networks/net1 networks/net2 secrets/file1 configs/file2") {
			soon(func() bool {
				status, _ := s.send("DELETE /"+path, "")
				return status < 300 || status == http.StatusNotFound
			})
		}
	}
	clear(c.specs)
}

func draw[T any](c *comparison) string {
	var value T
	c.fuzzer.Fuzz(&value)
	return inJSON(value)
}

func (c *comparison) pick(values ...string) string { return values[c.random.Intn(len(values))] }

func (c *comparison) service() {
	var d translate.ServiceSpec
	c.fuzzer.Fuzz(&d)
	if c.old {
		d.Networks = nil
		for _, m := range d.TaskTemplate.ContainerSpec.Mounts {
			cmp.Or(m.VolumeOptions, &mount.VolumeOptions{}).Subpath = ""
		}
	}
	body := inJSON(d)
	name := fmt.Sprint(asObject(body)["Name"])
	switch old, exists := c.specs[name]; {
	case !exists || c.random.Intn(20) == 0:
		if c.both("POST", "/services/create", body) {
			c.specs[name], c.fresh[name] = body, true
		}
	case !c.fresh[name] && c.random.Intn(2) == 0:
		if c.both("DELETE", "/services/"+name, "") {
			delete(c.specs, name)
		}
	default:
		changed := asObject(old)
		for range c.random.Intn(3) {
			graft(c.random, changed, asObject(body))
		}
		c.update(name, inJSON(changed))
	}
}

// update compares the tasks only at a service's first. No task runs, so no update ends, and
// what a second finds to replace is a matter of timing.
func (c *comparison) update(name, body string) {
	simBefore, realBefore := c.sim.tasksOf(name), []string(nil)
	compare := c.fresh[name] && soon(func() bool {
		realBefore = c.real.tasksOf(name)
		return len(realBefore) == len(simBefore)
	})
	if c.fresh[name] && !compare {
		c.differs("%s\nhas %d tasks, and %d simulated", c.specs[name], len(realBefore), len(simBefore))
		return
	}
	query := c.pick(slices.Concat(slices.Repeat([]string{"NOW"}, 20),
		[]string{"NOW&rollback=previous", "NOW&rollback=a", "1", "a"})...)
	old := c.specs[name]
	if !c.both("POST", "/services/"+name+"/update?version="+query, body) {
		return
	}
	c.specs[name], c.fresh[name] = body, false
	if !compare {
		return
	}
	replaced := func(s side, before []string) bool {
		return slices.ContainsFunc(s.tasksOf(name), func(id string) bool { return !slices.Contains(before, id) })
	}
	simulated := replaced(c.sim, simBefore)
	c.count[fmt.Sprint("new tasks ", simulated)]++
	if !simulated {
		time.Sleep(150 * time.Millisecond)
	}
	if !soon(func() bool { return replaced(c.real, realBefore) == simulated }) {
		c.differs("from %s\nto   %s\nnew tasks: real %t, simulated %t", old, body, !simulated, simulated)
	}
}

func (c *comparison) file() {
	kind, name := "/secrets/", "file1"
	if c.random.Intn(2) == 0 {
		kind, name = "/configs/", "file2"
	}
	d := swarm.SecretSpec{Data: []byte(c.pick("a", "a", "a", "b", ""))}
	c.fuzzer.Fuzz(&d.Labels)
	c.fuzzer.Fuzz(&d.Templating)
	d.Name = c.pick(name, name, name, name, name, name, name, "", "a/b")
	switch c.random.Intn(5) {
	case 0:
		c.both("DELETE", kind+name, "")
	case 1, 2:
		c.both("POST", kind+"create", inJSON(d))
	default:
		c.both("POST", kind+name+"/update?version="+c.pick("NOW", "NOW", "NOW", "1"), inJSON(d))
	}
}

func (c *comparison) other() {
	switch c.random.Intn(6) {
	case 0:
		c.both("DELETE", "/networks/"+c.pick("net1", "net2", "net1", "net2", "bridge"), "")
	case 1:
		c.both("POST", "/nodes/node1/update?version=NOW", draw[swarm.NodeSpec](c))
	case 2:
		filter := fmt.Sprintf(`{%q: [%q]}`, c.pick("name", "id", "label", "mode", "role", "driver", "scope", "bogus"),
			c.pick("a", "global", "worker"))
		c.both("GET", "/"+c.pick("services", "nodes", "networks", "secrets", "configs")+"?filters="+url.QueryEscape(filter), "")
	default:
		body := draw[network.CreateRequest](c)
		if c.old {
			body = fmt.Sprintf(`{"Name": %q, "Driver": "overlay", "CheckDuplicate": true}`, c.pick("net1", "net2"))
		}
		c.both("POST", "/networks/create", body)
	}
}

func TestTheSimulatorAnswersAsARealEngine(t *testing.T) {
	if *engineSocket == "" {
		t.Skip("-engine names no engine")
	}
	client := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", *engineSocket)
	}}}
	e, random := start(t, impl.New(), 1), rand.New(rand.NewSource(*engineSeed))
	c := &comparison{
		T: t, random: random, fuzzer: newFuzzer(random), specs: map[string]string{}, fresh: map[string]bool{},
		count: map[string]int{},
	}
	c.sim = side{func(request, body string) (int, string) {
		w := e.send(request, body)
		return w.Code, w.Body.String()
	}, map[string]string{}, map[string]string{}}
	c.real = side{func(request, body string) (int, string) {
		method, path, _ := strings.Cut(request, " ")
		r, err := http.NewRequestWithContext(t.Context(), method, "http://engine"+path, strings.NewReader(body))
		require.NoError(t, err)
		r.Header.Set("Content-Type", jsonType)
		reply, err := client.Do(r)
		require.NoError(t, err, "%s %s", request, body)
		defer reply.Body.Close()
		answer, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		return reply.StatusCode, string(answer)
	}, map[string]string{}, map[string]string{}}

	require.Empty(t, c.real.shown("services"), "the engine must be an empty swarm")
	newest := fmt.Sprint(asObject(c.real.get("/version"))["ApiVersion"])
	c.versions = slices.DeleteFunc([]string{minAPIVersion, "1.43", "1.44", "1.47", "1.52", newest}, func(v string) bool {
		return versions.GreaterThan(v, newest)
	})
	c.old = newest == minAPIVersion
	require.True(t, c.both("POST", "/nodes/node1/update?version=NOW", `{"Role": "manager", "Availability": "drain"}`))
	require.True(t, c.both("POST", "/networks/create", `{"Name": "base", "Driver": "overlay"}`))
	require.True(t, c.both("POST", "/secrets/create", `{"Name": "key", "Data": "eA=="}`))
	require.True(t, c.both("POST", "/configs/create", `{"Name": "site", "Data": "eA=="}`))
	for c.count["requests"] < *engineRequests && c.count["differences"] < 20 {
		[]func(){c.service, c.service, c.service, c.service, c.service, c.file, c.other, c.other}[random.Intn(8)]()
	}
	t.Log(c.count)
}
