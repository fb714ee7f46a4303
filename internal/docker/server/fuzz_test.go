package server

import (
	"context"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// manyTasks finds counts that are legal, and too slow for a fuzzer.
var manyTasks = regexp.MustCompile(`\b\d{4,6}\b`)

// FuzzRequests sends one request to a swarm that has an object of each kind,
// all named x. The answer must be JSON, the model must see no fault, and every
// list must still be there to read.
func FuzzRequests(f *testing.F) {
	patterns := slices.Sorted(maps.Keys(routes))
	bodies := map[string]string{
		"/services": strings.Replace(wholeSpec, `"web"`, `"x"`, 1),
		"/networks": `{"Name": "y", "Driver": "overlay", "IPAM": {"Config": [{"Subnet": "10.9.0.0/24", "Gateway": "10.9.0.1"}]}}`,
		"/nodes":    `{"Role": "manager", "Availability": "drain", "Labels": {"a": "b"}}`,
		"/secrets":  `{"Name": "y", "Data": "eA==", "Driver": {"Name": "vault"}}`,
		"/configs":  `{"Name": "y", "Data": "eA=="}`,
		"/volumes": `{"Name": "y", "Driver": "csi", "ClusterVolumeSpec": {"AccessMode": {"Scope": "multi"}, "Secrets": ` +
			`[{"Key": "k", "Secret": "x"}]}}`,
	}
	for i, pattern := range patterns {
		var body string
		for path, example := range bodies {
			if strings.Contains(pattern, path) {
				body = example
			}
		}
		f.Add(uint8(i), "x", `filters={"name":["x"]}&force=1`, body)
	}
	f.Add(uint8(slices.Index(patterns, "POST /services/create")), "", "", `{"Mode": {"ReplicatedJob": {"MaxConcurrent": 2}},
		"EndpointSpec": {"Ports": [{"TargetPort": 80, "PublishMode": "host"}]}, "RollbackConfig": {"Order": "start-first"},
		"TaskTemplate": {"Networks": [{"Target": "x"}, {"Target": "host"}], "RestartPolicy": {"Delay": 1},
			"Placement": {"Constraints": ["node.role==worker"], "Preferences": [{"Spread": {}}]},
			"ContainerSpec": {"Image": "app", "Secrets": [null],
				"Mounts": [{"Type": "cluster", "Source": "x", "Target": "/x"}]}}}`)

	f.Fuzz(func(t *testing.T, route uint8, id, query, body string) {
		method, path, ok := strings.Cut(patterns[int(route)%len(patterns)], " ")
		if !ok || strings.Trim(id, "./") != id || manyTasks.MatchString(body) {
			t.Skip()
		}
		e := onReference(t)
		e.do("network create x && secret create x && config create x && volume create x && service create x " +
			"--network x --secret x")
		path = strings.NewReplacer("{id}", url.PathEscape(id), "{$}", "").Replace(path)
		// A client that has gone ends the stream of events.
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		r, w := httptest.NewRequestWithContext(gone, method, path, strings.NewReader(body)), httptest.NewRecorder()
		r.URL.RawQuery = query + "&" + e.versionOf(path)
		r.Header.Set("Content-Type", jsonType)
		e.handler.ServeHTTP(w, r)
		if w.Code >= 400 {
			require.True(t, json.Valid(w.Body.Bytes()), "%s", w.Body)
		}
		if e.sim.Snapshot().Left {
			e.must("POST /swarm/init", initRequest)
		}
		e.do("advance 1m")
		for _, list := range []string{
			"/services?status=1", "/tasks", "/nodes", "/networks", "/secrets", "/configs", "/volumes", "/info",
		} {
			get[json.RawMessage](e, list)
		}
	})
}

// versionOf is the query that lets an update of a path through.
func (e engine) versionOf(path string) string {
	type meta struct{ Version struct{ Index json.Number } }
	var object struct {
		meta
		ClusterVolume meta
	}
	if strings.Count(path, "/") > 1 {
		_ = json.Unmarshal(e.send("GET "+strings.TrimSuffix(path, "/update"), "").Body.Bytes(), &object)
	}
	return "version=" + string(object.Version.Index+object.ClusterVolume.Version.Index)
}
