//go:build limits

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

const checkpointStore = "~/.local/share/sven/checkpoints/v1/"

// backdate sets the time of the files that a pattern matches.
func backdate(t *testing.T, w *at.World, pattern string, age time.Duration) {
	t.Helper()
	paths, _ := filepath.Glob(w.Path(pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
}

// awaitPruning has the running sven prune, as it does when a conversation opens six hours after the last time.
func awaitPruning(t *testing.T, w *at.World, s at.Session) {
	t.Helper()
	backdate(t, w, checkpointStore+"lock", 6*time.Hour)
	w.Eventually("the pruning", func() bool {
		s.NewSession().Prompt("/diff")
		time.Sleep(100 * time.Millisecond)
		info, err := os.Stat(w.Path(checkpointStore + "lock"))
		return err == nil && time.Since(info.ModTime()) < time.Hour
	})
}

func TestLimitOfAFileThatUndoCovers(t *testing.T) {
	w, s := start(t, at.Setup{Sandbox: true, Unchecked: true})
	writeSparse(t, w, "covered", "one", 50<<20)
	writeSparse(t, w, "larger", "two", 50<<20+1)
	questions := s.Prompt("go", at.Shell("rm covered"), at.Shell("rm larger")).Questions()
	equal(t, len(questions), 1)
	at.Contains(t, fmt.Sprint(questions), "rm larger", "ndo")
	w.WantFiles(files{"covered": at.Absent})
	s.Prompt("/undo")
	equal(t, w.Read("covered") == "one"+strings.Repeat("\x00", 50<<20-3) && len(w.Read("larger")) == 50<<20+1, true)
}

// undoCoversCommands tries that on the workspace as it is. A file tool's change is covered in any case.
func undoCoversCommands(t *testing.T, w *at.World, want bool) {
	t.Helper()
	s := w.Editor("", "--yolo").NewSession()
	defer s.Close()
	turn := s.Prompt("go", at.Shell("echo AFTER >command"), write("tool", "AFTER"))
	equal(t, strings.Contains(turn.Wire(), "more than 300,000 files or 2 GiB, so undo does not cover commands; open a smaller folder"), !want)
	s.Prompt("/undo")
	equal(t, w.Read("command") == "first\n", want)
	w.WantFiles(files{"tool": "first"})
}

var undoneFiles = files{"command": "first\n", "tool": "first"}

func TestLimitOfAWorkspacesBytes(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: undoneFiles})
	for i := range 40 {
		writeSparse(t, w, fmt.Sprint(i), "", 50<<20)
	}
	writeSparse(t, w, "rest", "", 48<<20-11)
	undoCoversCommands(t, w, true)
	w.Write("one more", "x")
	undoCoversCommands(t, w, false)
}

func TestLimitOfTheCheckpointStore(t *testing.T) {
	w, s := start(t, at.Setup{Config: noApprovals})
	// Each turn leaves files of 50 MiB, no two alike. Those of the first are alone in their folder.
	fill := func(turn, count int) {
		s.Prompt("go", at.Shell(fmt.Sprintf("mkdir %d; cd %[1]d; for f in $(seq %d); do echo %[1]d $f >$f; truncate -s 50M $f; done", turn, count)))
		// To spare the disk, the copies get the holes of their files. They read the same.
		copies, _ := filepath.Glob(w.Path(checkpointStore + "objects/*"))
		for _, path := range copies {
			equal(t, os.Truncate(path, 16), nil)
			equal(t, os.Truncate(path, 50<<20), nil)
		}
		equal(t, os.RemoveAll(w.Path(fmt.Sprint(turn))), nil)
	}
	stored := func() int {
		copies, _ := filepath.Glob(w.Path(checkpointStore + "objects/*"))
		return len(copies)
	}
	for turn, count := range []int{2, 20, 20, 20, 20, 20} {
		fill(turn, count)
	}
	awaitPruning(t, w, s)
	equal(t, stored(), 102) // 5,100 MiB
	fill(6, 1)
	awaitPruning(t, w, s)
	equal(t, stored(), 101)
	at.Contains(t, s.Prompt("/diff all").Text(), "Pruned turns, not shown: 1\n", "6/1 created", "1/20 created")
}

func TestLimitOfACheckpointsAge(t *testing.T) {
	w, s := start(t, at.Setup{Files: files{"f": "before"}})
	s.Prompt("go", write("f", "after"))
	backdate(t, w, checkpointStore+"turns/*/*", 30*24*time.Hour-time.Hour)
	awaitPruning(t, w, s)
	at.Contains(t, s.Prompt("/diff").Text(), "+after")
	backdate(t, w, checkpointStore+"turns/*/*", 30*24*time.Hour+time.Hour)
	awaitPruning(t, w, s)
	at.Contains(t, s.Prompt("/undo").Wire(), "kept for 30 days")
	w.WantFiles(files{"f": "after"})
}

func TestLimitsOfADiff(t *testing.T) {
	numbered := paddedTo(2<<20, "old\n"+seriesOf(300_000, "%d\n"), " ", "\n")
	w, s := start(t, at.Setup{Config: noApprovals, Unchecked: true, Files: files{"most": numbered, "more": numbered + "\n", "turned": numbered}})
	s.Prompt("go", edit("most", "old", "new"), edit("more", "old", "new"), at.Shell("tac most >turned"))
	at.Contains(t, s.Prompt("/diff").Text(), "-old\n+new", "more changed (too large to show)", "turned changed (too large to show)")
	s.Prompt("/undo")
	equal(t, w.Read("turned") == numbered && w.Read("more") == numbered+"\n", true)

	s.Prompt("go", at.Shell("for f in $(seq 1000 3999); do printf '%080d\\n' $f >$f; done"))
	diff := s.Prompt("/diff").Text()
	at.Contains(t, diff, "+++ b/1000", "More changed paths, not shown")
	equal(t, len(diff)>>10, 256)
}
