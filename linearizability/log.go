package linearizability

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// lookBack is how many revisions before a call are kept, to tell a stale
	// answer from one that was never right.
	lookBack = 256
	// longestCall is how many revisions are kept for a call in flight. A lost
	// one would otherwise pin them all.
	longestCall = 8192
)

// logCheck asks whether the order of the commit log is legal. A write stands at
// its commit. A read or a refusal stands at the first revision since its call
// that explains its reply. Each so stands between its call and its reply, so the
// order agrees with real time, and there is nothing to search for.
type logCheck struct {
	hello    spec.Hello
	log      []*revision // recent ones, without gaps, and never empty
	inFlight map[spec.RequestID]*loggedCall
	// recent are the last calls to have ended, for the page.
	recent []*loggedCall
	calls  int

	// doomed is a write whose commit was illegal. It is reported with its reply.
	doomed  *loggedCall
	verdict *Result
	// unsure is why the history cannot pass, though it may still fail.
	unsure string
}

// revision is the cluster as one commit left it.
type revision struct {
	cluster model.Cluster
	commit  *spec.Commit
	// at is a time by which the commit had happened.
	at int64
	// cause is nil for background work.
	cause *operation
}

// loggedCall is an operation and its place in the log.
type loggedCall struct {
	*operation
	began spec.Revision
	// place is the revision that the operation made, if wrote, or else saw. It
	// is nil while, or if, there is none.
	place *revision
	wrote bool
	flaw  *violation
}

// byPlace orders by revision, then writes before reads, then by time of call.
// An operation that has no place comes last.
func byPlace(a, b *loggedCall) int {
	key := func(op *loggedCall) uint64 {
		switch {
		case op.place == nil:
			return 1 << 63
		case op.wrote:
			return 2 * uint64(op.place.cluster.Revision())
		}
		return 2*uint64(op.place.cluster.Revision()) + 1
	}
	return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.start, b.start))
}

func newLogCheck(hello spec.Hello) *logCheck {
	return &logCheck{hello: hello, log: []*revision{{}}, inFlight: map[spec.RequestID]*loggedCall{}}
}

func (l *logCheck) head() *revision { return l.log[len(l.log)-1] }

// index is where a revision stands in the log, or negative if it is forgotten.
func (l *logCheck) index(rev spec.Revision) int { return int(rev) - int(l.log[0].cluster.Revision()) }

func (l *logCheck) add(now int64, e spec.Event) {
	switch {
	case l.verdict != nil:
	case e.Call != nil && (reads(e.Call) || writes(e.Call)):
		c := l.head().cluster
		op := &operation{start: now, req: e.Call}
		op.name = c.Name(op.target())
		l.inFlight[e.Call.ID] = &loggedCall{operation: op, began: c.Revision()}
	case e.Commit != nil && !e.Commit.Failed:
		l.commit(now, e.Commit)
	case e.Reply != nil && l.inFlight[e.Reply.ID] != nil:
		op := l.inFlight[e.Reply.ID]
		delete(l.inFlight, e.Reply.ID)
		op.end, op.reply = now, e.Reply
		l.place(op)
		l.retire(op)
	case e.Barrier != "":
		l.abandon(now)
	}
}

func (l *logCheck) commit(now int64, commit *spec.Commit) {
	before := l.head().cluster
	if commit.Revision != before.Revision()+1 {
		if l.abandon(now); l.verdict == nil {
			l.verdict = &Result{Outcome: Inconclusive, Calls: l.calls,
				Reason: fmt.Sprintf("the log goes from revision %d to %d", before.Revision(), commit.Revision)}
		}
		return
	}
	rev := &revision{commit: commit, at: now}
	var asked spec.Ref
	if op := l.inFlight[commit.Cause]; op != nil && writes(op.req) && !op.wrote {
		asked = l.carryOut(op, commit)
		op.place, op.wrote, rev.cause = rev, true, op.operation
	}
	var objection string
	rev.cluster, objection = model.Replay(before, commit, asked)
	l.log = append(l.log, rev)
	if objection != "" && l.doomed == nil {
		op := &loggedCall{operation: rev.asOperation()}
		op.flaw = &violation{culprit: op.operation, objection: objection}
		l.retire(op)
	}
	if commit.Revision%lookBack == 0 {
		l.forget()
	}
}

// carryOut judges a write as its commit shows it, since its reply may be lost.
// It returns the object written.
func (l *logCheck) carryOut(op *loggedCall, commit *spec.Commit) spec.Ref {
	before := l.head().cluster
	i := slices.IndexFunc(commit.Changes, func(c spec.Change) bool {
		if op.req.Op != spec.OpCreate {
			marked := mayOnlyMark(op.req) && c.Volume != nil && c.Volume.Removing
			return c.Ref() == op.target() && (c.Deleted == (op.req.Op == spec.OpRemove) || marked)
		}
		_, exists := before.Get(c.Ref())
		return c.Ref().Kind == op.req.Kind && !c.Deleted && !exists
	})
	var asked spec.Ref
	if i < 0 {
		objection := fmt.Sprintf("its commit, %d, does not carry it out", commit.Revision)
		op.flaw = &violation{culprit: op.operation, objection: objection}
	} else {
		asked = commit.Changes[i].Ref()
		logged := &spec.Reply{Objects: []spec.Object{commit.Changes[i].Object}}
		if objection := model.Objection(l.hello, before, op.req, logged, op.began); objection != "" {
			op.flaw = l.blame(op, logged, len(l.log)-1)
		}
	}
	if op.flaw != nil && l.doomed == nil {
		l.doomed = op
	}
	return asked
}

// place finds where an operation stands, once it has its reply.
func (l *logCheck) place(op *loggedCall) {
	flawed := func(format string, args ...any) {
		op.flaw = &violation{culprit: op.operation, objection: fmt.Sprintf(format, args...)}
	}
	accepted := op.reply.Code == spec.Accepted
	switch {
	case op.flaw != nil:
	case op.wrote && !accepted:
		flawed("it was refused, yet commit %d carried it out", op.place.cluster.Revision())
	case op.wrote && op.req.Op != spec.OpRemove:
		if objection := l.differs(op); objection != "" {
			flawed("its reply is not what it committed: %s", objection)
		}
	case op.wrote, !telling(op.reply):
	case op.reply.Revision > l.head().cluster.Revision():
		// The target died before it had sent that part of its log.
		l.unsure = fmt.Sprintf("the log ends before the reply to %s", op)
	case accepted && writes(op.req):
		flawed("it was accepted, but no commit between its call and its reply carries it out")
	default:
		l.placeRead(op)
	}
}

// differs compares the reply to a create or update with what it committed.
func (l *logCheck) differs(op *loggedCall) string {
	get := spec.Request{Op: spec.OpGet, Kind: op.req.Kind, Object: op.req.Object}
	if op.req.Op == spec.OpCreate && len(op.reply.Objects) == 1 {
		get.Object = op.reply.Objects[0].Ref().ID
	}
	return model.Objection(l.hello, op.place.cluster, &get, op.reply, op.began)
}

func (l *logCheck) placeRead(op *loggedCall) {
	from := l.index(op.began)
	for _, rev := range l.log[max(from, 0):] {
		if model.Objection(l.hello, rev.cluster, op.req, op.reply, op.began) == "" {
			op.place = rev
			return
		}
	}
	if from < 0 {
		l.unsure = fmt.Sprintf("%s took more than %d commits", op, longestCall)
		return
	}
	op.flaw = l.blame(op, op.reply, from)
}

// blame explains why a reply does not fit at an index of the log. It looks for
// the last revision at which the reply did fit.
func (l *logCheck) blame(op *loggedCall, reply *spec.Reply, index int) *violation {
	objectionAt := func(i int) string { return model.Objection(l.hello, l.log[i].cluster, op.req, reply, op.began) }
	for i := index - 1; i >= 0; i-- {
		if objectionAt(i) == "" {
			return &violation{op.operation, l.log[i+1].asRival(op), objectionAt(i + 1)}
		}
	}
	return &violation{culprit: op.operation, objection: objectionAt(index)}
}

// asRival is the call that made a revision, unless it is only the log that
// shows the revision to precede op.
func (rev *revision) asRival(op *loggedCall) *operation {
	cause := rev.cause
	if cause == nil || rev.at < op.start && (cause.reply == nil || cause.end > op.start) {
		return rev.asOperation()
	}
	return cause
}

func (rev *revision) asOperation() *operation {
	note := fmt.Sprintf("background commit %d", rev.commit.Revision)
	if rev.cause != nil {
		note = fmt.Sprintf("commit %d, of %s", rev.commit.Revision, rev.cause)
	}
	return &operation{start: rev.at, end: rev.at, note: note}
}

// retire counts an operation that is over, and gives the verdict if it has a flaw.
func (l *logCheck) retire(op *loggedCall) {
	if l.verdict != nil || op.place == nil && op.flaw == nil || l.doomed != nil && op != l.doomed && op.flaw != nil {
		return
	}
	if op.req != nil {
		l.calls++
	}
	if op.flaw != nil {
		l.verdict = new(op.flaw.result(l.calls, l.pageOf(op)))
		return
	}
	l.recent = append(l.recent[max(len(l.recent)+1-pageSize, 0):], op)
}

// pageOf shows an operation that has a flaw, after its rival and the recent calls.
func (l *logCheck) pageOf(culprit *loggedCall) *page {
	ops, rival := slices.Clone(l.recent), culprit.flaw.rival
	for _, rev := range l.log {
		if rival != nil && (rev.cause == rival || rival.req == nil && rev.at == rival.start) {
			shown := *rival
			shown.end = max(shown.end, rev.at) // It may still be in flight.
			ops = slices.DeleteFunc(ops, func(op *loggedCall) bool { return op.wrote && op.place == rev })
			ops = append(ops, &loggedCall{operation: &shown, place: rev, wrote: true})
		}
	}
	slices.SortFunc(ops, byPlace)
	p := &page{misfits: []*operation{culprit.operation}}
	for _, op := range ops {
		p.order = append(p.order, stop{op.operation, op.place.cluster})
	}
	for _, rev := range l.log {
		if rev.commit != nil && rev.cause == nil {
			p.annotate(rev.at, rev.commit)
		}
	}
	return p
}

// abandon ends the calls whose replies were lost.
func (l *logCheck) abandon(now int64) {
	for _, op := range slices.SortedFunc(maps.Values(l.inFlight), byPlace) {
		op.end = now
		l.retire(op)
	}
	clear(l.inFlight)
}

func (l *logCheck) forget() {
	needed := len(l.log)
	for _, op := range l.inFlight {
		if i := l.index(op.began); !op.wrote && len(l.log)-i <= longestCall {
			needed = min(needed, i)
		}
	}
	l.log = slices.Delete(l.log, 0, max(needed-lookBack, 0))
}

func (l *logCheck) finish(now int64) Result {
	l.abandon(now)
	switch {
	case l.verdict != nil:
		return *l.verdict
	case l.unsure != "":
		return Result{Outcome: Inconclusive, Calls: l.calls, Reason: l.unsure}
	}
	return Result{Outcome: Linearizable, Calls: l.calls}
}
