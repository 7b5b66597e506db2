//go:build e2e

package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func manyChats(t *testing.T, count int, env ...string) (w chatWorld, users []string) {
	for i := range count {
		users = append(users, strconv.Itoa(1000+i))
	}
	w = chatWorld{World: at.NewWorld(t, at.Setup{Env: env}), t: t}
	w.tg = w.Telegram()
	w.node = w.Node("channels:\n  " + w.tg.Config(users...) + "\n")
	return w, users
}

func TestKillsLoseNoChatMessage(t *testing.T) {
	t.Parallel()
	const kills = 100
	w, users := manyChats(t, 2)
	words := regexp.MustCompile(`<\d+>`)
	w.Model.Script(func(r at.Request) at.Reply {
		return at.Say("Heard " + strings.Join(words.FindAllString(r.LastText(), -1), " ") + ".")
	})
	word := func(round int) string { return fmt.Sprintf("<%d>", round) }
	w.node.KillOften(kills, 11, 40*time.Millisecond, func(round int) {
		if round >= 3 { // or a slow machine would see a message crash five times, and give it up
			w.hear(users[(round-3)%2], 0, word(round-3))
		}
		w.tg.Say(users[round%2], word(round))
		w.tg.AwaitConfirmed()
	})
	repeats := 0
	for round := range kills {
		w.hear(users[round%2], 0, word(round))
	}
	for i, user := range users {
		w.talk(user, "the end", "Heard .")
		var asked, answered string
		for _, message := range w.Last().Messages {
			if message.Role == "user" {
				asked += message.Text
			} else {
				answered += message.Text
			}
		}
		for round := i; round < kills; round += 2 {
			if strings.Count(asked, word(round)) != 1 || strings.Count(answered, word(round)) != 1 {
				t.Errorf("%s was not asked and answered once in:\n%s\n%s", word(round), asked, answered)
			}
			repeats += w.count(user, word(round)) - 1
		}
	}
	t.Logf("kills between sending and recording repeated %d answers", repeats)
}

// resource/memory-growth
func TestChatSessionsDoNotGrowMemory(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("descriptors are counted in /proc")
	}
	// The collector's trace gives the bytes of heap that hold pointers, and those of stack, which stand for the goroutines.
	w, users := manyChats(t, 2000, "GODEBUG=gcpacertrace=1")
	w.Model.Lenient()
	scanned := regexp.MustCompile(`for (\d+)\+(\d+)\+\d+ B work`)
	sessions := func(users []string) (least [3]float64) {
		least = [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
		from := len(w.node.Log())
		for _, user := range users {
			w.tg.Say(user, "hello")
			w.tg.Await(user, "ok")
			open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", w.node.PID))
			least[2] = min(least[2], float64(len(open)))
		}
		for _, collection := range scanned.FindAllStringSubmatch(w.node.Log()[from:], -1) {
			for i, field := range collection[1:] {
				bytes, _ := strconv.ParseFloat(field, 64)
				least[i] = min(least[i], bytes)
			}
		}
		return least
	}
	sessions(users[:100])
	early := sessions(users[100:200])
	sessions(users[200:1700])
	late := sessions(users[1700:])
	for i, name := range []string{"heap", "stack", "descriptors"} {
		if t.Logf("%s: %.0f, then %.0f", name, early[i], late[i]); math.IsInf(early[i], 1) || early[i] == 0 || late[i] > 1.2*early[i] {
			t.Errorf("%s has grown, or was not measured", name)
		}
	}
}
