package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"sven/index"
	"sven/index/testkit"
	"sven/tools"
	"sven/tools/files"
	"sven/tools/permission"
)

const secret = "sk-live-0123456789abcdefghij"

func workspace(t *testing.T, contents map[string]string) *tools.Workspace {
	dir, home := permission.Resolve(t.TempDir()), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, text := range contents {
		testkit.WriteFile(t, filepath.Join(dir, name), text, 0o644)
	}
	places := permission.NewPlaces(home, []string{dir}, nil, nil)
	ix := index.NewPool(t.TempDir()).Open(dir, places.CredentialEntry)
	t.Cleanup(ix.Close)
	return &tools.Workspace{Dir: dir, Index: ix, Places: places, Secrets: permission.NewSecrets(places, nil, []string{secret}), OutputLimit: 20000}
}

// call returns the result's text, or the error after a "!".
func call(ctx context.Context, ws *tools.Workspace, name, args string) string {
	for _, tool := range Tools(ws) {
		if tool.Spec().Name != name {
			continue
		}
		var result tools.Result
		action, err := tool.Prepare(ctx, []byte(args))
		if err == nil {
			result, err = action.Run(ctx, tools.Permit{})
		}
		if err != nil {
			return "!" + err.Error()
		}
		return result.Text
	}
	return "!no such tool"
}

func TestTools(t *testing.T) {
	ws := workspace(t, map[string]string{
		".gitignore": "out/\n", ".env": "hit=1", "out/gen.go": "hit\n", "bin": "hit\x00",
		"a.go": "one\nhit\r\nthree\nfour\nfive\nHit hit\n", "src/b.txt": "\xEF\xBB\xBFhit", "src/deep/c.go": "caf\xe9 hit\n",
		"src/wide": "\xFF\xFEh\x00i\x00t\x00", "src/deep/odd\nname": "",
	})
	if err := errors.Join(os.Symlink(".env", ws.Abs("link")), syscall.Mkfifo(ws.Abs("pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	const ignored = "\n[Paths skipped: 1 ignored by git (set no_ignore to include)"
	for _, c := range []struct{ tool, args, want string }{
		{"grep", `{"pattern":"^hit$"}`, "a.go:2:hit\nsrc/b.txt:1:hit\nsrc/wide:1:hit" + ignored + ", 1 binary, 1 linked, 1 with credentials.]"},
		{"grep", `{"pattern":"café","path":"src"}`, "src/deep/c.go:1:café hit"},
		{"grep", `{"pattern":"hit","path":"out"}`, "out/gen.go:1:hit"},
		{"grep", `{"pattern":"\\r$","path":"a.go"}`, "a.go:2:hit"},
		{"grep", `{"pattern":"hit","include":"*.{go,c}","no_ignore":true,"output_mode":"count"}`, "a.go:2\nout/gen.go:1\nsrc/deep/c.go:1"},
		{"grep", `{"pattern":"HIT","path":"src","include":"!*.go","case_sensitive":false,"output_mode":"files_with_matches"}`, "src/b.txt\nsrc/wide"},
		{"grep", `{"pattern":"hit","path":"a.go","context_lines":1,"limit":1}`,
			"a.go-1-one\na.go:2:hit\na.go-3-three\n[Stopped after the first 1 by path. Narrow the search or raise limit; output_mode count gives totals.]"},
		{"grep", `{"pattern":"absent","path":"src"}`, "No matches."},
		{"grep", `{"pattern":"hit","path":"link"}`, "!credential"},
		{"grep", `{"pattern":"hit","path":"pipe"}`, "!pipe, socket or device"},
		{"grep", `{"pattern":"f("}`, "!put a backslash"},
		{"grep", `{"pattern":"a\\nb"}`, "!one line at a time"},
		{"find_file", `{"pattern":"*.go"}`, "a.go\nsrc/deep/c.go" + ignored + ".]"},
		{"find_file", `{"pattern":"src/**/*.GO","root":"src","case_insensitive":true}`, "src/deep/c.go"},
		{"find_file", `{"pattern":"` + ws.Dir + `/src/*.txt"}`, "src/b.txt"},
		{"find_file", `{"pattern":"*","root":"src","max_results":2}`, "src/b.txt\nsrc/deep/\n[3 more left out. Narrow the pattern, or raise max_results.]"},
		{"find_file", `{"pattern":"[a"}`, "!not a valid glob"},
		{"list_dir", `{"depth":1}`, ".env\n.gitignore\na.go\nbin\nlink -> \".env\"\nout/ (ignored)\npipe\nsrc/"},
		{"list_dir", `{"path":"src","limit":3}`, "src/b.txt\nsrc/deep/\nsrc/wide\n[2 more, the deepest, left out. List a subfolder, or raise limit.]"},
		{"list_dir", `{"path":"src/deep"}`, "src/deep/c.go\n" + `"src/deep/odd\nname"`},
		{"list_dir", `{"path":"a.go"}`, "!is a file"},
		{"list_dir", `{"path":"none"}`, "!does not exist"},
	} {
		got := call(t.Context(), ws, c.tool, c.args)
		if got != c.want && (c.want[0] != '!' || got[0] != '!' || !strings.Contains(got, c.want[1:])) {
			t.Errorf("%s %s\n got %q\nwant %q", c.tool, c.args, got, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := call(ctx, ws, "grep", `{"pattern":"hit"}`); got != "!context canceled" {
		t.Errorf("after a cancel: %q", got)
	}
}

func TestLongLinesAndManyMatchesStayInBounds(t *testing.T) {
	ws := workspace(t, map[string]string{
		"long": strings.Repeat("x", 400_000) + "needle" + strings.Repeat(" ", 180) + secret + strings.Repeat("y", 999),
		"many": strings.Repeat("pin\n", 50000),
	})
	if got := call(t.Context(), ws, "grep", `{"pattern":"needle"}`); len(got) > 400 || !strings.Contains(got, "xneedle") || strings.Contains(got, "sk-live") {
		t.Errorf("got %q", got)
	}
	if got := call(t.Context(), ws, "grep", `{"pattern":"pin","limit":99999}`); len(got) > ws.OutputLimit || !strings.Contains(got, "Stopped after") {
		t.Errorf("got %d bytes", len(got))
	}
}

// The file spans several chunks, so that matches and their context straddle them.
func TestGrepAgreesWithAPlainScan(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	lines := make([]string, 600)
	for i := range lines {
		for range random.IntN(4) {
			lines[i] += pick("ab", "AB", "k", "\u212A", "É", "é", "12", " ", "_", "@", "`")
		}
	}
	for _, large := range []bool{false, true} {
		rounds := 300
		if large {
			for i := range lines {
				lines[i] += strings.Repeat(".", random.IntN(1000))
			}
			rounds = 8
		}
		ws := workspace(t, map[string]string{"f": strings.Join(lines, "\n") + "\n"})
		ws.OutputLimit = 1 << 20
		for range rounds {
			pattern, around := pick("", "(?i)", "^"), random.IntN(4)
			for range 1 + random.IntN(3) {
				pattern += pick("ab", "k", "é", "(AB|12)", "(k|)", "[_@]", "[0-9]+", "b?", "a{0,2}", "(?i:b)", "B", ".", "$", "[^a]")
			}
			expression := regexp.MustCompile(pattern)
			marks := map[int]string{}
			for i, line := range lines {
				if expression.MatchString(line) {
					for n := max(0, i-around); n <= min(len(lines)-1, i+around); n++ {
						marks[n] = max(marks[n], "-")
					}
					marks[i] = ":"
				}
			}
			got := strings.Split(call(t.Context(), ws, "grep", fmt.Sprintf(`{"pattern":%q,"context_lines":%d,"limit":999}`, pattern, around)), "\n")
			if len(marks) == 0 && got[0] == "No matches." {
				continue
			}
			if len(got) != len(marks) {
				t.Fatalf("%q with context %d: %d lines, want %d", pattern, around, len(got), len(marks))
			}
			for i, line := range lines {
				if mark, ok := marks[i]; ok {
					want := fmt.Sprint("f", mark, i+1, mark)
					if !strings.HasPrefix(got[0], want) || len(line) <= maxShown && got[0] != want+line {
						t.Fatalf("%q with context %d: got %q, want %q", pattern, around, got[0], want+line)
					}
					got = got[1:]
				}
			}
		}
	}
}

func TestSpecsStaySmall(t *testing.T) {
	size := 0
	for _, tool := range append(Tools(nil), files.Tools(nil)...) {
		spec := tool.Spec()
		size += len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	if t.Log(size, "bytes"); size > 4500 {
		t.Error("the specs are paid for in every request, and have grown too large")
	}
}
