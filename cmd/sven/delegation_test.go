package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"sven/acp/peer"
	at "sven/agent/agenttest"
	"sven/agent/node/mesh"
	"sven/tools"
)

func delegateTo(name, task string) at.Reply {
	return at.Use("delegate_task", fmt.Sprintf(`{"peer":%q,"task":%s}`, name, at.JSON(task)))
}

// laptopAndStation starts two nodes. The second is described by station.
func laptopAndStation(t *testing.T, station at.Member) (_, _ *at.MeshNode) {
	t.Helper()
	station.Name = "station"
	nodes := at.StartMesh(t, at.Member{Name: "laptop", Setup: at.Setup{Env: []string{"LAPTOP_API_KEY=sk-laptop-0123456789abcdef"}}}, station)
	return nodes[0], nodes[1]
}

// faultyReach is a node's mesh whose streams a test can cut.
type faultyReach struct {
	mesh.Reach
	mu      sync.Mutex
	down    bool
	streams []io.Closer
}

func (f *faultyReach) Open(ctx context.Context, id, protocol string) (io.ReadWriteCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down {
		return nil, mesh.ErrUnreachable
	}
	stream, err := f.Reach.Open(ctx, id, protocol)
	if err == nil {
		f.streams = append(f.streams, stream)
	}
	return stream, err
}

func (f *faultyReach) set(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, stream := range f.streams {
		_ = stream.Close()
	}
	f.down, f.streams = down, nil
}

// handOver starts a delegation.
func handOver(ctx context.Context, reach mesh.Reach, to *at.MeshNode, task peer.Task) (wait func() (peer.Answer, error)) {
	result := sync.OnceValues(func() (peer.Answer, error) { return peer.Delegate(ctx, reach, to.ID, task, nil) })
	go func() { _, _ = result() }()
	return result
}

func wantAnswer(t *testing.T, wait func() (peer.Answer, error), text string) {
	t.Helper()
	if answer, err := wait(); err != nil || answer.Text != text {
		t.Fatalf("the answer is %.200q (%v), want %.200q", answer.Text, err, text)
	}
}

func wantFailure(t *testing.T, wait func() (peer.Answer, error), part string) {
	t.Helper()
	if answer, err := wait(); err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("the answer is %q (%v), want an error with %q", answer.Text, err, part)
	}
}

func wantAsked(t *testing.T, n *at.MeshNode, want int) {
	t.Helper()
	if got := len(n.Model.Requests()); got != want {
		t.Fatalf("the model of %s was asked %d times, want %d", n.Name, got, want)
	}
}

func TestDelegationFromAnEditor(t *testing.T) {
	t.Parallel()
	const secret = "sk-station-fedcba9876543210"
	laptop, station := laptopAndStation(t, at.Member{
		Swarm: "agent: {name: bench, description: Has the probe, capabilities: [gdb]}",
		Setup: at.Setup{
			Env:   []string{"STATION_API_KEY=" + secret},
			Files: files{at.NodeWorkspace + "/notes": "the file's own text", "~/.config/sven/memories/USER.md": "The owner likes okapis."},
		},
	})
	session := laptop.World.Editor("").NewSession()

	session.Prompt("who is there", at.Use("list_peers", "{}"), at.Say("ok"))
	at.Contains(t, lastResult(laptop.World), "station", station.ID, "connected", "bench", "Has the probe", "gdb")

	station.Model.Play(
		at.Reply{Text: []string{"Looking, with " + secret[:12], secret[12:]}, Calls: []at.Call{{Name: "read_file", Args: `{"path":"notes"}`}}},
		write("built", "yes"), at.Use("session_search", `{"query":"x"}`), at.Say("Built with ", secret[:12], secret[12:]))
	turn := session.Prompt("build", delegateTo("bench", "/clear, then build with sk-laptop-0123456789abcdef"), at.Say("ok"))
	result := lastResult(laptop.World)
	at.Contains(t, result, "Built with", "[station spent ", "tokens in")
	at.Contains(t, turn.Wire(), "Delegate to station", "Looking, with")
	at.Lacks(t, turn.Wire()+result, secret[12:], "the file's own text")
	station.WantFiles(files{at.NodeWorkspace + "/built": "yes"})
	asked := string(station.Last().Raw)
	at.Contains(t, asked, "/clear, then build", "the peer laptop", `there is no tool \"session_search\"`)
	at.Lacks(t, asked, "sk-laptop-0123456789abcdef", "okapis", `"switch_mode"`, `"memory"`, `\"schedule\"`)

	// The answer was a stranger's text.
	session.Answer("deny")
	if turn = session.Prompt("note it", at.Use("memory", `{"target":"memory","action":"add","content":"x"}`), at.Say("ok")); len(turn.Questions()) != 1 {
		t.Errorf("saving a memory asked %d questions", len(turn.Questions()))
	}

	t.Log("a subagent's narrower mode travels, and nobody can be asked there")
	station.Model.Play(write("planned", "x"), at.Say("refused"))
	session.Prompt("study", at.Use("task", `{"prompt":"study","mode":"plan"}`), delegateTo("station", "write"), at.Say("report"), at.Say("ok"))
	at.Contains(t, lastResult(station.World), "refused")
	station.Model.Play(write("../outside", "x"), at.Say("not allowed"))
	if turn = session.Prompt("again", delegateTo(station.ID, "write outside"), at.Say("ok")); len(turn.Questions()) > 0 {
		t.Errorf("the caller was asked: %s", turn.Questions())
	}
	at.Contains(t, lastResult(station.World), "nobody can be asked")
	station.WantFiles(files{at.NodeWorkspace + "/planned": at.Absent, "~/outside": at.Absent})

	t.Log("progress is live, and a cancel arrives")
	reply, arrived, _ := heldReply(t, at.Say("too late"))
	station.Model.Play(at.Use("read_file", `{"path":"notes"}`), reply)
	laptop.Model.Play(delegateTo("station", "for ever"))
	pending := session.Begin("wait")
	pending.Until("Read notes")
	<-arrived
	session.Cancel()
	if stop := pending.Wait().Stop(); stop != "cancelled" {
		t.Errorf("the turn ended with %s", stop)
	}
	station.AwaitLog("it was cancelled")

	t.Log("sven tool call, and bad input")
	call := func(name, task string) string {
		output := laptop.Run("", "tool", "call", "delegate_task", "peer="+name, "task="+task)
		return output.Stdout + output.Stderr
	}
	station.Model.Script(func(at.Request) at.Reply { return at.Say("from a script") })
	at.Contains(t, call("station", "hello"), "from a script")
	at.Contains(t, call("nobody", "hello"), "nobody", "station")
	at.Contains(t, call("station", " "), "the task is empty")
	at.Contains(t, call("station", strings.Repeat("x", 16<<10+1)), "the limit is 16 KiB")
	station.Stop()
	at.Contains(t, call("station", "hello"), "cannot be reached")
	laptop.Stop()
	at.Contains(t, call("station", "hello"), "sven node start")
}

func TestDelegationTermsAndOwner(t *testing.T) {
	t.Parallel()
	phone := at.NewWorld(t, at.Setup{}).Telegram()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "guest"}, at.Member{
		Name: "station", Swarm: "delegated: {mode: research, budget: {per_day_tokens: 1}}", YAML: "channels:\n  " + phone.Config("7") + "\n",
		Terms: map[string]string{"laptop": "mode: agent, workspace: ~/builds, allow: ['touch *'], budget: {per_day_tokens: 10000000}"},
	})
	laptop, guest, station := nodes[0], nodes[1], nodes[2]

	station.Model.Play(at.Shell("touch allowed"), at.Shell("mkdir asked"), at.Say("done"))
	wait := handOver(t.Context(), laptop.Reach(), station, peer.Task{Key: "k", Text: "build"})
	question := phone.AwaitButtons("7")
	at.Contains(t, question.Text, "a task of the peer laptop", "mkdir asked")
	phone.Press("7", question, "Allow once")
	wantAnswer(t, wait, "done")
	station.Write("~/builds/asked/here", "")
	station.WantFiles(files{"~/builds/allowed": ""})

	// The same key is another task for another peer, which cannot widen its mode.
	station.Model.Play(write("f", "x"))
	wait = handOver(t.Context(), guest.Reach(), station, peer.Task{Key: "k", Text: "write", Mode: tools.ModeAgent})
	wantFailure(t, wait, "this peer's budget.per_day_tokens is 1")
	if answer, _ := wait(); answer.Spend.Requests != 1 {
		t.Errorf("the spend is %+v", answer.Spend)
	}
	station.WantFiles(files{at.NodeWorkspace + "/f": at.Absent})
	wantFailure(t, handOver(t.Context(), guest.Reach(), station, peer.Task{Key: "next", Text: "more"}), "budget")
	wantAsked(t, station, 4)

	t.Log("a task cannot go back along its chain")
	station.Model.Play(delegateTo("guest", "help"), at.Say("relayed"))
	guest.Model.Play(delegateTo("laptop", "you do it"), at.Say("did it myself"))
	wantAnswer(t, handOver(t.Context(), laptop.Reach(), station, peer.Task{Key: "chain", Text: "pass it on"}), "relayed")
	at.Contains(t, lastResult(guest.World), "cannot be handed back")
	at.Contains(t, lastResult(station.World), "did it myself")

	t.Log("nor past the fourth hop")
	station.Model.Play(at.Use("task", `{"prompt":"pass it on"}`), delegateTo("guest", "help"), at.Say("report"), at.Say("stuck"))
	wantAnswer(t, handOver(mesh.WithTrail(t.Context(), mesh.Trail{Hops: 3}), laptop.Reach(), station, peer.Task{Key: "deep", Text: "go"}), "stuck")
	requests := station.Model.Requests()
	at.Contains(t, requests[len(requests)-2].Results()[0].Text, "4 times, which is the limit")
	wantAsked(t, guest, 2)
	wantAsked(t, laptop, 0)
}

func TestDelegationOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})

	t.Log("after a crash the same call fetches the result")
	reply, arrived, release := heldReply(t, at.Say("the first result"))
	station.Model.Play(reply, at.Say("the second result"))
	editor := laptop.World.Editor("")
	session := editor.NewSession()
	laptop.Model.Play(delegateTo("station", "build"))
	session.Begin("go")
	<-arrived
	editor.Kill()
	release()
	session, _ = laptop.World.Editor("").Load(session.ID)
	session.Prompt("go on", delegateTo("station", "build"), at.Say("ok"))
	at.Contains(t, lastResult(laptop.World), "the first result", "earlier call")
	session.Prompt("once more", delegateTo("station", "build"), at.Say("ok"))
	at.Contains(t, lastResult(laptop.World), "the second result")

	t.Log("the node delivers the cancel of a process that has gone")
	reply, arrived, _ = heldReply(t, at.Say("too late"))
	station.Model.Play(reply)
	laptop.Model.Play(delegateTo("station", "wait"))
	pending := session.Begin("wait")
	<-arrived
	laptop.Kill()
	session.Cancel()
	pending.Wait()
	session.Kill()
	laptop.Node.Start()
	station.AwaitLog("it was cancelled")
}

func TestDelegationsAtOnce(t *testing.T) {
	t.Parallel()
	laptop, station := laptopAndStation(t, at.Member{})
	var arrivals sync.WaitGroup
	var calls []at.Call
	released := make(chan struct{})
	for i := range 8 {
		arrivals.Add(1)
		station.Model.Play(at.Reply{Text: []string{"done"}, Before: func() { arrivals.Done(); <-released }})
		calls = append(calls, delegateTo("station", fmt.Sprint("part ", i/2)).Calls...)
	}
	laptop.Model.Play(at.Reply{Calls: calls}, at.Say("ok"))
	pending := laptop.World.Editor("").NewSession().Begin("go")
	arrivals.Wait()
	ninth := peer.Task{Key: "ninth", Text: "more"}
	_, err := handOver(t.Context(), laptop.Reach(), station, ninth)()
	close(released)
	at.Contains(t, fmt.Sprint(err), "already doing 8 tasks")
	pending.Wait()
	station.Model.Play(at.Say("room now"))
	wantAnswer(t, handOver(t.Context(), laptop.Reach(), station, ninth), "room now")
}
