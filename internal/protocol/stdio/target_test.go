package stdio_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// The test binary is its own target: these variables say how it behaves.
const (
	behaviourVar = "STDIO_TEST_BEHAVIOUR"
	lineVar      = "STDIO_TEST_LINE"
)

const helloLine = `{"id":1,"hello":{"protocol":1,"areas":["ports"]}}`

func TestMain(m *testing.M) {
	behaviour := os.Getenv(behaviourVar)
	if behaviour == "" {
		os.Exit(m.Run())
	}
	misbehave(behaviour, os.Getenv(lineVar))
}

func misbehave(behaviour, line string) {
	in := bufio.NewReader(os.Stdin)
	switch behaviour {
	case "serve":
		_ = stdio.Serve(context.Background(), newPairing(), in, os.Stdout)
	case "greet with":
		_, _ = in.ReadString('\n')
		fmt.Println(line)
		_, _ = io.Copy(io.Discard, in)
	case "forget the newline":
		fmt.Print(helloLine)
		_, _ = io.Copy(io.Discard, in)
	case "flush at exit":
		_, _ = io.Copy(io.Discard, in)
		fmt.Println(helloLine)
	case "fail to start":
		fmt.Fprintln(os.Stderr, "no such module: raft")
		os.Exit(4)
	case "test another":
		// It prints the pid of its target's child, which is hung.
		client, _ := stdio.Start(context.Background(), os.Args[:1],
			stdio.Options{Timeout: time.Minute, Env: []string{behaviourVar + "=spawn"}})
		reply, _ := client.Call(context.Background(), spec.Request{ID: 2, Op: spec.OpSettle})
		fmt.Println(reply.Revision)
		time.Sleep(time.Hour)
	case "sleep":
		time.Sleep(time.Hour)
	default:
		_, _ = in.ReadString('\n')
		fmt.Println(helloLine)
		request, _ := in.ReadString('\n')
		misbehaveLater(behaviour, line, request)
		_, _ = io.Copy(io.Discard, in)
	}
}

func misbehaveLater(behaviour, line, request string) {
	switch behaviour {
	case "answer with":
		fmt.Println(line)
	case "answer once":
		os.Exit(0)
	case "echo":
		fmt.Print(request)
	case "never end the line":
		for range wire.MaxLine>>20 + 1 {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "exit halfway":
		fmt.Print(`{"id":2,"objects":[`)
		for i := range 1000 {
			fmt.Fprintf(os.Stderr, "log \x1b[31m%d\n", i)
		}
		os.Exit(3)
	case "leak the secret":
		var req spec.Request
		_ = json.Unmarshal([]byte(request), &req)
		fmt.Fprintf(os.Stderr, "cannot store %s from %s", req.Secret.Data.Bytes, request)
		os.Exit(1)
	case "panic":
		crowd()
		panic("port space 7 does not exist")
	case "deadlock":
		crowd()
		lockTwice()
	case "spawn":
		// The grandchild's pid goes back as a revision.
		cmd := exec.CommandContext(context.Background(), os.Args[0])
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), behaviourVar+"=sleep"), os.Stdout, os.Stderr
		_ = cmd.Start()
		fmt.Printf("{\"id\":2,\"revision\":%d}\n", cmd.Process.Pid)
	}
}

// crowd starts goroutines that bury the cause in a dump.
func crowd() {
	for range 100 {
		go time.Sleep(time.Hour)
	}
}

func lockTwice() {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	mu.Lock() //nolint:gocritic // The deadlock is the point.
}

// pairing is a system whose gets and removes return only in pairs, so they
// hang unless calls overlap.
type pairing struct{ meet chan struct{} }

func newPairing() pairing { return pairing{make(chan struct{})} }

func (p pairing) Call(_ context.Context, req spec.Request) (spec.Reply, error) {
	reply := spec.Reply{ID: req.ID, Code: spec.NotFound, Error: string(req.Object)}
	switch req.Op {
	case spec.OpHello:
		return spec.Reply{ID: req.ID, Hello: &spec.Hello{Protocol: 1, Abilities: []spec.Ability{spec.Concurrent}}}, nil
	case spec.OpGet:
		p.meet <- struct{}{}
	case spec.OpRemove:
		<-p.meet
	case spec.OpStop:
		return reply, io.ErrClosedPipe
	default:
	}
	return reply, nil
}
