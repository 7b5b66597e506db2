package checkpoint

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestDamagedContentIsReportedAndHealed(t *testing.T) {
	for _, n := range []string{"1", "9"} { // loose, and in a pack
		f := newFixture(t, manyFiles)
		name, content := "many/"+n, "content "+n+".\n"
		f.command("echo new >" + name + "; touch other")
		holder := f.stored(content)[0]
		data, err := os.ReadFile(holder)
		f.must(err)
		f.must(os.WriteFile(holder, []byte(strings.Replace(string(data), content, strings.ToUpper(content), 1)), 0o600))
		report, err := f.Undo(t.Context(), 1, Editor{})
		if !errors.Is(err, errDamaged) || f.read(name) != "new\n" {
			t.Fatalf("restored damaged content: %v", err)
		}
		f.equal("report", report, Report{Deleted: f.paths("other")})
		f.write(name, content)
		f.command("rm " + name)
		f.undo()
		f.equal("healed", f.read(name), content)
	}
}

func TestDamagedCacheAndRecord(t *testing.T) {
	f := newFixture(t, manyFiles)
	before := f.tree()
	f.command("true")
	f.sh(`for c in '` + f.dir + `'/v1/trees/*; do printf 'damage' | dd of="$c" bs=1 seek=400 conv=notrunc; done`)
	f.command("rm -r many")
	f.undo()
	f.equal("tree", f.tree(), before)
	f.sh(`for r in '` + f.dir + `'/v1/turns/*/2; do echo damage >"$r"; done`)
	if _, err := f.Redo(t.Context(), 2, Editor{}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatal(err)
	}
}

func TestErase(t *testing.T) {
	f := newFixture(t, manyFiles)
	f.command("rm many/8 many/1")
	before := f.tree()
	f.History = openHistory(f.dir, f.root, "other")
	f.command("rm -r many")
	f.must(Erase(f.dir, "talk"))
	f.equal("packed", f.stored("content 8."), []string(nil))
	f.equal("loose", f.stored("content 1."), []string(nil))
	f.undo()
	f.equal("the other conversation", f.tree(), before)
	f.command("true")
	f.must(Erase(f.dir, "other"))
	f.equal("anything", f.stored("content"), []string(nil))
}

func TestPrune(t *testing.T) {
	f := newFixture(t, `seq 10000 >a; echo first >>a`)
	f.command(`echo second >a`)
	f.command(`echo third >a`)
	f.command(`true`)
	hourAgo := time.Now().Add(-time.Hour)
	record := f.dir + "/v1/turns/" + f.conversation + "/1"
	f.must(os.Chtimes(record, hourAgo, hourAgo))
	pruned := func() (turns []int64) {
		for turn := range int64(4) {
			if _, err := f.Diff(turn); errors.Is(err, ErrPruned) {
				turns = append(turns, turn)
			}
		}
		return turns
	}
	f.must(prune(f.dir, time.Now(), 10_000))
	f.equal("by size", pruned(), []int64{1})
	f.equal("content", f.stored("first"), []string(nil))

	longAgo := hourAgo.Add(-maxAge - pruneEvery)
	f.must(os.Chtimes(record[:len(record)-1]+"2", longAgo, longAgo))
	f.must(Prune(f.dir, time.Now()))
	f.equal("ran lately", pruned(), []int64{1})
	f.must(os.Chtimes(f.dir+"/v1/lock", longAgo, longAgo))
	f.must(Prune(f.dir, longAgo))
	f.equal("counted from an earlier time", pruned(), []int64{1})
	f.must(os.Chtimes(f.dir+"/v1/lock", longAgo, time.Now().Add(-pruneEvery)))
	f.must(Prune(f.dir, time.Now()))
	f.equal("by age", pruned(), []int64{1, 2})
}

func TestInterruptedSnapshotKeepsItsProgress(t *testing.T) {
	f := newFixture(t, manyFiles)
	before := f.tree()
	if _, err := f.begin().Command(&countdown{t.Context(), 100}); err == nil {
		t.Fatal("the snapshot was not cancelled")
	}
	f.must(prune(f.dir, time.Now(), maxStoreSize))
	f.equal("copies", len(f.stored("content 3.")), 1)
	f.equal("copies not reached", len(f.stored("content 9.")), 0)
	f.Warm()
	f.command("rm -r many")
	f.undo()
	f.equal("tree", f.tree(), before)
}

// rerun runs the test again in a process of its own.
func rerun(t *testing.T, setting string) *exec.Cmd {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "CHECKPOINT_CHILD="+setting, "GORACE=atexit_sleep_ms=0")
	return child
}

// A limit on file size stands in for a full disk. It binds a whole process, so the test takes its own.
func TestFailedWritesLoseNothing(t *testing.T) {
	if os.Getenv("CHECKPOINT_CHILD") == "" {
		if out, err := rerun(t, "limited").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	signal.Ignore(unix.SIGXFSZ)
	var free unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &free); err != nil {
		t.Fatal(err)
	}
	for _, size := range []uint64{0, 100, 1000, 3000} {
		f := newFixture(t, manyFiles+`seq 1000 >long`)
		fails := func(operation func() error) {
			t.Helper()
			f.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: free.Max}))
			err := operation()
			f.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &free))
			if !errors.Is(err, unix.EFBIG) {
				t.Fatalf("limit %d: %v", size, err)
			}
		}
		before, turn := f.tree(), f.begin()
		fails(func() error { _, err := turn.Command(t.Context()); return err })
		f.covered(map[string]bool{"long": false})
		f.start(turn)
		f.sh("rm -r many; echo more >>long")
		fails(turn.End)
		fails(func() error { _, err := f.Undo(t.Context(), 1, Editor{}); return err })
		f.undo()
		f.equal("tree", f.tree(), before)
	}
}

func TestConversationsShareAStoreWithEraseAndPrune(t *testing.T) {
	dir := t.TempDir() + "/checkpoints"
	var group sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		group.Go(func() {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, manyFiles)
				before := f.tree()
				for range 4 {
					f.History = openHistory(dir, f.root, name)
					f.Warm()
					f.command("rm many/*9")
					f.must(prune(dir, time.Now(), maxStoreSize))
					f.undo()
					f.equal("tree", f.tree(), before)
					f.must(Erase(dir, name))
				}
			})
		})
	}
	group.Wait()
}

// TestKilled kills a process that runs and undoes turns without end.
func TestKilled(t *testing.T) {
	if dir, root, child := strings.Cut(os.Getenv("CHECKPOINT_CHILD"), "\n"); child {
		f := &fixture{TB: t, root: root, History: openHistory(dir, root, "talk")}
		for {
			turn := f.begin()
			fmt.Println(f.turns)
			f.start(turn)
			f.must(os.Rename(f.path("many"), f.path("moved")))
			fmt.Println(f.turns)
			f.must(turn.End())
			fmt.Println(f.turns)
			f.undo()
		}
	}
	for round := range 9 {
		f := newFixture(t, manyFiles)
		before := f.tree()
		child := rerun(t, f.dir+"\n"+f.root)
		out, err := child.StdoutPipe()
		f.must(err)
		f.must(child.Start())
		for lines, seen := bufio.NewScanner(out), 0; lines.Scan(); seen++ {
			if _, err := fmt.Sscan(lines.Text(), &f.turns); err != nil || seen == round%3 {
				time.Sleep(time.Duration(round) * time.Millisecond) // varies where the kill lands
				f.must(errors.Join(child.Process.Kill(), err))
			}
		}
		f.equal("exit", child.Wait().Error(), "signal: killed")
		f.must(f.Recover(f.turns, time.Now()))
		f.must(prune(f.dir, time.Now(), maxStoreSize))
		f.undo()
		f.equal("tree", f.tree(), before)
	}
}

func FuzzStoreFormats(f *testing.F) {
	entries := listOf(entry{path: "/a", kind: folder}, entry{path: "/a/b", kind: file, racy: true})
	f.Add([]byte(entries))
	f.Add(encodeFrames(frame{tagTree, entries}))
	f.Add(append(make([]byte, rowSize), 1, 0, 0, 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		if decoded := decodeFrames(data); !slices.Equal(encodeFrames(decoded.all...), data[:decoded.size]) {
			t.Error("frames do not survive encoding")
		}
		entries := slices.Collect(list(data).all())
		if !slices.Equal(entries, slices.Collect(listOf(entries...).all())) {
			t.Error("entries do not survive encoding")
		}
		compareTrees(data, data, func(from, _ entry) { t.Errorf("%q differs from itself", from.path) })
		pack{rows: packRows(data)}.find(sum{})
	})
}
