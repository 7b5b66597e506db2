package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

func countTo(count int) (lines string) {
	for i := range count {
		lines += strconv.Itoa(i+1) + "\n"
	}
	return lines
}

func mapChats(t *testing.T, w *at.World) []store.Conversation {
	db := store.New(w.Path("~/.local/share/sven"))
	defer db.Close()
	locks, _ := os.ReadDir(w.Path("~/.local/share/sven/locks"))
	var chats []store.Conversation
	for _, lock := range locks {
		if chat, err := db.Get(lock.Name()); err == nil {
			chats = append(chats, chat)
			equal(t, chat.Archived, true)
		}
	}
	return chats
}

func TestMapStreamsInOrderAndKeepsWhatIsDone(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	overtaken, reached := make(chan struct{}), make(chan struct{})
	echoLines(w, map[string]at.Reply{
		"slow":  {Text: list{"slow"}, Before: func() { <-overtaken }},
		"c":     {Text: list{"c"}, Before: func() { close(overtaken) }},
		"stuck": {Text: list{"half"}, Stall: true},
		"last":  {Stall: true, Before: func() { close(reached) }},
	})
	s := startStage(t, w, "map", "--concurrency", "2", "--separator", `\n`, "{}")
	s.send("a\n")
	s.expect("a\n")
	s.send("slow\nb\nc\n")
	s.expect("slow\nb\nc\n")
	s.send("stuck\nd\nlast\nnever\n")
	<-reached
	_ = s.cmd.Process.Signal(os.Interrupt)
	equal(t, s.rest(), "\nd\n")
	output := s.wait()
	equal(t, output.Code, 130)
	at.Contains(t, output.Stderr, "[sven:interrupted]", "From line 5 on")
	equal(t, len(mapChats(t, w)), 7)
	at.Lacks(t, w.Editor("").Must("session/list", `{}`).Line, "sessionId")
}

func TestMapStopsAtALastingFault(t *testing.T) {
	t.Parallel()
	for fault, reply := range map[string]at.Reply{
		"valid key":  {Status: 401},
		"Add credit": {Status: 402},
		"in a while": {Status: 429, Header: files{"Retry-After-Ms": "20"}},
	} {
		w := at.NewWorld(t, at.Setup{})
		w.Model.Script(func(at.Request) at.Reply { return reply })
		output := w.Run(countTo(1000), "map", "{}")
		equal(t, output.Code, 1)
		equal(t, output.Stdout, "")
		equal(t, strings.Count(output.Stderr, fault), 1)
		equal(t, len(w.Model.Requests()) <= 4*6, true)
	}
}

func TestMapWaitsTogetherForARateLimit(t *testing.T) {
	t.Parallel()
	const agents, refusals = 8, 8 + 4
	w := at.NewWorld(t, at.Setup{})
	var asked atomic.Int32
	var all sync.WaitGroup
	all.Add(agents)
	w.Model.Script(func(r at.Request) at.Reply {
		count := asked.Add(1)
		if count <= agents {
			all.Done()
			all.Wait()
		}
		if count <= refusals {
			return at.Reply{Status: 429, Header: files{"Retry-After-Ms": "20"}}
		}
		return at.Say(r.LastText())
	})
	output := w.Run(countTo(30), "map", "--concurrency", strconv.Itoa(agents), "--separator", `\n`, "{}")
	equal(t, output.Stdout, countTo(30))
	equal(t, output.Code, 0)
	requests := w.Model.Requests()
	for _, retry := range requests[agents:refusals] {
		equal(t, retry.LastText(), requests[refusals].LastText())
	}
}

func TestMapSharesTheBudgets(t *testing.T) {
	t.Parallel()
	for _, key := range (list{"per_run_tokens", "per_day_tokens"}) {
		w := at.NewWorld(t, at.Setup{Config: "budget: {" + key + ": 1}"})
		output := w.Run(countTo(100), "map", "{}")
		equal(t, output.Code, 4)
		at.Contains(t, output.Stderr, key)
		equal(t, len(w.Model.Requests()) <= 4, true)
	}
}

func TestMapAgentsKeepEachOthersChanges(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: noApprovals, Files: files{"count": "0\n"}})
	w.Model.Script(func(r at.Request) at.Reply {
		line := r.Messages[0].Text
		switch len(r.Results()) {
		case 0:
			return at.Shell("n=$(cat count); echo made > file" + line + "; sleep 0.02; echo $((n+1)) > count")
		case 1:
			return write("report", line)
		default:
			return at.Say(fmt.Sprint(!r.Results()[1].Failed))
		}
	})
	output := w.Run(countTo(4), "map", "{}")
	equal(t, strings.Count(output.Stdout, "true"), 1)
	equal(t, w.Read("count"), "4\n")

	chat := mapChats(t, w)[0]
	s, _ := w.Editor("").Load(chat.ID)
	s.Prompt("/undo")
	for line := range strings.FieldsSeq(countTo(4)) {
		equal(t, w.Read("file"+line) == at.Absent, line == chat.Title)
	}
}

func TestMapStartsAnMCPServerOnce(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{
		Files:  files{"../server": "#!/bin/sh\necho started >> starts\nTEST_MCP_SERVER=plain exec " + os.Args[0] + "\n"},
		Config: noApprovals + "\nmcp_servers: {m: {command: ../server}, missing: {command: /no/such/program}}",
	})
	echoLines(w, map[string]at.Reply{"call": at.Use("m-echo", `{}`)})
	output := w.Run("call\ncall\ncall", "map", "--concurrency", "1", "{}")
	equal(t, output.Code, 0)
	equal(t, w.Read("starts"), "started\n")
	equal(t, strings.Count(output.Stderr, "/no/such/program"), 1)
}

func TestMapShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	seen := make(chan struct{})
	echoLines(w, map[string]at.Reply{"slow": {Text: list{"slow"}, Before: func() { <-seen }}})
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	cmd := w.Command(at.Binary, "map", "{}")
	cmd.Stdin, cmd.Stderr = strings.NewReader("a\nslow"), terminal
	go func() {
		defer close(seen)
		var shown strings.Builder
		for !strings.Contains(shown.String(), "1 done, 1 running") {
			if _, err := io.CopyN(&shown, screen, 1); err != nil {
				t.Errorf("no progress in %q", &shown)
				return
			}
		}
		go func() { _, _ = io.Copy(io.Discard, screen) }()
	}()
	stdout, err := cmd.Output()
	_ = terminal.Close()
	equal(t, err, nil)
	equal(t, string(stdout), "a\n---\nslow\n")
}

func TestMapDeletesOnlyItsOwnOldChats(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	equal(t, w.Run("stale\nresumed\nrenamed\nfetched\nrecent\n", "-M", "mock", "map", "{}").Code, 0)
	for _, chat := range mapChats(t, w) {
		if chat.Title == "resumed" {
			equal(t, w.Run("", "-M", "mock", "--resume", chat.ID, "and then?").Code, 0)
		}
	}
	w.Run("", "-M", "mock", "shelved")
	at.Contains(t, w.Run("", "tool", "call", "session_search", "query=stale").Stdout, "stale") // which indexes them
	alter(t, w, `UPDATE conversations SET updated_at = updated_at - iif(title = 'recent', 29, 31) * 86400000000,
		title_is_users = title = 'renamed', archived = title != 'fetched'`)

	output := w.Run("new\n", "-M", "mock", "map", "{}")
	equal(t, output.Code, 0)
	at.Lacks(t, output.Stderr, "not deleted")
	listed := w.Run("", "chats", "--archived").Stdout
	at.Contains(t, listed, "resumed", "renamed", "fetched", "recent", "shelved", "new")
	at.Lacks(t, listed, "stale")
}

func TestMapReadsTheSkillsOnceUntilOneIsSaved(t *testing.T) {
	t.Parallel()
	skill := func(name string) string {
		return "---\nname: " + name + "\ndescription: Does the " + name + " job.\n---\nDo it.\n"
	}
	w := at.NewWorld(t, at.Setup{Config: noApprovals, Files: files{".sven/skills/first/SKILL.md": skill("first")}})
	w.Model.Play(
		at.Reply{Text: list{"one"}, Before: func() { w.Write(".sven/skills/late/SKILL.md", skill("late")) }},
		at.Use("skill_manage", at.JSON(files{"action": "create", "name": "made", "content": skill("made")})),
	)
	equal(t, w.Run("1\n2\n3\n", "map", "--concurrency", "1", "{}").Code, 0)
	at.Contains(t, w.Model.Requests()[1].System, "the first job")
	at.Lacks(t, w.Model.Requests()[1].System, "the late job")
	at.Contains(t, w.Last().System, "the late job", "the made job")
}
