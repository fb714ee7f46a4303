package stdio

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	stderrKept  = 1 << 20
	stderrShown = 40 // lines
	stderrWidth = 240
)

var (
	// dumpStart is how the Go runtime begins to print its goroutines.
	dumpStart = regexp.MustCompile(`(?m)^(panic: |fatal error: |SIGQUIT: quit)`)
	// stuck heads a goroutine that waits for a lock.
	stuck = regexp.MustCompile(`^goroutine [1-9].*\[(sync\.(RW)?Mutex|semacquire)`)
	// busy heads one that may be spinning, or waits to hand something over.
	busy = regexp.MustCompile(`^goroutine [1-9].*\[(running|runnable|chan send)`)
	// noise is what varies between two dumps of one fault: arguments, offsets
	// and the scheduler's addresses.
	noise = regexp.MustCompile(`(?m)\([^()]*0x[^()]*\)$| \+0x[0-9a-f]+.*$| fp=0x.*$| gp=0x\S+ m=\S+( mp=0x\S+)?| in goroutine \d+$`)
)

// stderrLog keeps the end of what a child prints, in bounded memory.
type stderrLog struct {
	mu   sync.Mutex
	tail []byte
	// dump is the start of a dump that was too long to stay in tail.
	dump string
}

func (l *stderrLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tail = append(l.tail, p...); len(l.tail) > 2*stderrKept {
		if dump := lastDump(string(l.tail)); dump != "" {
			l.dump = dump
		}
		l.tail = slices.Delete(l.tail, 0, len(l.tail)-stderrKept)
	}
	return len(p), nil
}

// summary is the few lines that most likely name the cause of death. Most
// programs print it last; Go prints it first, and then every goroutine.
func (l *stderrLog) summary(hide func(string) string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := string(l.tail)
	dump := lastDump(text)
	if dump == "" && strings.Contains(text, "\ngoroutine ") {
		dump = l.dump
	}
	var lines []string
	if dump != "" {
		lines = culprits(hide(dump))
		lines = lines[:min(len(lines), stderrShown)]
	} else {
		lines = strings.Split(strings.TrimSpace(hide(text)), "\n")
		lines = lines[max(0, len(lines)-stderrShown):]
	}
	for i, line := range lines {
		if lines[i] = strings.TrimRight(line, "\r"); len(line) > stderrWidth {
			lines[i] = strings.ToValidUTF8(line[:stderrWidth], "") + "..."
		}
	}
	return strings.Join(lines, "\n")
}

func lastDump(text string) string {
	starts := dumpStart.FindAllStringIndex(text, -1)
	if len(starts) == 0 {
		return ""
	}
	if dump := text[starts[len(starts)-1][0]:]; strings.Contains(dump, "\ngoroutine ") {
		return dump
	}
	return ""
}

// culprits is a dump's message, and the stacks of the goroutines to blame: the
// one that panicked or, in a hang, those that wait for a lock or are busy.
func culprits(dump string) []string {
	message, rest, _ := strings.Cut(dump, "\ngoroutine ")
	stacks := strings.Split("goroutine "+rest, "\n\n")
	lines, depth := strings.Split(strings.TrimSpace(message), "\n"), stderrShown
	if strings.HasPrefix(message, "SIGQUIT") || strings.Contains(message, "deadlock") {
		blamed := slices.Concat(matching(stacks, stuck), matching(stacks, busy))
		if len(blamed) > 0 {
			stacks = blamed
		}
		lines, depth = lines[:1], 8
	} else {
		stacks = stacks[:1]
	}
	seen := map[string]bool{}
	for _, stack := range stacks {
		header, frames := ownFrames(stack)
		frames = frames[:min(len(frames), depth)]
		if key := strings.Join(frames, "\n"); key != "" && !seen[key] {
			seen[key] = true
			lines = append(append(lines, header), frames...)
		}
	}
	return lines
}

func matching(stacks []string, header *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(stacks), func(s string) bool { return !header.MatchString(s) })
}

// ownFrames drops the frames of the Go runtime from a stack. A frame is two
// lines: a function, and its place.
func ownFrames(stack string) (header string, frames []string) {
	lines := strings.Split(noise.ReplaceAllString(strings.TrimSpace(stack), ""), "\n")
	own := false
	for _, line := range lines[1:] {
		if !strings.HasPrefix(line, "\t") {
			name := strings.TrimPrefix(line, "created by ")
			own = !strings.HasPrefix(name, "runtime.") && !strings.HasPrefix(name, "internal/") && !strings.HasPrefix(name, "sync.")
		}
		if own {
			frames = append(frames, line)
		}
	}
	return lines[0], frames
}
