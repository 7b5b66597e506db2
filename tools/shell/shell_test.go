package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"sven/tools"
)

// behaviours hold both outside the sandbox and inside it.
var behaviours = map[string]func(*rig){
	"results": func(r *rig) {
		for command, want := range map[string]string{
			"echo a; echo b >&2; echo c":  "a\nb\nc",
			"echo a > /dev/stderr":        "a",
			"cat":                         "(no output)",
			"exit 1":                      "[exit 1]",
			"echo no; exit 3":             "[exit 3]\nno",
			"kill -9 $$":                  "[exit 137]",
			"pwd":                         r.dir,
			"echo $EDITOR $PAGER":         "true cat",
			"yes | head -1":               "y",
			"read x 2>&- </dev/tty":       "[exit 1]",
			`printf '1%%\r\e[1m9%%\r\nb'`: "9%\nb",
			`printf 'a\xffb'`:             "a?b",
		} {
			got := r.call("shell", args{"command": command})
			if got.Text != want || got.Failed != (got.Exit.Code > 1) {
				r.Errorf("%s: got %+v, want %q", command, got, want)
			}
		}
	},
	"timeout": func(r *rig) {
		for secs := 1; secs < 100; secs *= 4 { // on a busy machine, the time can be up before the command begins
			gone := r.witness()
			got := r.call("shell", args{"command": "exec 3>alive; trap '' TERM; echo begun; setsid sleep 900 & sleep 900", "timeout_secs": secs})
			r.want(got.Text, "timed out after ")
			if !got.Failed {
				r.Error("a timeout is a failure")
			}
			if strings.Contains(got.Text, "begun") {
				r.awaitClosed(gone)
				return
			}
			r.ok("rm alive")
		}
		r.Error("a timeout loses the output so far")
	},
	"cancel": func(r *rig) {
		gone := r.witness()
		ctx, cancel := context.WithCancel(context.Background())
		permit := tools.Permit{Output: writerFunc(func([]byte) { cancel() })}
		r.want(r.callWith(ctx, permit, "shell", args{"command": "exec 3>alive; (sleep 900 &); echo begun; sleep 900"}).Text, "[cancelled]", "begun")
		r.awaitClosed(gone)
	},
	"a job outlives its command, and not Close": func(r *rig) {
		gone, returned := r.witness(), false
		permit := tools.Permit{Output: writerFunc(func([]byte) {
			if returned {
				r.Error("output after Run returned")
			}
		})}
		text := r.callWith(context.Background(), permit, "shell", args{"command": "mkfifo go; exec 3>alive; (cat go; sleep 900) & echo early"}).Text
		returned = true
		r.want(text, "early", "Still running")
		r.ok("echo late > go")
		r.awaitOutput(r.handle(text), "late")
		r.want(r.call("process", args{"action": "list"}).Text, "still runs")
		r.Close()
		r.awaitClosed(gone)
		if left, _ := filepath.Glob(r.home + "/.cache/sven/commands/*"); left != nil {
			r.Errorf("left behind: %v", left)
		}
	},
	"background input": func(r *rig) {
		handle := r.handle(r.call("shell", args{"command": "sort; exit 4", "background": true}).Text)
		r.call("process", args{"action": "write", "handle": handle, "data": "b\na\n"})
		text := r.call("process", args{"action": "close", "session_id": handle}).Text
		r.want(text+r.call("process", args{"action": "wait", "handle": handle}).Text, "[exit 4]", "a\nb")
		if again := r.call("process", args{"action": "poll", "handle": handle}).Text; again != "[exit 4]" {
			r.Errorf("poll repeats output: %q", again)
		}
	},
	"terminal": func(r *rig) {
		r.want(r.call("shell", args{"command": "tty; cat; echo done >/dev/tty", "pty": true}).Text, "/dev/", "done")
		gone := r.witness()
		handle := r.handle(r.call("shell", args{"command": "PS1='ready> ' bash --norc", "background": true, "pty": true}).Text)
		write := func(data string) { r.call("process", args{"action": "write", "handle": handle, "data": data}) }
		r.awaitOutput(handle, "ready> ")
		write("sleep 900 >alive & sh -c 'echo $((6*7)); exec sleep 900'\n")
		r.awaitOutput(handle, "42")
		write(ctrlC)
		write("echo $((7*8)) !!\n")
		r.awaitOutput(handle, "56 !!")
		if got := r.call("process", args{"action": "kill", "handle": handle}); got.Failed || got.Exit == nil {
			r.Errorf("kill gave %+v", got)
		}
		r.awaitClosed(gone)
	},
}

func TestBehaviours(t *testing.T) {
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour(newRig(t))
		})
	}
}

func TestHugeOutputKeepsMemoryFlat(t *testing.T) {
	r := newRig(t)
	for command, parts := range map[string][]string{
		"seq 1 3000000; exit 3":                           {"[exit 3]\n1\n2\n", "\n3000000\n"},
		"head -c 70000000 /dev/zero | tr '\\0' x; exit 3": {"[exit 3]\nxxx"},
	} {
		var writes int
		var peak uint64
		permit := tools.Permit{Output: writerFunc(func([]byte) {
			if writes++; writes%200 == 0 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				peak = max(peak, stats.HeapAlloc)
			}
		})}
		text := r.callWith(context.Background(), permit, "shell", args{"command": command}).Text
		r.want(text, append(parts, "bytes omitted", "`processes`")...)
		if len(text) > r.ws.OutputLimit || !utf8.ValidString(text) || peak == 0 || peak > 8<<20 {
			t.Errorf("%s: %d bytes of result, %d of heap", command, len(text), peak)
		}
		if strings.HasPrefix(command, "head") {
			r.want(r.call("buf_status", args{"handle": r.handle(text)}).Text, "70000000 bytes", "the limit is 64 MiB")
		}
	}
}

func TestBuffers(t *testing.T) {
	r := newRig(t)
	handle := r.handle(r.ok("seq 1 9000"))
	r.want(r.call("buf_status", args{"handle": handle}).Text, "exit 0", "9000 whole lines")
	r.want(r.call("buf_read", args{"handle": handle, "start_line": 4000, "end_line": 4001}).Text, "4000:4000\n4001:4001\n[The")
	r.want(r.call("buf_read", args{"handle": handle, "start_line": 1, "end_line": 9000}).Text, "More follows from line")
	r.want(r.call("buf_grep", args{"handle": handle, "pattern": "^50[02]0$", "context_lines": 1}).Text,
		"4999-4999\n5000:5000\n5001-5001\n5019-5019\n5020:5020\n5021-5021\n[The")
	r.want(r.call("buf_grep", args{"handle": handle, "pattern": "7", "context_lines": 0, "limit": 2}).Text, "7:7\n17:17\n[More follows from line 27")
}

func TestSecretsAreMaskedBeforeAnyCutOrMatch(t *testing.T) {
	r := newRig(t)
	var streamed strings.Builder
	command := fmt.Sprintf(`printf '%s\e[1m%s\n'; yes %s | head -20000 | tr -d '\n'`, secret[:9], secret[9:], secret)
	text := r.callWith(context.Background(), tools.Permit{Output: &streamed}, "shell", args{"command": command}).Text
	for _, part := range []string{secret[:4], secret[len(secret)-4:]} {
		if strings.Contains(text, part) || strings.Contains(streamed.String(), part) {
			t.Errorf("%q leaked", part)
		}
		r.want(r.call("buf_grep", args{"handle": r.handle(text), "pattern": part}).Text, "No match")
	}
}

func TestTypedTextIsJudgedWhole(t *testing.T) {
	r := newRig(t)
	handle := r.handle(r.call("shell", args{"command": "cat", "background": true}).Text)
	j, _ := r.find(handle)
	for _, step := range [][2]string{
		{"git pu", "git pu"}, {"sh \\\n", "git push \\\n"}, {"-f\r", "git push \\\n-f\n"},
		{"echo 'a\n", "echo 'a\n"}, {"b'\nl", "echo 'a\nb'\nl"}, {"s\n", "ls\n"},
		{"sh <<E\n", "sh <<E\n"}, {"id\n", "sh <<E\nid\n"}, {"E\n", "sh <<E\nid\nE\n"}, {"ls |\n", "ls |\n"}, {"wc\n", "ls |\nwc\n"},
	} {
		action, err := r.prepare("process", args{"action": "write", "handle": handle, "data": step[0]})
		if err != nil || action.Effect != tools.Executes || action.Command.Text != step[1] || !action.Command.Unsandboxed {
			t.Fatalf("%q: %+v, %v", step[0], action.Command, err)
		}
		if err := j.send(strings.ReplaceAll(step[0], "\r", "\n")); err != nil {
			t.Fatal(err)
		}
	}
	for _, data := range []string{"ls\x15id\n", "x\x7f", "\x1b[A\n", "a\x03", "\u009bA"} {
		if _, err := r.prepare("process", args{"action": "write", "handle": handle, "data": data}); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}

func TestArguments(t *testing.T) {
	r := newRig(t)
	for want, bad := range map[string]args{
		"empty":             {"command": " "},
		"NUL":               {"command": "a\x00"},
		"3600":              {"command": "ls", "timeout_secs": 3601},
		"not a folder":      {"command": "ls", "workdir": "README"},
		"no kind of access": {"command": "ls", "access": []string{"internet"}},
		"65535":             {"command": "ls", "access": []string{"port:0"}},
	} {
		_, err := r.prepare("shell", bad)
		r.want(fmt.Sprint(err), want)
	}
	action, _ := r.prepare("shell", args{"command": "ls", "description": "x", "access": []string{"path:~/out"}})
	r.want(action.Command.Access[0], "path:"+r.home+"/out")
	if spec := r.Tool().Spec(); len(spec.Name)+len(spec.Description)+len(spec.Schema) > 1200 {
		t.Error("the spec, which every request pays for, is too long")
	}
}

func TestAbandonedOutputIsRemoved(t *testing.T) {
	r := newRig(t)
	first := r.Shell
	r.ok("seq 1 9000")
	abandoned := r.home + "/.cache/sven/commands/1/p1"
	r.write(abandoned, "old")
	r.open(r.dir)
	r.ok("true")
	r.Close()
	if _, err := os.Stat(abandoned); err == nil {
		t.Error("abandoned output stays")
	}
	if info, err := os.Stat(first.jobs[0].output.path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("a live conversation's output: %v, %v", info, err)
	}
}

func FuzzPlainText(f *testing.F) {
	f.Add([]byte("a\x1b[31mb\x1b]0;title\x07\r\nc\rd\x1b(B"), 3)
	f.Fuzz(func(t *testing.T, raw []byte, cut int) {
		var whole, parts plainText
		whole.write(raw)
		cut = min(max(cut, 0), len(raw))
		parts.write(raw[:cut])
		lines := parts.takeLines()
		parts.write(raw[cut:])
		if got := lines + string(parts.text); got != string(whole.text) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Errorf("in parts %q, whole %q", got, whole.text)
		}
	})
}
