// Command bench measures a sven binary through its doors, against a scripted
// model on loopback. docs/performance.md quotes what it prints.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

type suite struct {
	name string
	run  func(*bench)
}

func main() {
	log.SetFlags(0)
	suites := []suite{
		{"attach", attached},
		{"turn", turn}, {"long", longConversation}, {"large", largeMessages}, {"dialects", dialects}, {"checkpoint", checkpoints}, {"search", search},
		{"scripts", scripts}, {"mcp", mcpServer}, {"lsp", languageServer}, {"nvim", neovim}, {"chat", lineChat},
		{"remote", remoteTools}, {"subagents", subagents}, {"team", teams}, {"recall", recall}, {"context", largeContent}, {"skills", manySkills}, {"knowledge", knowledge}, {"gdb", debugger},
		{"web", webPages}, {"schedule", schedule}, {"channels", chatChannels}, {"node", idleNode},
		{"email", mailListing},
		{"peers", delegation},
		{"messages", directMessages}, {"rooms", rooms},
		{"commands", onStocks(commandTables)}, {"methods", onStocks(methodTables)}, {"tools", onStocks(toolTables)}, {"untimed", reportUntimed},
	}
	binary := flag.String("sven", "bin/sven", "the binary to measure")
	flag.Parse()
	failed := false
	for _, suite := range suites {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), suite.name) {
			continue
		}
		fmt.Println(suite.name)
		b := &bench{}
		// A freshly linked file shows more resident memory than a copy does.
		at.Binary = filepath.Join(b.TempDir(), "sven")
		b.must(exec.Command("cp", *binary, at.Binary).Run())
		suite.run(b)
		b.finish()
		failed = failed || b.failed
	}
	if failed {
		os.Exit(1)
	}
}

// bench is to a suite what testing.T is to a test.
type bench struct {
	// TB is nil. It lets the tests' stand-ins take a bench, and they use only the methods below.
	testing.TB
	cleanups           []func()
	attempting, failed bool
}

type failure string

func (b *bench) Helper()                           {}
func (b *bench) Cleanup(cleanup func())            { b.cleanups = append(b.cleanups, cleanup) }
func (b *bench) Errorf(format string, args ...any) { log.Fatalf(format, args...) }

func (b *bench) Fatalf(format string, args ...any) {
	if b.attempting {
		panic(failure(fmt.Sprintf(format, args...)))
	}
	b.finish()
	log.Fatalf(format, args...)
}

// attempt lets the suite go on after a step that fails.
func (b *bench) attempt(name string, step func()) {
	defer func() {
		b.attempting = false
		switch cause := recover().(type) {
		case nil:
		case failure:
			b.failed = true
			log.Printf("FAILED: %s: %s", name, cause)
		default:
			panic(cause)
		}
	}()
	b.attempting = true
	step()
}

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp("", "sven-bench-")
	b.must(err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b *bench) finish() {
	cleanups := b.cleanups
	b.cleanups = nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

// world has sven's default settings, the sandbox included.
func (b *bench) world(files map[string]string) *at.World {
	return at.NewWorld(b, at.Setup{Files: files, Sandbox: true, Unchecked: true})
}

func (b *bench) run(w *at.World, program string, args ...string) at.Output {
	output := w.Start(w.Command(program, args...))()
	if output.Code != 0 {
		b.Fatalf("%s %v: %+v", program, args, output)
	}
	return output
}

func report(name string, value float64, unit string) {
	fmt.Printf("  %-58s %9.1f %s\n", name, value, unit)
}

func reportTime(name string, times ...time.Duration) {
	slices.Sort(times)
	report(name, times[len(times)/2].Seconds()*1000, "ms")
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func repeat(count int, measure func() time.Duration) (times []time.Duration) {
	for range count {
		times = append(times, measure())
	}
	return times
}

// residentMB is the memory of a process and its descendants, on Linux.
func residentMB(pid string) (total float64) {
	statm, _ := os.ReadFile("/proc/" + pid + "/statm") // a process that has ended holds nothing
	if fields := strings.Fields(string(statm)); len(fields) > 1 {
		pages, _ := strconv.ParseFloat(fields[1], 64)
		total = pages * float64(os.Getpagesize()) / (1 << 20)
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += residentMB(child)
		}
	}
	return total
}

func reportMemory(name string, e *at.Editor) {
	report(name, residentMB(strconv.Itoa(e.Process.Pid)), "MB")
}

// rounds plays the calls in one turn, and times each from the model's call to sven's next request.
func (b *bench) rounds(w *at.World, s at.Session, calls []at.Reply) (times []time.Duration) {
	from := len(w.Model.Requests())
	if turn := s.Prompt("go on", calls...); turn.Stop() != "end_turn" || strings.Contains(turn.Wire(), `"status":"failed"`) {
		b.Fatalf("the turn failed: %.2000s", turn.Wire())
	}
	requests := w.Model.Requests()[from:]
	for i := range calls {
		times = append(times, requests[i+1].Arrived.Sub(requests[i].Answered))
	}
	return times
}

func numbered[T any](count int, item func(int) T) (items []T) {
	for i := range count {
		items = append(items, item(i))
	}
	return items
}
