package impl_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// BenchmarkSmallChange makes a small change, and undoes it, beside or within one
// service that has all the tasks of a cluster.
func BenchmarkSmallChange(b *testing.B) {
	for _, tasks := range []uint64{1000, 100_000} {
		b.Run(fmt.Sprint(tasks, "-tasks"), func(b *testing.B) {
			h := start(b, defaults(), int(tasks/100))
			for i := range int(tasks / 100) {
				h.do(spec.Request{Op: spec.OpConnect, Node: node(i)})
			}
			overlay := h.network("overlay", "10.0.0.0/14")
			s := replicated("web", tasks, overlay)
			s.Task.Restart = &spec.RestartPolicy{Condition: spec.RestartAny, Delay: new(time.Duration)}
			web := h.create(s)
			task := h.obey()

			measure := func(name string, change func()) {
				runtime.GC()
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						change()
					}
				})
			}
			measure("restart", func() {
				h.report(task, spec.TaskFailed)
				task = h.obey()
			})
			measure("scale", func() {
				h.scale(web, tasks+1)
				h.obey()
				h.scale(web, tasks)
				h.obey()
			})
			measure("network", func() {
				small := h.network("small", "")
				h.obey()
				h.remove(spec.KindNetwork, spec.ID(small))
				h.obey()
			})
			measure("service", func() {
				small := h.create(replicated("small", 1, overlay))
				h.obey()
				h.remove(spec.KindService, small)
				h.obey()
			})
		})
	}
}

func BenchmarkReset(b *testing.B) {
	config := defaults()
	h := start(b, config, 0)
	b.ReportAllocs()
	for b.Loop() {
		h.do(spec.Request{Op: spec.OpReset, Cluster: &config})
	}
}
