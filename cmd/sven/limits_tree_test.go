//go:build limits

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	at "sven/agent/agenttest"
)

// One tree grows past each limit in turn, since making it is the slow part.
func TestLimitsOfATree(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Unchecked: true, Files: undoneFiles})
	w.Write("d/found.py", "def needle(): pass\n")
	const perFolder = 1000
	made := 0
	// growTo counts the files and folders in d, but for found.py.
	growTo := func(entries int) {
		for ; made < entries; made++ {
			var err error
			if folder := fmt.Sprint(w.Dir, "/d/", made/perFolder); made%perFolder == 0 {
				err = os.Mkdir(folder, 0o755)
			} else {
				err = syscall.Mknod(fmt.Sprint(folder, "/", made), syscall.S_IFREG|0o644, 0)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// To this World, the tree lies outside the project, where nothing is indexed.
	stranger := at.NewWorld(t, at.Setup{})
	search, open := toolCall("search_codebase", "query=needle", "path="+w.Path("d")), toolCall("context_open", "path="+w.Path("d"))
	growTo(100_100)
	expectRun(t, stranger, 0, search, "found.py:1")
	expectRun(t, stranger, 0, open, "100000 files")
	growTo(100_102)
	expectRun(t, stranger, 1, search, "over 100000; name a smaller folder")
	expectRun(t, stranger, 1, open, "over 100000 files; open a folder inside it")

	const others = 5 // the project's folder, d, and three files
	growTo(300_000 - others)
	undoCoversCommands(t, w, true)
	growTo(300_002 - others)
	undoCoversCommands(t, w, false)

	serves := func() {
		h := w.Host(at.OldEra, "")
		defer h.Close()
		hostGets(t, h, "grep", `{"pattern":"needle"}`, "d/found.py:1")
		hostGets(t, h, "grep", `{"pattern":"pass"}`, "d/found.py:1")
	}
	growTo(500_000 - others) // the most that are watched
	serves()
	growTo(500_498) // 501 of them are folders
	expectRun(t, w, 0, list{"index", "build"}, `"files":500000,"symbols":1`)
	growTo(500_499)
	expectRun(t, w, 1, list{"index", "build"}, "over 500000 files", ".gitignore")
	expectRun(t, w, 0, toolCall("find_file", "pattern=found.*", "timeout_secs=120"), "d/found.py")
	serves()
}

func TestLimitsOfAnIndexedFile(t *testing.T) {
	t.Parallel()
	sized := func(size int) string { return paddedTo(size, "", "some words\n", "\nneedle\n") }
	w := at.NewWorld(t, at.Setup{Files: files{
		"text": sized(16 << 20), "text-huge": sized(16<<20 + 1),
		"nul": strings.Repeat("x", 7992) + "\nneedle\n\x00", "nul-binary": strings.Repeat("x", 7991) + "\nneedle\n\x00",
		"dense.py": paddedTo(2<<20, "# needle\n", "x = 1\n", ""), "dense-huge.py": paddedTo(2<<20+1, "# needle\n", "x = 1\n", ""),
		"wide.js":          strings.Repeat(paddedTo(500, "// needle", "x", "\n"), 1000),
		"wide-minified.js": strings.Repeat(paddedTo(503, "// needle", "x", "\n"), 1000),
	}})
	expectRun(t, w, 0, list{"index", "build"})
	stats := strings.Join(strings.Fields(w.Run("", "index", "stats", "--json").Stdout), "")
	at.Contains(t, stats, `"binary":["nul-binary"]`, `"huge":["dense-huge.py","text-huge"]`, `"minified":["wide-minified.js"]`)
	expectRun(t, w, 0, toolCall("grep", "pattern=needle", "output_mode=files_with_matches"), "dense-huge.py\ndense.py\nnul\ntext\ntext-huge\nwide-minified.js\nwide.js\n")
}

func TestLimitOfAnUnusedIndex(t *testing.T) {
	t.Parallel()
	const pool = "~/.cache/sven/index/"
	w := at.NewWorld(t, at.Setup{Files: files{"a.py": "x = 1", pool + "old/segment": "", pool + "recent/segment": ""}})
	backdate(t, w, pool+"old", 30*24*time.Hour+time.Hour)
	backdate(t, w, pool+"recent", 30*24*time.Hour-time.Hour)
	expectRun(t, w, 0, list{"index", "build"})
	w.WantFiles(files{pool + "old/segment": at.Absent, pool + "recent/segment": ""})
}

func TestLimitOfAWriteThatNoEventTells(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: filesOf(100, "%d.txt", seriesOf(500, "line %d\n"))})
	expectRun(t, w, 0, list{"index", "build"})
	h := w.Host(at.OldEra, "")
	found := func() bool { return strings.Contains(h.Use("grep", `{"pattern":"needle"}`).Text(), "7.txt:1") }
	for range 2 { // the second is answered from what the first has watched
		equal(t, found(), false)
	}
	equal(t, os.Link(w.Path("7.txt"), filepath.Join(w.Home, "outside")), nil)
	w.Write("~/outside", "needle\n")
	time.Sleep(time.Minute)
	equal(t, found(), true)
}
