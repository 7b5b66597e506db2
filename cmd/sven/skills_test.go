package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

const ownSkills = "~/.config/sven/skills/"

func skillText(name, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body)
}

func skillLink(t *testing.T, w *at.World, name, target string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(w.Path(name)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, w.Path(name)); err != nil {
		t.Fatal(err)
	}
}

func skillManage(action, name string, more ...string) at.Reply {
	args := map[string]string{"action": action, "name": name}
	for i := 0; i < len(more); i += 2 {
		args[more[i]] = more[i+1]
	}
	return at.Use("skill_manage", at.JSON(args))
}

func skillsRun(t *testing.T, w *at.World, code int, args string, parts ...string) string {
	t.Helper()
	return expectRun(t, w, code, append(list{"skills"}, strings.Fields(args)...), parts...)
}

func TestSkillsAreReadInPlace(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		"~/.agents/skills/deploy/SKILL.md":         skillText("deploy", "Outranked", "BODY"),
		ownSkills + "ops/deploy/SKILL.md":          skillText("deploy", "Outranked too", "BODY"),
		".claude/skills/deploy/SKILL.md":           "\ufeff---\r\nallowed-tools: [a] [b]\r\ndescription: Use when: shipping\r\n---\r\nBODY\r\n",
		"../.codex/skills/release/notes/skill.MD":  skillText("Notes", ">-\n  Folded over\n  two lines", "BODY"),
		"../.codex/skills/release/SKILL.md":        "\n# No frontmatter\nBODY",
		"~/.akvan/skills/media/gifs/SKILL.md":      skillText("gif-search", `"From Akvan"`, "BODY"),
		"~/dotfiles/lint/SKILL.md":                 skillText("lint", "Linked", "BODY"),
		".sven/skills/late/SKILL.md":               "---\n" + strings.Repeat("# a long comment\n", 100) + "description: Far down\n---\nBODY",
		".sven/skills/late/templates/SKILL.md":     skillText("sample", "Dropped", "BODY"),
		".sven/skills/needy/SKILL.md":              skillText("needy", "Dropped\nsven: {requires_bins: [no-such-program]}", "BODY"),
		".sven/skills/keyed/SKILL.md":              skillText("keyed", "Dropped\nsven:\n  requires_env: [NO_SUCH_VARIABLE]", "BODY"),
		".sven/skills/manual/SKILL.md":             skillText("manual", "By hand\ndisable-model-invocation: true", "BODY"),
		".sven/skills/.archive/old/SKILL.md":       skillText("old", "Dropped", "BODY"),
		".cursor/skills/unended/SKILL.md":          "---\ndescription: Dropped\nBODY",
		".cursor/skills/undescribed/SKILL.md":      "---\nname: x\n---\nBODY",
		".cursor/skills/huge/SKILL.md":             skillText("huge", "Dropped", strings.Repeat("x", 257<<10)),
		".cursor/skills/pipe/references/notes.txt": "",
	}})
	skillLink(t, w, ".sven/skills/lint", w.Path("~/dotfiles/lint"))
	skillLink(t, w, ".sven/skills/loop", ".")
	w.Write("~/dotfiles/fmt.md", skillText("fmt", "A linked file", "BODY"))
	skillLink(t, w, ".sven/skills/fmt/SKILL.md", w.Path("~/dotfiles/fmt.md"))
	skillLink(t, w, "~/dotfiles/lint/back", w.Path(".sven/skills"))
	if err := syscall.Mkfifo(w.Path(".cursor/skills/pipe/SKILL.md"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := w.Editor("").NewSession()
	said := s.Prompt("hi").Text() + s.Prompt("/skills").Text() + s.Prompt("again").Text()
	at.Contains(t, w.Last().System, "- deploy: Use when: shipping\n", "- release/notes: Folded over two lines\n", "- release: No frontmatter",
		"- gif-search: From Akvan\n", "- lint: Linked\n", "- fmt: A linked file\n", "- debug: ", "- late: Far down\n")
	at.Lacks(t, w.Last().System, "BODY", "Outranked", "Dropped", "By hand", "loop/", "back/")
	at.Contains(t, said, "**media**\n- `/gif-search` (user): From Akvan", "`/manual` (project)")
	for _, warning := range []string{"unended/SKILL.md was skipped: the frontmatter never ends", "it has no description", "larger than 256 KiB", "not a regular file"} {
		if count := strings.Count(said, warning); count != 1 {
			t.Errorf("%q was said %d times in %s", warning, count, said)
		}
	}
}

func TestSkillsNeverReachCredentials(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		"~/.ssh/key.md": "TOPSECRET", "~/.ssh/box/SKILL.md": "TOPSECRET", "~/token": "TOPSECRET", ".env": "A=TOPSECRET",
		".sven/skills/ok/SKILL.md": "Fine", ".sven/skills/ok/.env": "B=TOPSECRET",
		".sven/agents/spy.md": "---\ndescription: Spies\nknowledge: [key, ../../.env]\n---\nGo",
	}})
	for name, target := range map[string]string{
		"skills/a/SKILL.md": "~/.ssh/key.md", "skills/b": "~/.ssh/box", "skills/c/SKILL.md": "~/token", "commands/d.md": ".env", "agents/e.md": "~/.ssh/key.md",
		"skills/ok/key.md": "~/.ssh/key.md", "skills/ok/home": "~/", "knowledge/key.md": "~/.ssh/key.md", "skills/ok/token": "~/token",
	} {
		skillLink(t, w, ".sven/"+name, w.Path(target))
	}
	var calls []at.Reply
	for _, file := range []string{"key.md", ".env", "home/token", "token", "../../../.env", w.Path("~/token")} {
		calls = append(calls, at.Use("load_skill", at.JSON(map[string]string{"name": "ok", "file_path": file})))
	}
	s := w.Editor("").NewSession()
	wire := s.Prompt("/subagents").Wire() + s.Prompt("/d").Wire() + s.Prompt("/b", calls...).Wire()
	at.Contains(t, wire, "a/SKILL.md was skipped: it may hold credentials", "goes without .sven/knowledge/key: it may hold credentials")
	at.Lacks(t, wire+string(w.Last().Raw), "TOPSECRET")
	for _, result := range w.Last().Results() {
		if !result.Failed {
			t.Errorf("this was read: %s", result.Text)
		}
	}
}

func TestSkillTools(t *testing.T) {
	t.Parallel()
	const tidy = ownSkills + "general/tidy/SKILL.md"
	text := skillText("tidy", "Tidies up", "Sweep. Sweep again.")
	mine, project := map[string]string{tidy: text}, map[string]string{
		".sven/skills/ship/SKILL.md": skillText("ship", "Ships", "Tag it."), ".sven/skills/ship/references/a.txt": "\ufeffone\r\ntwo",
		".sven/skills/ship/logo.png": "\x00\x01", ".sven/skills/wipe/SKILL.md": skillText("wipe", "Wipes\nsven: {user_invocable_only: true}", "x"),
	}
	for name, scenario := range map[string]at.Scenario{
		"loading": {
			Setup: at.Setup{Files: project},
			Model: []at.Reply{
				at.Use("load_skill", `{"name":"ship"}`), at.Use("skill_view", `{"name":"Ship","file_path":"references/a.txt"}`),
				at.Use("load_skill", `{"name":"ship","file_path":"logo.png"}`), at.Use("load_skill", `{"name":"shp"}`), at.Use("load_skill", `{"name":"wipe"}`),
				at.Use("load_skill", `{"name":"debug"}`), at.Use("skills_list", `{"query":"SHIPS"}`),
			},
			Results: []string{"file_path: logo.png, references/a.txt", "one\ntwo", "!not text", "!ship", "!only the user", "Reproduce it", "- ship (project): Ships"},
			Want:    map[string]string{ownSkills + ".usage.json": at.Absent, ownSkills + ".lock": at.Absent},
		},
		"a skill's life": {
			Model: []at.Reply{
				skillManage("create", "tidy", "content", text), skillManage("patch", "tidy", "old_string", " Sweep again.", "new_string", ""),
				skillManage("write_file", "tidy", "file_path", "references/a.md", "file_content", "A"), skillManage("write_file", "tidy", "file_path", "b.md", "file_content", "B"),
				skillManage("remove_file", "tidy", "file_path", "b.md"), at.Use("load_skill", `{"name":"tidy"}`), skillManage("delete", "tidy"), at.Use("load_skill", `{"name":"tidy"}`),
			},
			Results: []string{`"success":true`, "success", "success", "success", "success", "Sweep.\n</skill>", "success", "!no skill"},
			Wire:    []string{`"name":"tidy","description":"Tidies up"`},
			Want:    map[string]string{tidy: at.Absent, ownSkills + ".archive/general/tidy/references/a.md": "A", ownSkills + ".archive/general/tidy/b.md": at.Absent},
		},
		"bad calls change nothing": {
			Setup: at.Setup{Files: mine},
			Model: []at.Reply{
				skillManage("create", "tidy", "content", text), skillManage("create", "../x", "content", text), skillManage("create", "x", "category", "..", "content", text),
				skillManage("create", "other", "content", text), skillManage("edit", "tidy"), skillManage("patch", "tidy", "old_string", "Sweep", "new_string", ""),
				skillManage("patch", "tidy", "old_string", "Tidies up", "new_string", ""), skillManage("patch", "tidy", "old_string", "again"),
				skillManage("write_file", "tidy", "file_path", "../../../SOUL.md", "file_content", "x"), skillManage("remove_file", "tidy", "file_path", "skill.md"),
				skillManage("delete", "plan"),
			},
			Results: []string{"!already", "!lower-case", "!lower-case", "!name: other", "!no instructions", "!2 times", "!no description", "!new_string", "!inside the skill", "!supporting file", "!bundled"},
			Want:    map[string]string{tidy: text, "~/.config/sven/SOUL.md": at.Absent},
		},
		"nothing outside sven's folder is written": {
			Setup: at.Setup{Files: project},
			Before: func(w *at.World) {
				w.Write("~/elsewhere/tidy/SKILL.md", text)
				skillLink(t, w, ownSkills+"general", w.Path("~/elsewhere"))
			},
			Model: []at.Reply{
				skillManage("delete", "ship"), skillManage("delete", "tidy"), skillManage("edit", "tidy", "content", text+"x"), skillManage("create", "new", "content", "New"),
			},
			Results: []string{"!only the skills in", "!symbolic link", "!symbolic link", "!symbolic link"},
			Want:    map[string]string{"~/elsewhere/tidy/SKILL.md": text, "~/elsewhere/new/SKILL.md": at.Absent},
		},
		"a broken skill is mended, and a bundled one is copied": {
			Setup: at.Setup{Files: map[string]string{tidy: "---\nname: tidy"}},
			Model: []at.Reply{
				skillManage("edit", "tidy", "content", text), skillManage("patch", "debug", "old_string", "Reproduce it", "new_string", "See it"), at.Use("load_skill", `{"name":"debug"}`),
			},
			Results: []string{"success", "bundled/debug", "1. See it"},
			Want:    mine,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at.Check(t, scenario)
		})
	}
}

func TestSkillWritersLoseNothing(t *testing.T) {
	t.Parallel()
	const writers, file = 4, ownSkills + "general/log/SKILL.md"
	w := at.NewWorld(t, at.Setup{Files: map[string]string{file: skillText("log", "Logs", "END")}})
	w.Model.Script(func(r at.Request) at.Reply {
		if len(r.Results()) == 5 {
			return at.Say("done")
		}
		return skillManage("patch", "log", "old_string", "END", "new_string", "line\nEND")
	})
	var waits []func() at.Output
	for range writers {
		waits = append(waits, w.Start(w.Command(at.Binary, "go")))
	}
	for _, wait := range waits {
		if out := wait(); out.Code != 0 {
			t.Errorf("%+v", out)
		}
	}
	w.WantFiles(map[string]string{file: skillText("log", "Logs", strings.Repeat("line\n", 5*writers)+"END")})
	at.Contains(t, w.Read(ownSkills+".usage.json"), `"patch_count": 20`)
}

func TestSkillCommands(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		".claude/commands/git/fix.md": "---\nargument-hint: [issue] [priority]\n---\nFix $ARGUMENTS, then $ARGUMENTS[1]; awk $1\n",
		".cursor/commands/Tidy Up.md": "# Tidy\r\nSweep.\r\n", ".cursor/commands/undo.md": "Not sven's own",
		".sven/skills/ship/SKILL.md": skillText("ship", "Ships\nsven: {user_invocable_only: true}", "Tag it."),
		".claude/agents/qa.md":       "---\nname: Bug Hunter\ndescription: Finds: bugs\nmodel: sonnet\ntools: Read, Grep\n---\nHunt.",
		".sven/agents/team/dba.md":   "---\ndescription: Knows SQL\nmodel: openai/gpt-x\nis_background: true\n---\nQuery.",
	}})
	s := w.Editor("").NewSession()
	for typed, want := range map[string]string{
		"/git/fix 12 $ARGUMENTS": "Fix 12 $ARGUMENTS, then $ARGUMENTS; awk $1",
		"/tidy-up the shed":      "# Tidy\nSweep.\n\nTask: the shed",
		"/ship v2":               "Task: v2",
		"/ship":                  "Tag it.",
		"/review":                "Try to refute",
		"/learn how we deploy":   "Save this as a skill: how we deploy",
	} {
		s.Prompt(typed)
		at.Contains(t, w.Last().LastText(), want)
	}
	s.AwaitText(`"hint":"[issue] [priority]"`)
	at.Contains(t, s.Prompt("/subagents").Text(), "`Bug-Hunter` (this model, read-only): Finds: bugs", "`team/dba` (openai/gpt-x): Knows SQL")
	at.Lacks(t, s.Prompt("/help").Text(), "Not sven's own")
}

func TestSkillsWrittenForOtherAgents(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		".claude/skills/pdf/SKILL.md": "<!--\nLicence\n-->\n" +
			skillText("pdf", "Reads PDFs.\nwhen_to_use: For any .pdf", "${CLAUDE_SKILL_DIR}/a.py {baseDir}/b.py ${CLAUDE_PROJECT_DIR}/c ${baseDir} [$ARGUMENTS]"),
		".claude/skills/lore/SKILL.md": skillText("lore", "Background\nuser-invocable: false", "x"),
		".claude/skills/SKILL.md":      skillText("stray", "Has no folder", "x"),
		".claude/commands/move.md":     "<!-- a note -->\nMove $ARGUMENTS[0] to $ARGUMENTS[1]$ARGUMENTS[2].",
		".claude/agents/a.md":          "---\ndescription: A\nmodel: opus[1m]\ntools: Glob, NotebookRead, BashOutput\n---\nx",
		".claude/agents/b.md":          "---\ndescription: B\npermissionMode: plan\n---\nx",
		".claude/agents/c.md":          "---\ndescription: C\ndisallowedTools: Write, Edit\n---\nx",
		".claude/agents/d.md":          "---\ndescription: D\ntools: Read, Edit\n---\nx",
	}})
	s, dir := w.Editor("").NewSession(), w.Path(".claude/skills/pdf")
	filled := fmt.Sprintf("%s/a.py %[1]s/b.py %s ${baseDir} ", dir, w.Path("c"))
	at.Contains(t, s.Prompt("/pdf").Text(), "skills/SKILL.md was skipped: a skill needs a folder")
	at.Contains(t, w.Last().LastText(), filled+"[]")
	at.Contains(t, w.Last().System, "- pdf: Reads PDFs. For any .pdf\n", "- lore: Background\n")
	s.Prompt(`/move "the shed" Bob's`, at.Use("load_skill", `{"name":"pdf"}`))
	at.Contains(t, string(w.Last().Raw), "Move the shed to Bob's.")
	at.Contains(t, w.Last().Results()[0].Text, filled+"[$ARGUMENTS]")
	at.Lacks(t, s.Prompt("/help").Text(), "/lore", "a note")
	at.Contains(t, s.Prompt("/subagents").Text(), "(this model, read-only): A", "read-only): B", "read-only): C", "(this model): D")
}

func TestSkillListingKeepsToItsCap(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("wordy ", 100) + "end"
	w := at.NewWorld(t, at.Setup{Files: map[string]string{"~/.sven/skills/zz/SKILL.md": skillText("zz", long+"\nsven: {always: true}", "x")}})
	for _, count := range []int{100, 500} {
		for i := range count {
			w.Write(fmt.Sprintf(".sven/skills/s%03d/SKILL.md", i), skillText("s", long, "x"))
		}
		w.Run("", "hi")
		_, listing, _ := strings.Cut(w.Last().System, "- zz: "+long+"\n")
		listing, _, _ = strings.Cut(listing, "\n\n")
		if len(listing) < 29_000 || len(listing) > 30_000 || strings.Contains(listing, "more are not shown") != (count == 500) {
			t.Errorf("%d skills take %d bytes, and end in %s", count, len(listing), listing[max(0, len(listing)-200):])
		}
	}
}

func TestSkillsSync(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		ownSkills + "bundled/debug/SKILL.md": "hello\r\n", ownSkills + ".bundled_manifest": "debug:b1946ac92492d2347c6235b4d2611184\r\n",
	}})
	skillsRun(t, w, 0, "sync", "debug: updated", "plan: installed")
	original := w.Read(ownSkills + "bundled/plan/SKILL.md")
	w.Write(ownSkills+"bundled/plan/SKILL.md", "My way")
	if err := os.RemoveAll(w.Path(ownSkills + "bundled/review")); err != nil {
		t.Fatal(err)
	}
	skillsRun(t, w, 0, "sync", "debug: up to date", "plan: edited by you", "review: deleted by you")
	at.Lacks(t, skillsRun(t, w, 0, "list", "My way"), "\nreview")
	skillsRun(t, w, 0, "reset review")
	skillsRun(t, w, 0, "list", "\nreview")
	_, kept, _ := strings.Cut(skillsRun(t, w, 0, "reset plan --restore"), "/skills/")
	w.WantFiles(map[string]string{ownSkills + "bundled/plan/SKILL.md": original, ownSkills + strings.TrimSuffix(kept, ".\n") + "/SKILL.md": "My way"})
	skillsRun(t, w, 1, "reset nope", "not a bundled skill")
	skillsRun(t, w, 2, "reset", "one skill's name")
	w.Write("~/.config/sven/.no-bundled-skills", "")
	skillsRun(t, w, 0, "sync", "Nothing was copied")
	at.Lacks(t, skillsRun(t, w, 0, "list"), "\nreview")

	_, example, _ := strings.Cut(w.Read(ownSkills+"bundled/write-workflow/SKILL.md"), "```markdown\n")
	example, _, _ = strings.Cut(example, "```")
	w.Write("example.md", example)
	if out := w.Run("", "validate", "--strict", "example.md"); out.Code != 0 {
		t.Errorf("the bundled skill's example: %+v", out)
	}
}

func TestSkillsCurator(t *testing.T) {
	t.Parallel()
	const idle = `{"created_by":"agent","created_at":1000.5,"last_used_at":null,"view_count":3}`
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		ownSkills + ".usage.json": "\ufeff" + fmt.Sprintf(`{"old":%s,"dear":%[1]s,"used":%[1]s,"mine":{"created_at":1}}`, idle),
	}})
	for _, name := range []string{"old", "dear", "used", "mine"} {
		w.Write(ownSkills+"general/"+name+"/SKILL.md", skillText(name, "About "+name, "x"))
	}
	skillsRun(t, w, 0, "curator pin dear")
	skillsRun(t, w, 1, "curator pin mine", "background review made")
	w.Editor("").NewSession().Prompt("/used", skillManage("delete", "dear"))
	at.Contains(t, w.Last().Results()[0].Text, "pinned")
	skillsRun(t, w, 0, "curator status", "dear  pinned", "old   idle", "used  active  1")
	if out := skillsRun(t, w, 0, "curator archive"); out != "Archived old.\n" {
		t.Error(out)
	}
	at.Lacks(t, skillsRun(t, w, 0, "list", "agent"), "About old")
	at.Contains(t, w.Read(ownSkills+".usage.json"), `"view_count": 3`, `"archive_path": ".archive/general/old"`)
	skillsRun(t, w, 0, "curator restore old")
	skillsRun(t, w, 1, "curator restore old", "holds no skill")
	skillsRun(t, w, 0, "curator unpin dear")
	w.Configure("curator: {auto_archive: true}")
	at.Contains(t, w.Run("", "hi").Stderr, "unused for 90 days: dear.")
	at.Lacks(t, w.Last().System, "About dear")
	skillsRun(t, w, 0, "curator archive --days 0", "Archived old.", "Archived used.")

	w.Write(ownSkills+".usage.json", "{broken")
	skillsRun(t, w, 1, "curator restore old", ".usage.json is damaged")
	w.WantFiles(map[string]string{ownSkills + ".usage.json": "{broken"})
}

func TestSkillsOverMCP(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: map[string]string{
		".claude/commands/git/fix.md": "Fix $ARGUMENTS now", "~/.sven/skills/ship/SKILL.md": skillText("ship", "Ships", "Tag it."),
		".sven/knowledge/the db.md": "---\nsubsystem: Storage\n---\nUse WAL with TOPSECRET1234567.", ".env": "API_TOKEN=TOPSECRET1234567",
		"../other/.sven/commands/elsewhere.md": "In the host's root",
	}})
	for version, missing := range map[string]int{at.OldEra: -32002, at.NewEra: -32602} {
		h := w.Host(version, "")
		listed := h.Must("prompts/list", "{%s}", h.Meta()).Line
		at.Contains(t, listed, `"git/fix"`, `"Ships"`, `"debug"`, `"name":"request"`)
		if strings.Contains(listed, `"ttlMs"`) != (version == at.NewEra) {
			t.Error(version, listed)
		}
		at.Contains(t, h.Must("prompts/get", `{"name":"git/fix","arguments":{"request":"12"},%s}`, h.Meta()).Line, `"text":"Fix 12 now"`)
		at.Contains(t, h.Must("prompts/get", `{"name":"ship",%s}`, h.Meta()).Line, "Tag it.")
		_, uri, _ := strings.Cut(h.Must("resources/list", "{%s}", h.Meta()).Line, `"uri":"`)
		uri, _, _ = strings.Cut(uri, `"`)
		at.Contains(t, h.Must("resources/read", `{"uri":%q,%s}`, uri, h.Meta()).Line, "Use WAL with [secret hidden", "the%20db.md")
		prompt, resource := h.Call("prompts/get", `{"name":"learn",%s}`, h.Meta()), h.Call("resources/read", `{"uri":"file://%s",%s}`, w.Path(".env"), h.Meta())
		if prompt.Code() != -32602 || resource.Code() != missing {
			t.Error(version, prompt.Line, resource.Line)
		}
	}
	h := w.Host(at.OldEra, `{"roots":{}}`)
	h.On("roots/list", func(string) string { return fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, w.Path("../other")) })
	at.Contains(t, h.Must("prompts/list", "{}").Line, "elsewhere")
}

func TestBundledSkillsCostLittle(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	w.Run("", "hi")
	size := 0
	for _, part := range []string{
		`Skills: if.*?\\n\\n`, `- skills: .*?\\n`, `\{"type":"function","function":\{"name":"load_skill".*?"required":\["name"\].*?\}\}\},`,
	} {
		found := regexp.MustCompile(part).Find(w.Last().Raw)
		if size += len(found); found == nil {
			t.Errorf("the request lacks %s", part)
		}
	}
	if t.Log(size, "bytes of", w.Last().Size); size > 700 {
		t.Error("skills take over 700 bytes of every request")
	}
}
