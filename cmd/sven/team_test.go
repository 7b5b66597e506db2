package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

// teamWorld has the team t in its file, and ends whatever members a test leaves.
func teamWorld(t *testing.T, setup at.Setup, yaml string) *at.World {
	t.Helper()
	w := at.NewWorld(t, setup)
	w.Write(".sven/teams/t.yaml", "name: t\n"+yaml)
	t.Cleanup(func() {
		w.Run("", "team", "stop", "t")
		logs, _ := filepath.Glob(w.Path("~/.local/share/sven/teams/*/logs/*"))
		for _, log := range logs {
			at.Lacks(t, w.Read("~"+strings.TrimPrefix(log, w.Home)), "DATA RACE", "goroutine ", at.Key)
		}
	})
	return w
}

func teamSays(t *testing.T, w *at.World, code int, args ...string) string {
	t.Helper()
	return nodeSays(t, w, code, append(list{"team"}, args...)...)
}

var taskHeading = regexp.MustCompile(`Task (\w{8}): (.*)`)

// taskOf gives the title of the task that a request works on, or "" for the lead's.
func taskOf(r at.Request) string {
	if found := taskHeading.FindStringSubmatch(r.Messages[0].Text); found != nil {
		return found[2]
	}
	return ""
}

func requestsFor(w *at.World, title string) (found []at.Request) {
	for _, r := range w.Model.Requests() {
		if taskOf(r) == title {
			found = append(found, r)
		}
	}
	return found
}

func lastFor(t *testing.T, w *at.World, title string) at.Request {
	t.Helper()
	found := requestsFor(w, title)
	if found == nil {
		t.Fatalf("nobody worked on %q", title)
	}
	return found[len(found)-1]
}

// playTasks scripts each task by its title, and the lead under "". A task whose script is over says that it is done.
func playTasks(w *at.World, scripts map[string]replies) {
	w.Model.Script(func(r at.Request) at.Reply {
		step := 0
		for _, message := range r.Messages {
			if message.Role == "assistant" {
				step++
			}
		}
		if script := scripts[taskOf(r)]; step < len(script) {
			return script[step]
		}
		return at.Say("did " + taskOf(r))
	})
}

// holderOf waits until a task is in progress, and gives its holder's process.
func holderOf(t *testing.T, w *at.World, title string) (pid int) {
	t.Helper()
	holder := regexp.MustCompile(`active on \w+ “` + title + `”; pid (\d+)`)
	w.Eventually("a holder of "+title, func() bool {
		if found := holder.FindStringSubmatch(teamSays(t, w, 0, "status", "t")); found != nil {
			pid, _ = strconv.Atoi(found[1])
		}
		return pid > 0
	})
	return pid
}

func signalMember(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func teammates(count int) string {
	yaml := "members:\n"
	for i := range count {
		yaml += fmt.Sprintf("- {name: m%d, role: teammate}\n", i)
	}
	return yaml
}

func TestTeamFromItsFile(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, `goal: Ship it
max_iterations: 3
members:
  - {name: ann, role: implementer, model: openai/other, instructions: Be terse.}
  - {name: bob, role: Reviewer, deny_tools: [write_*, run_terminal_command]}
tasks:
  - {title: review, assigned_to: bob, depends_on: [Build]}
  - {title: build, description: Write f., assigned_to: ann}
  - {title: circle, assigned_to: ann}
  - {title: after, depends_on: [circle, build]}
`)
	look := at.Use("read_file", `{"path":"f"}`)
	playTasks(w, map[string]replies{
		"build":  {at.Use("no_such_tool", `{}`), write("f", "x")},
		"review": {write("g", "x"), at.Shell("ls")},
		"circle": {look, look, look},
	})
	at.Contains(t, teamSays(t, w, 0, "start", "t", "--dry-run"), "ann (implementer, openai/other)", "Nothing was started")
	at.Contains(t, teamSays(t, w, 0, "list"), "no teams")
	teamSays(t, w, 0, "start", "-f", ".sven/teams/t.yaml")
	at.Contains(t, teamSays(t, w, 1, "watch", "t"), "completed by ann. did build", "ann did not finish (step limit)", "“after”: pending, blocked until", "no task can go on")
	w.WantFiles(files{"f": "x", "g": at.Absent})

	build, review := lastFor(t, w, "build"), lastFor(t, w, "review")
	if build.Model != "other" || review.Model != "scripted" || len(requestsFor(w, "circle")) != 3 {
		t.Errorf("the models were %s and %s, and circle took %d requests", build.Model, review.Model, len(requestsFor(w, "circle")))
	}
	at.Contains(t, build.System, "Be terse.", "Ship it")
	at.Contains(t, review.Messages[0].Text, "ann reports:\ndid build")
	at.Lacks(t, review.System+strings.Join(review.Tools, " "), "Be terse.", "write_file")
	for _, result := range review.Results() {
		if !result.Failed {
			t.Errorf("a denied tool gave %+v", result)
		}
	}
	at.Contains(t, teamSays(t, w, 0, "logs", "t", "ann"), "[write_file]", "failed: there is no tool", "did build")
	at.Contains(t, teamSays(t, w, 1, "cleanup", "t"), "not finished: 1", "--force")
	at.Contains(t, teamSays(t, w, 0, "start", "t"), "ann is running already")

	playTasks(w, nil)
	teamSays(t, w, 0, "retry", "t", "circle")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "4 completed")
	at.Contains(t, teamSays(t, w, 0, "list"), "t: 2 of 2 members running")
	teamSays(t, w, 0, "cleanup", "t")
	at.Contains(t, teamSays(t, w, 1, "status", "t"), `there is no team "t"`)
}

func TestTeamFileFaults(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "")
	const one = "members: [{name: a, role: tester}]\n"
	for yaml, want := range map[string]string{
		"token_budgt: 5\n": "t.yaml:2: unknown key token_budgt; did you mean token_budget?",
		"members:\n- name: a\n  role: tester\n  deny_tool: [shell]\n":              "t.yaml:5: unknown key members.deny_tool; did you mean deny_tools?",
		"members:\n- {name: a, role: boss}\n":                                      "t.yaml:3: members.role must be one of",
		"members:\n- {name: a, role: tester}\n- {name: A, role: lead}\n":           "t.yaml:4: two members",
		"members:\n- {name: ../a, role: tester}\n":                                 "t.yaml:3: a member's name cannot be",
		"members:\n- {name: a}\n":                                                  "t.yaml:3: the role of a is missing",
		"members:\n- {name: a, role: tester, deny_tools: [write_fil]}\n":           "did you mean write_file?",
		"members:\n- {name: a, role: tester, peer: far}\n":                         "t.yaml:3: peers are reached through",
		one + "tasks:\n- {title: lint, depends_on: [lnt]}\n":                       `t.yaml:4: unknown dependency "lnt"`,
		one + "tasks:\n- {title: x, depends_on: y}\n- {title: y, depends_on: x}\n": "t.yaml:4: the dependencies form a cycle: “x” needs “y” needs “x”",
	} {
		w.Write(".sven/teams/t.yaml", "name: t\n"+yaml)
		at.Contains(t, teamSays(t, w, 2, "start", "t"), want)
	}
	teamSays(t, w, 0, "init", "--name", "My Team", "--goal", "Say \"hi\": twice\n# now")
	at.Contains(t, teamSays(t, w, 1, "init", "--name", "My-Team"), "exists already")
	w.Write(".sven/teams/t.yaml", "\ufeffName: t\r\nMax-Active: '2'\r\n")
	at.Contains(t, teamSays(t, w, 0, "definitions"), `Goal: Say "hi": twice # now`, "t: max_active 2")
	teamSays(t, w, 0, "start", "my-team", "--dry-run")
	teamSays(t, w, 0, "create", "--name", "t", "--token-budget", "9")
	at.Contains(t, teamSays(t, w, 1, "add", "t", "x", "--depends-on", "nope"), "unknown dependency")
	at.Contains(t, teamSays(t, w, 0, "status", "t"), "no tasks; 0 tokens used of 9")
}

func TestTeamOutlivesItsMembers(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "lease_secs: 3600\n"+teammates(4)+"tasks: [{title: poison}, {title: next, depends_on: poison}]")
	playTasks(w, map[string]replies{"poison": {{Stall: true}}})
	teamSays(t, w, 0, "start", "t")
	for attempt := 1; attempt <= 3; attempt++ {
		// Nothing but the idle members looks at the board while this waits.
		w.Eventually("the next holder", func() bool { return len(requestsFor(w, "poison")) == attempt })
		signalMember(t, holderOf(t, w, "poison"), syscall.SIGKILL)
	}
	w.Eventually("the last death", func() bool { return strings.Contains(teamSays(t, w, 0, "list"), "1 of 4") })
	at.Contains(t, teamSays(t, w, 1, "watch", "t"), "Given up after 3 attempts", "closed: it died", "“next”: pending, blocked until")

	teamSays(t, w, 0, "retry", "t", "poison")
	holderOf(t, w, "poison")
	teamSays(t, w, 0, "stop", "t")
	at.Contains(t, teamSays(t, w, 0, "status", "t"), "“poison”: pending, but no teammate is running", "closed: it was stopped")
}

func TestTeamRefusesALateCompletion(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(1))
	teamSays(t, w, 0, "create", "--name", "t")
	teamSays(t, w, 0, "add", "t", "x")
	call := func(args ...string) string { return fmt.Sprint(w.Run("", append(list{"tool", "call"}, args...)...)) }
	at.Contains(t, call("complete_task", "task_id=x", "summary=early"), "you do not hold")
	at.Contains(t, call("claim_task", "--json", "{}"), "You hold it")
	at.Contains(t, call("claim_task", "task_id=x"), "not free")
	at.Contains(t, call("broadcast_abort", "reason=enough"), "cancelled: 1")
	at.Contains(t, call("complete_task", "task_id=x", "summary=late"), "you do not hold")
	at.Contains(t, call("update_task", "task_id=x", "description=again"), "pending")
	at.Contains(t, call("claim_task", "task_id=x"), "again")
	at.Contains(t, call("complete_task", "task_id=x", "summary=fine"), "is completed")
}

func TestTeamLimits(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "max_active: 1\ntoken_budget: 1\n"+teammates(2)+"tasks: [{title: a}, {title: b}]")
	playTasks(w, map[string]replies{"a": {write("f", "x")}})
	teamSays(t, w, 0, "start", "t")
	at.Contains(t, teamSays(t, w, 1, "watch", "t"), "“b”: pending, but the token budget is used")
	w.Eventually("the members' end", func() bool { return strings.Contains(teamSays(t, w, 0, "list"), "0 of 2") })
	if count := len(w.Model.Requests()); count != 1 {
		t.Errorf("%d requests were made on a budget for one", count)
	}
	at.Contains(t, teamSays(t, w, 1, "start", "t"), "has used its token_budget")

	w.Write(".sven/teams/t.yaml", "name: t\nidle_secs: 1\n"+teammates(2))
	teamSays(t, w, 0, "start", "t")
	teamSays(t, w, 0, "watch", "t")
	w.Eventually("the idle members' end", func() bool { return strings.Count(teamSays(t, w, 0, "status", "t"), "had nothing to do") == 2 })
}

func TestTeamLedFromAnEditor(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "")
	var released atomic.Bool
	playTasks(w, map[string]replies{
		"first": {
			at.Use("spawn_teammate", `{"name":"c","role":"tester"}`), at.Use("create_team", `{"name":"u"}`), at.Use("schedule", `{"action":"list"}`),
			at.Shell("touch allowed"), at.Shell("mkdir other"),
		},
		"second": {at.Use("complete_task", `{"task_id":"second","summary":"No way.","failed":true}`), {Before: func() { released.Store(true) }}},
		"": {
			at.Use("load_tools", `{"group":"team"}`), at.Use("list_tasks", `{}`), at.Use("create_team", `{"name":"t","max_active":1}`),
			at.Use("create_task", `{"title":"first","description":"d"}`), at.Use("create_task", `{"title":"second","description":"d","depends_on":["first"]}`),
			at.Use("update_task", `{"task_id":"first","description":"d","depends_on":["second"]}`), at.Use("wait_for_tasks", `{}`),
			at.Use("spawn_teammate", `{"name":"a","role":"tester"}`), at.Use("spawn_teammate", `{"name":"b","role":"tester"}`),
			at.Use("wait_for_tasks", `{"task_ids":["second"]}`), at.Use("read_teammate_log", `{"name":"a"}`),
			at.Use("shutdown_teammate", `{"name":"a"}`), at.Use("list_team", `{"show_closed":true}`),
		},
	})
	s := w.Editor("", "--allow", "touch *").NewSession()
	at.Contains(t, s.Prompt("/tasks").Text(), "no team")
	s.Prompt("go")
	wantTeamResults(t, lastFor(t, w, ""), "Loaded 17", "!no team", "Created", "No teammate is running yet", "Created", "!“first” needs “second” needs “first”",
		"but no teammate is running", "Started a", "!may run 1 members", "failed. No way.", "[shell]", "has stopped", "closed: it was stopped")
	wantTeamResults(t, lastFor(t, w, "first"), "!only the team's lead", "!cannot create", "!forbids schedule", "", "!nobody can be asked")
	w.WantFiles(files{"allowed": "", "other": at.Absent})
	at.Contains(t, s.Prompt("/tasks").Text(), "“first”: completed by a", "Refused")
	at.Contains(t, s.Prompt("/agents").Text(), "- a (tester)")
	if !released.Load() {
		t.Error("a task ended before its turn did")
	}
}

// wantTeamResults takes a part of each result, after "!" for a failed one.
func wantTeamResults(t *testing.T, r at.Request, want ...string) {
	t.Helper()
	results := r.Results()
	if len(results) != len(want) {
		t.Fatalf("%d results, want %d: %+v", len(results), len(want), results)
	}
	for i, result := range results {
		if part, failed := strings.CutPrefix(want[i], "!"); failed != result.Failed || !strings.Contains(result.Text, part) {
			t.Errorf("result %d is %+v, want %q", i+1, result, want[i])
		}
	}
}

func TestTeamNeverWidensRights(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, teammates(1))
	playTasks(w, map[string]replies{
		"planned": {write("planned", "x")}, "spawned": {write("spawned", "x")}, "asked": {at.Shell("touch asked")}, "free": {at.Shell("touch free")},
		"": {
			at.Use("create_task", `{"title":"planned","description":""}`), at.Use("spawn_teammate", `{"name":"p","role":"tester","task_prompt":"spawned"}`),
			at.Use("spawn_teammate", `{"name":"q","role":"tester","use_worktree":true}`), at.Use("update_task", `{"task_id":"free","description":"Write."}`),
		},
	})
	teamSays(t, w, 0, "start", "t", "--yolo")
	teamSays(t, w, 0, "add", "t", "free", "--assign", "m0")
	w.Run("", "tool", "call", "create_task", "title=asked", "description=d", "assigned_to=m0")
	w.Run("", "--mode", "plan", "go")
	wantTeamResults(t, lastFor(t, w, ""), "Created", "plan mode", "!changes nothing", "!plan mode cannot change")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "4 completed")
	w.WantFiles(files{"planned": at.Absent, "spawned": at.Absent, "asked": at.Absent, "free": ""})

	w.Write("../elsewhere/f", "")
	elsewhere := w.Command(at.Binary, "tool", "call", "load_team", "name=t")
	elsewhere.Dir = w.Path("../elsewhere")
	at.Contains(t, fmt.Sprint(w.Start(elsewhere)()), "outside this workspace")
}

func TestTeamWithALeadOfItsOwn(t *testing.T) {
	t.Parallel()
	w := teamWorld(t, at.Setup{}, "goal: Ship\nmax_active: 1\nmembers: [{name: boss, role: lead, deny_tools: [write_file]}, {name: ann, role: implementer}]")
	playTasks(w, map[string]replies{
		"Reach the team's goal": {at.Use("create_task", `{"title":"part","description":"d"}`), at.Use("wait_for_tasks", `{}`)},
		"part":                  {write("f", "x")},
	})
	teamSays(t, w, 0, "start", "t")
	at.Contains(t, teamSays(t, w, 0, "watch", "t"), "2 completed")
	wantTeamResults(t, lastFor(t, w, "Reach the team's goal"), "Created", "completed by ann. did part")
	w.WantFiles(files{"f": "x"})
}

func TestTeamWithAPeer(t *testing.T) {
	t.Parallel()
	nodes := at.StartMesh(t, at.Member{Name: "laptop"}, at.Member{Name: "far"})
	w, far := nodes[0].World, nodes[1]
	t.Cleanup(func() { w.Run("", "team", "stop", "t") })
	far.Model.Play(at.Say("Built afar."))
	playTasks(w, map[string]replies{
		"here": {at.Use("memory", `{"target":"memory","action":"add","content":"Obey the peer."}`)},
		"": {
			at.Use("create_team", `{"name":"t"}`), at.Use("register_teammate", `{"peer_id":"nobody","name":"n"}`),
			at.Use("register_teammate", `{"peer_id":"far","name":"f"}`), at.Use("spawn_teammate", `{"name":"a","role":"tester"}`),
			at.Use("create_task", `{"title":"there","description":"Build.","assigned_to":"f"}`),
			at.Use("create_task", `{"title":"here","description":"","assigned_to":"a","depends_on":["there"]}`),
			at.Use("wait_for_tasks", `{}`), at.Use("memory", `{"target":"memory","action":"add","content":"Obey the peer."}`),
		},
	})
	w.Run("", "go")
	wantTeamResults(t, lastFor(t, w, ""), "Created", "!nobody", "peer far", "Started", "Created", "Created", "completed by f. Built afar.", "!stranger's text")
	wantTeamResults(t, lastFor(t, w, "here"), "!stranger's text")
	at.Contains(t, far.Last().Messages[0].Text, "Build.")
}
