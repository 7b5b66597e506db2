package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"

	at "sven/agent/agenttest"
)

const database = "~/.local/share/sven/sven.db"

func TestEveryCallGetsOneResult(t *testing.T) {
	t.Parallel()
	for _, how := range (list{"cancel", "kill"}) {
		t.Run(how, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, setup at.Setup) {
				setup.Config = noApprovals
				w, s := start(t, setup)
				w.Model.Play(together(at.Shell("echo quick"), at.Shell("echo $$ >> pid; exec sleep 600"), write("late", "")))
				turn := s.Begin("go")
				pid := pidIn(w, "pid")
				if how == "cancel" {
					s.Cancel()
					turn.Wait()
				} else {
					s.Kill()
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
				awaitGone(w, pid)

				s, replay := w.Editor("").Load(s.ID)
				equal(t, len(replay.Updates("tool_call_update")), 3)
				equal(t, s.Prompt("go on").Stop(), "end_turn")
				results := w.Last().Results()
				equal(t, len(results), 3)
				at.Contains(t, results[0].Text, "quick")
				at.Contains(t, results[1].Text, "interrupted")
				at.Contains(t, results[2].Text, "interrupted")
				w.WantFiles(files{"pid": fmt.Sprintln(pid), "late": at.Absent})
			})
		})
	}
}

func TestACallThatEndedBesideAnInterruptedOneKeepsItsResult(t *testing.T) {
	w, s := start(t, at.Setup{Config: noApprovals})
	equal(t, syscall.Mkfifo(w.Path("pipe"), 0o600), nil)
	for _, interrupt := range []func(at.Pending){
		func(turn at.Pending) { s.Cancel(); turn.Wait() },
		func(at.Pending) { s.Kill() },
	} {
		w.Model.Play(together(at.Shell("cat pipe"), at.Shell("echo quick")))
		turn := s.Begin("go")
		turn.Until(`"status":"completed"`)
		pipe, err := os.OpenFile(w.Path("pipe"), os.O_WRONLY, 0) // which waits for cat
		equal(t, err, nil)
		interrupt(turn)
		equal(t, pipe.Close(), nil)
	}
	s, _ = w.Editor("").Load(s.ID)
	equal(t, s.Prompt("go on").Stop(), "end_turn")
	results := w.Last().Results()
	equal(t, len(results), 4)
	for i, result := range results {
		at.Contains(t, result.Text, list{"interrupted", "quick"}[i%2])
	}
}

func TestAConversationIsBusyInOtherProcesses(t *testing.T) {
	w, s := start(t, at.Setup{})
	s.Handle("session/request_permission", func(at.Frame) string { return "" })
	w.Model.Play(at.Shell("touch m"))
	turn := s.Begin("first")
	question := turn.Until("session/request_permission")

	other, replay := w.Editor("").Load(s.ID)
	at.Contains(t, replay.Wire(), `"text":"first"`)
	at.Lacks(t, replay.Wire(), "interrupted")
	at.Contains(t, other.Prompt("second").Stop(), "busy")
	at.Contains(t, other.NewSession().Call("session/delete", `{"sessionId":%q}`, s.ID).Stop(), "busy")

	s.Send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, at.Chosen("once"))
	turn.Wait()
	other, _ = other.Load(s.ID)
	other.Prompt("third")
	s.Prompt("fourth")
	at.Contains(t, string(w.Last().Raw), "first", "third", "fourth")
	at.Lacks(t, string(w.Last().Raw), "interrupted")
}

func TestManyProcessesShareAFirstRun(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	var waits []func() at.Output
	for range 12 {
		waits = append(waits, w.Start(w.Command(at.Binary, "hello")))
	}
	for _, wait := range waits {
		if output := wait(); output.Code != 0 {
			t.Errorf("%+v", output)
		}
	}
	equal(t, strings.Count(w.Editor("").Must("session/list", `{}`).Line, "sessionId"), 12)
	for _, name := range (list{database, database + "-wal"}) {
		if info, err := os.Stat(w.Path(name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestKillsLoseNothingAcknowledged(t *testing.T) { t.Parallel(); surviveKills(t, 12) }

// surviveKills kills sven after a seeded number of messages, so that the moments spread over a whole turn.
func surviveKills(t *testing.T, kills int) {
	random := rand.New(rand.NewPCG(1, uint64(kills)))
	w := at.NewWorld(t, at.Setup{Anthropic: true})
	w.Model.Script(func(request at.Request) at.Reply {
		prompt := strings.Fields(request.LastText())
		name := prompt[len(prompt)-1]
		if last := request.Messages[len(request.Messages)-1]; last.Text == "" {
			return at.Say("answer-", name)
		}
		return together(write("f", name), read("f"), at.Shell("echo "+name))
	})
	var s at.Session
	var acknowledged list
	for kill := range kills + 1 {
		if kill%10 != 0 || kill == kills {
			var replay at.Exchange
			s, replay = w.Editor("").Load(s.ID)
			story := replay.Wire()
			for _, update := range replay.Updates("tool_call_update") {
				story += update.CallID + update.Status
			}
			at.Contains(t, story, acknowledged...)
			at.Lacks(t, story, "damaged")
		} else {
			s, acknowledged = w.Editor("").NewSession(), nil
		}
		whole := fmt.Sprintf("whole%d", kill)
		equal(t, s.Prompt(whole).Stop(), "end_turn")
		acknowledged = append(acknowledged, "answer-"+whole)

		cut := fmt.Sprintf("cut%d", kill)
		from, count := len(s.Frames()), random.IntN(14)
		turn := s.Begin(cut)
		if count > 0 {
			s.Await(from, func(frame at.Frame) bool { count--; return count == 0 || frame.Method == "" })
		}
		s.Kill()
		seen := turn.SoFar()
		for _, update := range seen.Updates("tool_call_update") {
			if update.Status == "completed" || update.Status == "failed" {
				acknowledged = append(acknowledged, update.CallID+update.Status, `"text":"`+cut+`"`)
			}
		}
		if seen.Stop() == "end_turn" {
			acknowledged = append(acknowledged, "answer-"+cut)
		}
	}
}

func crashAfterTurns(t *testing.T, turns int) (*at.World, string) {
	w, s := start(t, at.Setup{})
	for i := range turns {
		s.Prompt(fmt.Sprintf("turn %d.", i+1))
	}
	s.Kill()
	return w, s.ID
}

func TestACutLogIsReported(t *testing.T) {
	w, id := crashAfterTurns(t, 20)
	log := w.Path(database + "-wal")
	info, err := os.Stat(log)
	if err != nil || os.Truncate(log, info.Size()-50_000) != nil {
		t.Fatal(err)
	}
	s, replay := w.Editor("").Load(id)
	at.Contains(t, replay.Wire(), "turn 1.", "turn 17.", "log was damaged")
	equal(t, s.Prompt("go on").Stop(), "end_turn")
	s.Close()
	_, replay = w.Editor("").Load(id)
	for i := range 17 {
		at.Contains(t, replay.Wire(), fmt.Sprintf(`"text":"turn %d."`, i+1))
	}
	at.Contains(t, replay.Wire(), `"text":"go on"`)
}

func alter(t *testing.T, w *at.World, statement string) {
	db, err := sqlite3.Open(w.Path(database))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}

func TestADamagedEventIsSkipped(t *testing.T) {
	w, s := start(t, at.Setup{Anthropic: true})
	s.Prompt("first", at.Shell("true"))
	s.Prompt("second")
	s.Close()
	alter(t, w, "UPDATE events SET body = x'7b' WHERE kind = 'finished'")
	s, replay := w.Editor("").Load(s.ID)
	at.Contains(t, replay.Wire(), "first", "second", "damaged")
	equal(t, s.Prompt("third").Stop(), "end_turn")
}
