package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sven/index/pathname"
	"sven/index/testkit"
	"sven/tools/permission"
)

func newSandbox(t *testing.T, files map[string]string) (s *Sandbox, home string) {
	t.Helper()
	home = permission.Resolve(t.TempDir())
	for name, text := range files {
		testkit.WriteFile(t, filepath.Join(home, name), text, 0o644)
	}
	s = New(permission.NewPlaces(home, []string{home + "/project"}, nil, nil), home+"/cache", t.TempDir())
	t.Cleanup(s.Close)
	return s, home
}

func TestProfile(t *testing.T) {
	const hostile = `/Users/a/x")) (allow default) ;`
	p := profile{
		rules:     []rule{{hostile, writable}, {hostile + "/.git", pinned}, {hostile + "/.git/hooks", readOnly}, {"/Users/a/.ssh", hidden}},
		granted:   access{ports: []int{5432}, devices: []string{"/dev/cu.usb"}},
		tmp:       "/Users/a/tmp",
		hostPorts: []int{5432, 6379},
	}
	options := p.options()
	text := options[len(options)-1]
	if options[1] != "P0="+hostile || strings.Contains(text, "/Users") || strings.Contains(text, `"*:*"`) || strings.Count(text, "(") != strings.Count(text, ")") {
		t.Fatalf("options: %q", options)
	}
	for _, next := range []string{
		"(deny default)", `(allow file-read-data file-write* (subpath (param "P0")))`, `(deny file-write-unlink (literal (param "P1")))`,
		`(deny file-write* file-link (subpath (param "P2")))`, `(deny file-read-data file-write* file-link (subpath (param "P3")))`,
		`(allow network-bind network-outbound (subpath (param "P4")))`, `file-ioctl (subpath (param "P5"))`,
		`(deny network-outbound (remote ip "localhost:6379"))`, `(allow network-outbound (remote ip "localhost:5432"))`,
	} {
		var found bool
		if _, text, found = strings.Cut(text, next); !found {
			t.Fatalf("missing or out of order: %s", next)
		}
	}
	p.granted.network = true
	if options = p.options(); !strings.HasSuffix(options[len(options)-1], networkProfile) {
		t.Error("the network grant does not come last")
	}
}

func FuzzListeningPorts(f *testing.F) {
	const table = "Proto Recv-Q Send-Q  Local Address Foreign Address (state)\ntcp4 0 0 127.0.0.1.5432 *.* LISTEN\n" +
		"tcp46 0 0 *.80 *.* LISTEN\ntcp4 0 0 127.0.0.1.5000 127.0.0.1.80 ESTABLISHED\n"
	if got := listeningPorts(table); !slices.Equal(got, []int{5432, 80}) {
		f.Fatalf("got %v", got)
	}
	f.Add(table)
	f.Fuzz(func(t *testing.T, text string) {
		if ports := listeningPorts(text); len(ports) > strings.Count(text, "LISTEN") {
			t.Errorf("invented ports: %v", ports)
		}
	})
}

func TestExplain(t *testing.T) {
	s, home := newSandbox(t, map[string]string{"project/.vscode/settings.json": ""})
	c := Command{Dir: home + "/project"}
	for output, want := range map[string]string{
		"/usr/bin/touch: cannot touch '/opt/a b': Read-only file system":                   `["path:/opt/a b"]`,
		"bash: line 1: /opt/x: Read-only file system":                                      `["path:/opt/x"]`,
		"error: unable to unlink old '.vscode/settings.json': Read-only file system":       `/project/.vscode/settings.json"]`,
		"fatal: Unable to create '/opt/repo/.git/index.lock': Read-only file system":       `["path:/opt/repo/.git"]`,
		"curl: (6) Could not resolve host: example.com":                                    `["network"]`,
		"curl: (7) Failed to connect to localhost port 8080 after 0 ms":                    `["port:8080"]`,
		"Error: connect ECONNREFUSED ::1:6379":                                             `["port:6379"]`,
		`connection to server at "localhost" (::1), port 5432 failed: Connection refused`:  `["port:5432"]`,
		"Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is it alive?": "unsandboxed",
		"FAIL: TestSum: got 3, want 4":                                                     "",
		"cat: a.txt: No such file or directory":                                            "",
	} {
		if got := s.Explain(c, output, true); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
	if got := s.Explain(c, "log.txt:3: Could not resolve host", false); got != "" {
		t.Errorf("a quoted error was explained: %s", got)
	}
}

func TestAGitFileAloneOpensNothing(t *testing.T) {
	s, _ := newSandbox(t, map[string]string{
		"project/.git":                  "gitdir: ../other/.git/worktrees/w\n",
		"other/.git/worktrees/w/gitdir": "/elsewhere/.git\n",
	})
	if opened := s.places.Repositories(); opened != nil {
		t.Errorf("opened %v", opened)
	}
}

func TestCachesLinkCratesButNoCredentials(t *testing.T) {
	s, _ := newSandbox(t, map[string]string{".cargo/registry/cache/r/a.crate": "crate", ".cargo/credentials.toml": "token"})
	if err := os.MkdirAll(s.caches.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	own := lookup(s.caches.prepare(Command{Args: []string{"cargo test"}}, false), "CARGO_HOME")
	if text, _ := os.ReadFile(own + "/registry/cache/r/a.crate"); string(text) != "crate" || pathname.Exists(own+"/credentials.toml") || !pathname.Within(s.cacheDir, own) {
		t.Errorf("%s holds %q", own, text)
	}
}
