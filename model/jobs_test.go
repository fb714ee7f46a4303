package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

func job(completions, concurrent uint64) option {
	return func(s *spec.ServiceSpec) {
		s.Mode, s.Completions, s.MaxConcurrent = spec.ReplicatedJob, completions, concurrent
	}
}

func globalJob(s *spec.ServiceSpec) { s.Mode = spec.GlobalJob }

// work takes a job's task from nothing to running.
func (h *history) work(id, node string) {
	h.place(id, node, exited)
	h.report(id, running)
}

// startJob has the first task of a service "job" run on n1.
func (h *history) startJob(options ...option) {
	h.join("n1", "n2")
	h.settle()
	h.create("job", options...)
	h.work("job.0", "n1")
	h.settle()
}

// fail has a job's task fail, which is seen before the orchestrator takes note.
// It then lets the restart delay pass.
func (h *history) fail(id string) {
	h.report(id, failed)
	h.glance()
	h.tell(id, shutdown)
	h.wait(5 * time.Second)
}

var jobClauses = clauses{
	spec.RuleJobsDelay: {
		{"the next task waits out the restart delay", func(h *history) {
			h.startJob(job(1, 1))
			h.end("job.0", failed)
			h.place("job.0'", "n1", ready)
			h.wait(pick(h, 4*time.Second, 5*time.Second))
			h.tell("job.0'", exited)
		}},
		{"a new leader may have forgotten it", func(h *history) {
			h.startJob(job(1, 1))
			if h.end("job.0", failed); h.excused() {
				h.changeLeader()
			}
			h.work("job.0'", "n1")
		}},
	},
	spec.RuleJobsConcurrency: {
		{"no more work at once than allowed", func(h *history) {
			h.startJob(job(3, pick[uint64](h, 1, 2)))
			h.work("job.1", "n1")
		}},
		{"a node of a global job has one task at work", func(h *history) {
			h.join("n1", "n2")
			h.create("job", globalJob)
			h.work("job.n1", "n1")
			h.make(pick(h, "job.n1'", "job.n2"), exited)
		}},
	},
	spec.RuleJobsOnce: {
		{"a completed slot is not run again", func(h *history) {
			h.startJob(job(2, 1))
			h.report("job.0", exited)
			h.glance()
			h.changeLeader()
			h.work(pick(h, "job.0'", "job.1"), "n1")
		}},
		{"a completion outlives its task", func(h *history) {
			h.startJob(job(pick[uint64](h, 1, 2), 1))
			h.report("job.0", exited)
			h.glance()
			h.erase("task:job.0")
			h.work("job.1", "n1")
		}},
		{"a task that was given up need not count", func(h *history) {
			h.startJob(job(1, 1))
			if h.excused() {
				h.lose("n1")
			}
			h.accept(reportBy("n1", "job.0", exited))
			h.rewrite("task:job.0", func(o spec.Object) { o.Task.State = exited })
			h.work("job.0'", "n2")
		}},
	},
	spec.RuleJobsRestart: {
		{"the condition none means no second task", func(h *history) {
			h.startJob(job(1, 1), pick(h, noRestarts, onFailure(0, 0)))
			h.fail("job.0")
			h.work("job.0'", "n1")
		}},
		{"attempts are bounded", func(h *history) {
			h.startJob(job(1, 1), onFailure(pick[uint64](h, 1, 2), 0))
			h.fail("job.0")
			h.work("job.0'", "n1")
			h.fail("job.0'")
			h.work("job.0''", "n1")
		}},
		{"attempts within a window are not counted", func(h *history) {
			h.startJob(job(1, 1), onFailure(1, pickExcused(h, 0, time.Minute)))
			h.fail("job.0")
			h.work("job.0'", "n1")
			h.fail("job.0'")
			h.work("job.0''", "n1")
		}},
		{"a spent slot is not made up for", func(h *history) {
			h.startJob(job(1, 1), pick(h, noRestarts, onFailure(0, 0)))
			h.fail("job.0")
			h.work(pick(h, "job.1", "job.0'"), "n1")
		}},
	},
	spec.RuleJobsProgress: {
		{"the next task follows a completion", func(h *history) {
			h.startJob(job(pick[uint64](h, 2, 1), 1))
			h.report("job.0", exited)
			h.converge()
		}},
		{"a failed task is followed by another, policy permitting", func(h *history) {
			h.startJob(job(1, 1), pick(h, onFailure(0, 0), noRestarts))
			h.fail("job.0")
			h.converge()
		}},
		{"a lost node may cost an attempt", func(h *history) {
			h.startJob(job(1, 1), pickExcused(h, onFailure(0, 0), noRestarts))
			h.lose("n1")
			h.tell("job.0", shutdown)
			h.converge()
		}},
		{"a global job runs on a node that joins later", func(h *history) {
			h.join("n1")
			h.create("job", globalJob)
			h.work("job.n1", "n1")
			h.report("job.n1", exited)
			h.converge()
			h.join("n2")
			if !h.errs() {
				h.work("job.n2", "n2")
			}
			h.converge()
		}},
	},
	spec.RuleJobsRerun: {
		{"an update raises the iteration", func(h *history) {
			h.create("job", job(0, 0))
			req := h.call(h.edit("job", labelled))
			o := h.effect(req)
			o.Service.Iteration = pick[uint64](h, 0, 7)
			h.reply(req, spec.Accepted, h.write(req.ID, o))
		}},
		{"nothing else does", func(h *history) {
			h.create("job", job(0, 0))
			if h.errs() {
				h.rewrite("service:job", func(o spec.Object) { o.Service.Iteration++ })
			} else {
				h.update("job", labelled)
			}
		}},
		{"the tasks of an earlier run are stopped", func(h *history) {
			h.startJob(job(1, 1))
			h.update("job", labelled)
			if !h.errs() {
				h.drop("job.0")
			}
			h.work("job.0'", "n2")
			h.converge()
		}},
	},
}
