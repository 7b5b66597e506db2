//go:build limits

package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func numberedTasks(count int, format string) string {
	var yaml strings.Builder
	for i := range count {
		fmt.Fprintf(&yaml, format+"\n", i)
	}
	return "tasks:\n" + yaml.String()
}

func TestLimitTeamMembers(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(33))
	at.Contains(t, teamSays(t, w, 2, "start", "t"), "at most 32 members")
	held := holdModel(t, w)
	w.Write(".sven/teams/t.yaml", "name: t\n"+teammates(32)+numberedTasks(40, "- title: n%d"))
	w.Write(".sven/teams/u.yaml", "name: u\n"+teammates(32))
	w.Write(".sven/teams/v.yaml", "name: v\n"+teammates(1))
	t.Cleanup(func() { w.Run("", "team", "stop", "u"); w.Run("", "team", "stop", "v") })
	teamSays(t, w, 0, "start", "t")
	teamSays(t, w, 0, "start", "u")
	at.Contains(t, teamSays(t, w, 1, "start", "v"), "all teams 64; shut one down first")
	awaitModel(w, 8)
	equal(t, strings.Count(teamSays(t, w, 0, "status", "t"), "active on"), 8) // max_active
	teamSays(t, w, 0, "stop", "u")
	close(held)
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "40 completed")
	teamSays(t, w, 0, "start", "v")
}

func TestLimitTeamBoard(t *testing.T) {
	t.Parallel()
	const task = "- {title: a%d, description: d, assigned_to: m1}"
	const members = "members: [{name: m0, role: teammate}, {name: m1, role: teammate}]\n"
	w := teamWorld(t, at.Setup{}, members+numberedTasks(1400, task))
	held := holdModel(t, w)
	teamSays(t, w, 0, "start", "t", "--dry-run")
	for yaml, want := range (files{numberedTasks(2000, task): "holds more than", "#" + textOfSize(256<<10): "larger than 256 KiB"}) {
		w.Write(".sven/teams/t.yaml", "name: t\n"+members+yaml)
		at.Contains(t, teamSays(t, w, 2, "start", "t"), want)
	}
	for file := range 4 {
		yaml := "name: t\n" + members + numberedTasks(2500, "- title: "+strconv.Itoa(file)+"n%d")
		w.Write(".sven/teams/t.yaml", yaml+"#"+textOfSize(256<<10-len(yaml)-1))
		teamSays(t, w, 0, "start", "t")
	}
	at.Contains(t, teamSays(t, w, 1, "add", "t", "one more"), "10000 tasks, which is the limit; start a new team")
	at.Contains(t, teamSays(t, w, 0, "status", "t"), "9998 pending")
	close(held)
	awaitModel(w, 20)
	at.Contains(t, toolSays(w, "list_tasks", "--json", "{}"), "pending", "completed")
}

func TestLimitTeamTexts(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "goal: "+textOfSize(64<<10+1)+"\n"+teammates(1))
	at.Contains(t, w.Run("", "team", "start", "t").Stderr, "the goal is over 64 KiB")
	w.Write(".sven/teams/t.yaml", "name: t\ngoal: "+textOfSize(64<<10)+"\n"+teammates(1))
	teamSays(t, w, 0, "start", "t")
	title := strings.Repeat("é", 200)
	at.Contains(t, teamSays(t, w, 1, "add", "t", title+"é"), "over 200 characters")
	at.Contains(t, teamSays(t, w, 1, "add", "t", title, textOfSize(64<<10+1)), "the description is over 64 KiB")
	playTasks(w, map[string]replies{title: {at.Say(textOfSize(64 << 10))}, "long": {at.Say(textOfSize(64<<10 + 1))}})
	teamSays(t, w, 0, "add", "t", title, textOfSize(64<<10))
	teamSays(t, w, 0, "add", "t", "long")
	teamSays(t, w, 0, "watch", "t")
	wantWholeOrCut(t, lastFor(t, w, title).System, textOfSize(64<<10), true)
	wantWholeOrCut(t, lastFor(t, w, title).LastText(), textOfSize(64<<10), true)
	db, err := sql.Open("sqlite3", "file:"+w.Path(database)+"?_pragma=busy_timeout(60000)")
	equal(t, err, nil)
	defer db.Close()
	for name, size := range map[string]int{title: 64 << 10, "long": 64<<10 + 1} {
		var summary string
		equal(t, db.QueryRow("SELECT outcome FROM team_tasks WHERE title = ?", name).Scan(&summary), nil)
		wantWholeOrCut(t, summary, textOfSize(size), name == title)
	}

	w.Write(".sven/teams/t.yaml", "name: t\ngoal: "+textOfSize(64<<10+1)+"\n"+teammates(1))
	at.Contains(t, w.Run("", "team", "start", "t").Stderr, "the goal is over 64 KiB")

	logs, _ := filepath.Glob(w.Path("~/.local/share/sven/teams/*/logs/m0.log"))
	log := "~" + strings.TrimPrefix(logs[0], w.Home)
	for _, lines := range []int{16<<10 - 1, 16<<10 + 1} {
		w.Write(log, strings.Repeat(textOfSize(1023)+"\n", lines))
		teamSays(t, w, 0, "add", "t", fmt.Sprint("after ", lines))
		teamSays(t, w, 0, "watch", "t")
		equal(t, strings.Count(w.Read(log), "first "), map[bool]int{true: lines, false: 1023}[lines < 16<<10])
	}
}

func TestLimitTasksThatAddTasks(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(1)+"tasks: [{title: wide}, {title: d0}]")
	add := func(title string) at.Reply {
		return at.Use("create_task", at.JSON(files{"title": title, "description": "d"}))
	}
	scripts := map[string]replies{"wide": {{}}}
	for i := range 21 {
		scripts["wide"][0] = together(scripts["wide"][0], add(fmt.Sprint("w", i)))
		scripts[fmt.Sprint("d", i)] = replies{add(fmt.Sprint("d", i+1))}
	}
	playTasks(w, scripts)
	teamSays(t, w, 0, "start", "t")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "26 completed")
	at.Contains(t, toolResults(lastFor(t, w, "wide")), "added 20 tasks, which is the limit")
	at.Contains(t, toolResults(lastFor(t, w, "d4")), "led to tasks 4 times")
}

func TestLimitErrorsOfAMember(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(1)+"tasks: [{title: a}, {title: b}]")
	w.Model.Script(func(at.Request) at.Reply { return at.Reply{Status: 400} })
	teamSays(t, w, 0, "start", "t")
	w.Eventually("the member's end", func() bool { return strings.Contains(teamSays(t, w, 0, "list"), "0 of 1") })
	equal(t, len(w.Model.Requests()), 4)
	at.Contains(t, teamSays(t, w, 0, "status", "t"), "Given up after 3 attempts", "“b”: pending")
}

func TestLimitASilentModelEndsALease(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "lease_secs: 3\n"+teammates(1)+"tasks: [{title: x}]")
	w.Model.Play(at.Reply{Stall: true}, at.Say("second attempt"))
	teamSays(t, w, 0, "start", "t")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "second attempt")
}

func TestLimitAFrozenMember(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(2)+"tasks: [{title: x}]")
	w.Model.Play(at.Reply{Stall: true}, at.Say("second attempt"))
	teamSays(t, w, 0, "start", "t")
	awaitModel(w, 1)
	pid := holderOf(t, w, "x")
	freezeMember(t, w, pid)
	teamSays(t, w, 124, "watch", "t", "--timeout", "1")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "second attempt")
	teamSays(t, w, 0, "stop", "t")
	awaitGone(w, pid)
}

func TestLimitRangesInSettings(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "")
	for key, most := range map[string]int{"lease_secs": 86400, "idle_secs": 604800, "max_active": 32} {
		w.Write(".sven/teams/t.yaml", fmt.Sprintf("name: t\n%s: %d\n", key, most)+teammates(1))
		teamSays(t, w, 0, "start", "t", "--dry-run")
		w.Write(".sven/teams/t.yaml", fmt.Sprintf("name: t\n%s: %d\n", key, most+1)+teammates(1))
		at.Contains(t, teamSays(t, w, 2, "start", "t", "--dry-run"), key, strconv.Itoa(most))
	}
	for format, most := range map[string]int{"irc: {port: %d}": 65535, "irc: {line_delay: %d}": 10, "telegram: {stream_edit_interval: %d}": 3600} {
		w.Write(nodeYAML, "channels: {"+fmt.Sprintf(format, most)+"}")
		nodeSays(t, w, 0, "node", "show-config")
		w.Write(nodeYAML, "channels: {"+fmt.Sprintf(format, most+1)+"}")
		at.Contains(t, w.Run("", "node", "show-config").Stderr, fmt.Sprint(" to ", most))
	}
}
