//go:build limits

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

func TestLimitsOfASkill(t *testing.T) {
	t.Parallel()
	const shelf = ".sven/skills/"
	sized := func(size int) string { return paddedTo(size, skillText("s", "Long", "x"), "A step.\n", "FINIS") }
	project := filesOf(21, shelf+"files/references/%02d.md", "")
	maps.Copy(project, files{
		shelf + "most/SKILL.md": sized(256 << 10), shelf + "more/SKILL.md": sized(256<<10 + 1),
		shelf + "whole/SKILL.md":             sized(63 << 10),
		shelf + "files/SKILL.md":             skillText("s", strings.Repeat("d", 1020)+"KEPT", "x"),
		shelf + "wordy/SKILL.md":             skillText("s", strings.Repeat("d", 1021)+"LOST", "x"),
		shelf + "1/2/3/4/5/6/7/8/SKILL.md":   skillText("s", "Eight down", "x"),
		shelf + "a/2/3/4/5/6/7/8/9/SKILL.md": skillText("s", "Nine down", "x"),
	})
	w := at.NewWorld(t, at.Setup{Files: project})
	w.Model.Play(at.Use("load_skill", `{"name":"files"}`), at.Use("load_skill", `{"name":"whole"}`), at.Use("load_skill", `{"name":"most"}`),
		skillManage("create", "new", "content", sized(256<<10+1)))
	at.Contains(t, w.Run("", "go").Stderr, "more/SKILL.md", "larger than 256 KiB; split it")
	at.Contains(t, w.Last().System, "dKEPT", "Eight down")
	at.Lacks(t, w.Last().System, "LOST", "Nine down")
	at.Contains(t, w.Last().Results()[0].Text, "references/20.md, …")
	at.Lacks(t, w.Last().Results()[1].Text, "bytes omitted")
	at.Contains(t, w.Last().Results()[2].Text, "bytes omitted", "FINIS")
	at.Contains(t, lastResult(w), "larger than 256 KiB")
	w.Editor("").NewSession().Prompt("/most")
	at.Contains(t, w.Last().LastText(), "FINIS")
}

func TestLimitOfSkillFolders(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{".sven/skills/last/SKILL.md": skillText("s", "Still found", "x")}})
	for i := range 49_998 { // with last and skills itself, 50,000
		equal(t, os.Mkdir(w.Path(fmt.Sprint(".sven/skills/", i)), 0o755), nil)
	}
	at.Lacks(t, w.Run("", "go").Stderr, "folders")
	at.Contains(t, w.Last().System, "Still found")
	w.Write(".sven/skills/more/f", "")
	at.Contains(t, w.Run("", "go").Stderr, "more than 50000 folders; look for a link")
}

func TestLimitOfAnIdleSkill(t *testing.T) {
	t.Parallel()
	made := func(days int) string {
		return fmt.Sprintf(`{"created_by":"agent","created_at":%d}`, time.Now().AddDate(0, 0, -days).Unix())
	}
	w := at.NewWorld(t, at.Setup{Files: files{
		ownSkills + ".usage.json":          `{"old":` + made(91) + `,"recent":` + made(89) + "}",
		ownSkills + "general/old/SKILL.md": skillText("old", "x", "x"), ownSkills + "general/recent/SKILL.md": skillText("recent", "x", "x"),
	}})
	equal(t, skillsRun(t, w, 0, "curator archive"), "Archived old.\n")
}

func TestLimitsOfKnowledge(t *testing.T) {
	t.Parallel()
	const head = "---\nsubsystem: A part of the whole\n---\n"
	project := filesOf(300, ".sven/knowledge/part%03d.md", head+seriesOf(6, "hit %d"+strings.Repeat("\n", 9)))
	project[".sven/knowledge/most.md"], project[".sven/knowledge/more.md"] = paddedTo(128<<10, head, "Text.\n", "FINIS"), paddedTo(128<<10+1, head, "Text.\n", "FINIS")
	w := at.NewWorld(t, at.Setup{Files: project})
	at.Contains(t, w.Run("", "go").Stderr, "more.md", "larger than 128 KiB; split it")
	_, rest, _ := strings.Cut(w.Last().System, "The project documents its subsystems")
	listing, _, cut := strings.Cut(rest, "list_knowledge gives the other")
	equal(t, cut && len(listing) > 7750 && len(listing) < 8000, true)
	at.Lacks(t, expectRun(t, w, 0, toolCall("search_knowledge", "query=finis"), "most.md"), "more.md")
	found := expectRun(t, w, 0, toolCall("search_knowledge", "query=hit"), "292 more documents match; narrow the query")
	equal(t, strings.Count(found, "hit 5"), 8)
	at.Lacks(t, found, "hit 6")
}

func TestLimitsOfDrift(t *testing.T) {
	t.Parallel()
	expectRun(t, knowledgeWorld(t, "on 2026-04-13T10:00:00Z $doc auth/a"), 0, list{"knowledge", "check"})
	w := knowledgeWorld(t, "on 2026-04-14T10:00:00Z $doc auth/a auth/b auth/c auth/d")
	at.Lacks(t, expectRun(t, w, 1, list{"knowledge", "check"}, "auth/c"), "auth/d")

	// A git that never gives the history holds no run back for good.
	git, _ := exec.LookPath("git")
	w.Write("~/bin/git", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *--max-age*) exec sleep 600; esac\nexec %q \"$@\"\n", git))
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	expectRun(t, w, 0, list{"go"}, "ok")
}
