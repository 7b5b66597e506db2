//go:build e2e

package shell

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"sven/index/testkit"
	"sven/tools"
	"sven/tools/permission"
)

func newSandboxRig(t testing.TB) *rig {
	r := rigIn(t, permission.Resolve(t.TempDir()), true)
	if err := r.Sandbox(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) outside(command string) string {
	r.Helper()
	result := r.call("shell", args{"command": command, "unsandboxed": true})
	if result.Exit.Code != 0 {
		r.Fatalf("%s:\n%s", command, result.Text)
	}
	return result.Text
}

func (r *rig) hostServer() (port string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "from the host") }))
	r.Cleanup(server.Close)
	return server.URL[strings.LastIndexByte(server.URL, ':')+1:]
}

func fetch(port string) string {
	return `python3 -c 'import urllib.request as u; print(u.urlopen("http://localhost:` + port + `/README").read())'`
}

func (r *rig) serve(port string, access ...string) (handle string) {
	handle = r.handle(r.call("shell", args{"command": "python3 -m http.server -b 127.0.0.1 " + port, "background": true, "access": access}).Text)
	r.awaitOutput(handle, "Serving")
	return handle
}

var guards = map[string]func(*rig){
	"writes": func(r *rig) {
		r.outside("git init -q && mkdir -p sub/.vscode && touch sven.yaml")
		r.ok("echo x > new && echo kept > /tmp/note")
		r.want(r.ok("cat /tmp/note"), "kept")
		r.want(r.fails("touch ~/file.txt"), `["path:`+r.home+`/file.txt"]`)
		r.want(r.fails("git config core.pager x"), `["path:`+r.dir+`/.git/config"]`)
		for _, command := range []string{
			"touch .git/hooks/pre-commit", "echo x >> sven.yaml", "touch sub/.vscode/tasks.json", "mv .git moved", "mv sub moved",
			"mv sven.yaml moved", "ln .git/config linked", "test -w /etc", "test -w /proc/sys/kernel/core_pattern", "test -w /proc/sysrq-trigger",
			"umount sven.yaml", "ls ~/.cache/sven/commands",
		} {
			r.fails(command)
		}
	},
	"privileges and processes": func(r *rig) {
		for _, access := range [][]string{nil, {"network"}, {"path:" + r.home + "/out"}} {
			r.want(r.ok("grep -E 'Cap(Eff|Prm|Amb)|NoNew' /proc/self/status; id -u", access...),
				"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1\n"+strconv.Itoa(os.Getuid()))
			r.fails("grep -qa 'shell[.]test' /proc/[0-9]*/comm", access...)
			r.want(r.ok("ls /proc/self/fd | xargs", access...)+".", "0 1 2 3.")
		}
		r.ok("(true &); (true &); kill -9 1")
		r.ok("timeout 30 sh -c 'while grep -qs zombie /proc/[0-9]*/status; do sleep 0.01; done'")
	},
	"credentials": func(r *rig) {
		r.write(r.home+"/.ssh/id", "plain")
		r.write(r.dir+"/.env", "plain")
		handle := r.serve("8123")
		for _, change := range []string{"true", "echo plain > new && mv new .env", "mv .env old && echo plain > .env", "echo plain > ~/.netrc"} {
			r.outside(change)
			r.fails("grep -rs plain .env ~/.ssh ~/.netrc")
			r.fails("grep -rs plain .env ~/.ssh ~/.netrc", "path:"+r.home, "path:"+r.home+"/.ssh/id")
			r.want(r.ok(fetch("8123")), "hello")
		}
		r.want(r.call("buf_status", args{"handle": handle}).Text, "running")
	},
	"sockets": func(r *rig) {
		r.ok("true")
		listener, err := net.Listen("unix", r.home+"/s")
		if err != nil {
			r.Fatal(err)
		}
		defer listener.Close()
		connect := `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("../s")'`
		r.fails(connect)
		r.fails(connect, "network")
		r.ok(connect, "path:"+r.home+"/s")
		r.fails("ls -d /run/user /run/lock")
	},
	"network": func(r *rig) {
		port := r.hostServer()
		r.want(r.ok("tail -n +3 /proc/net/dev | grep -vE 'tunl|sit|gre|erspan|vti|tnl' | wc -l")+".", "1.")
		r.want(r.ok(fetch(port), "network"), "from the host")
		r.want(r.fails(fetch(port)), `["port:`+port+`"]`)
		if settings := "cat /etc/resolv.conf /etc/hosts 2>&1; true"; r.ok(settings, "network") != r.outside(settings) {
			r.Error("the DNS settings differ")
		}
	},
	"a port of the host": func(r *rig) {
		port, other := r.hostServer(), r.hostServer()
		r.want(r.ok("sleep 900 & "+fetch(port), "port:"+port), "from the host")
		r.fails(fetch(port))
		r.fails(fetch(other), "port:"+port)
	},
	"a port of the sandbox": func(r *rig) {
		free := httptest.NewServer(nil)
		free.Close()
		handle := r.serve(free.URL[strings.LastIndexByte(free.URL, ':')+1:], "port"+free.URL[strings.LastIndexByte(free.URL, ':'):])
		response, err := http.Get(free.URL + "/README")
		if err != nil {
			r.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		r.want(string(body), "hello")
		r.call("process", args{"action": "kill", "handle": handle})
		testkit.Eventually(r, "the port is free", func() bool {
			listener, err := net.Listen("tcp", free.Listener.Addr().String())
			return err == nil && listener.Close() == nil
		})
	},
	"paths": func(r *rig) {
		r.outside("git init -q")
		r.ok("mkdir -p ~/a/b && echo x > ~/a/b/c && echo y > ~/n.txt; sleep 900 &", "path:~/a/b", "path:~/n.txt")
		r.want(r.outside("cat ~/a/b/c ~/n.txt"), "x\ny")
		r.fails("touch ~/a/b/d")
		r.fails("touch ~/a/sibling", "path:~/a/b")
		r.ok("git config core.pager cat", "path:.git/config")
		r.fails("touch .git/hooks/x", "path:.git/config", "path:.")
		r.fails("git config core.pager less")
		r.ok("true", "path:~/unused/deep", "path:~/.gitconfig/impossible")
		testkit.Eventually(r, "the unused path is removed", func() bool {
			_, err := os.Stat(r.home + "/unused")
			return err != nil
		})
	},
	"devices": func(r *rig) {
		host := r.handle(r.call("shell", args{"command": "echo $(tty).; sleep 900", "background": true, "pty": true, "unsandboxed": true}).Text)
		terminal, _, _ := strings.Cut(strings.TrimPrefix(r.awaitOutput(host, ".\n"), "1:"), ".")
		device := r.outside("d=$(mktemp -d -p /dev/shm) && ln -s " + terminal + " $d/serial && echo $d/serial")
		defer os.RemoveAll(strings.TrimSuffix(device, "/serial"))
		r.want(r.fails("echo knock > "+device), `["device:`+device+`"]`)
		r.ok("echo knock > "+device, "device:"+device)
		r.awaitOutput(host, "knock")
		r.fails("test -c " + device)
	},
	"a linked worktree": func(r *rig) {
		r.outside("git init -q && git add . && git commit -qm first && git worktree add -q " + r.base + "/linked")
		r.open(r.base + "/linked")
		r.ok("echo x > new && git add new && git commit -qm second && git switch -qc topic")
		for _, path := range []string{".git", r.dir + "/README", r.dir + "/.git/config", r.dir + "/.git/hooks", r.dir + "/.git/worktrees/linked/commondir"} {
			r.fails("test -w " + path)
		}
	},
	"git asks nothing": func(r *rig) {
		r.outside("git init -q")
		r.want(r.fails("git add . && git commit"), "empty commit message")
	},
}

func TestSandbox(t *testing.T) {
	for _, table := range []map[string]func(*rig){behaviours, guards} {
		for name, check := range table {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				check(newSandboxRig(t))
			})
		}
	}
}

// An ordinary user's run of TestSandbox is this test already.
func TestSandboxAsAnOrdinaryUser(t *testing.T) {
	binary, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	cmd := exec.Command("/proc/self/fd/3", "-test.run=^TestSandbox$")
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"PATH=/usr/bin:/bin"}, []*os.File{binary}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestSandboxDiesWithItsOwner(t *testing.T) {
	if base := os.Getenv("DOOMED_OWNER"); base != "" {
		r := rigIn(t, base, true)
		r.callWith(context.Background(), tools.Permit{Output: writerFunc(func([]byte) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })},
			"shell", args{"command": "exec 3>alive; setsid sleep 900 & echo begun; sleep 900"})
	}
	r := newSandboxRig(t)
	gone := r.witness()
	owner := exec.Command("/proc/self/exe", "-test.run=^TestSandboxDiesWithItsOwner$")
	owner.Env = append(os.Environ(), "DOOMED_OWNER="+r.base)
	r.want(fmt.Sprint(owner.Run()), "killed")
	r.awaitClosed(gone)
}

// Each project depends on a package that only the user's cache holds.
func TestProjectsBuildTestAndCommitOffline(t *testing.T) {
	for name, project := range map[string]struct{ prepare, work, missing string }{
		"go": {`
			mkdir -p ~/src/example.com/dep@v1.0.0 ~/proxy/example.com/dep/@v && cd ~/src
			echo 'module example.com/dep' | tee example.com/dep@v1.0.0/go.mod > ~/proxy/example.com/dep/@v/v1.0.0.mod
			echo 'package dep; const N = 42' > example.com/dep@v1.0.0/dep.go
			python3 -c 'import zipfile, glob; z = zipfile.ZipFile("../proxy/example.com/dep/@v/v1.0.0.zip", "w"); [z.write(f) for f in glob.glob("*/*/*")]; z.close()'
			cd ~/project; printf 'module app\ngo 1.21\nrequire example.com/dep v1.0.0\n' > go.mod
			echo 'package app; import ("testing"; "example.com/dep"); func TestN(t *testing.T) { if dep.N != 42 { t.Fail() } }' > app_test.go
			GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=file://$HOME/proxy go mod tidy; rm -r ~/proxy`,
			"go build ./... && go test -vet=off ./... && go clean -modcache", "go get example.com/other@v1.0.0"},
		"node": {`
			mkdir ~/dep && cd ~/dep; echo '{"name":"dep","version":"1.0.0"}' > package.json; echo 'exports.n = 42' > index.js
			npm pack --offline; npm cache add --offline ./dep-1.0.0.tgz
			sum=$(node -p 'crypto.createHash("sha512").update(fs.readFileSync("dep-1.0.0.tgz")).digest("base64")')
			cd ~/project; rm -r ~/dep; echo node_modules > .gitignore
			echo '{"dependencies":{"dep":"1.0.0"},"scripts":{"test":"node --test"}}' > package.json
			echo '{"lockfileVersion":3,"packages":{"":{"dependencies":{"dep":"1.0.0"}},"node_modules/dep":{"version":"1.0.0",
				"resolved":"http://127.0.0.1:1/dep.tgz","integrity":"sha512-'$sum'"}}}' > package-lock.json
			echo 'require("assert").equal(require("dep").n, 42)' > a.test.js`,
			"npm ci && npm test", "npm install other"},
		"python": {`
			site=$(python3 -m site --user-site); mkdir -p $site; echo 'N = 42' > $site/dep.py
			printf 'import unittest, dep\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(dep.N, 42)\n' > test_a.py`,
			"python3 -m compileall -q . && python3 -m unittest && python3 -m venv --without-pip .venv && .venv/bin/python -c 'import multiprocessing as m; m.Lock()'", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSandboxRig(t)
			r.outside("set -e; git init -q\n" + project.prepare)
			r.ok(project.work + " && git add . && git commit -qm work")
			r.want(r.outside("git log --format=%s"), "work")
			if project.missing != "" {
				r.want(r.fails(project.missing), `["network"]`)
			}
		})
	}
}

func BenchmarkCommand(b *testing.B) {
	for _, sandboxed := range []bool{false, true} {
		b.Run(fmt.Sprintf("sandboxed=%v", sandboxed), func(b *testing.B) {
			r := newSandboxRig(b)
			r.outside("git init -q")
			r.sandboxed = sandboxed
			r.ok("true")
			for b.Loop() {
				r.ok("expr 1 + 2")
			}
			resident := r.outside(fmt.Sprintf(`for p in $(cat /proc/%d/task/*/children); do
				[ $p = $$ ] || for q in $p $(cat /proc/$p/task/*/children); do grep VmRSS /proc/$q/status; done; done | awk '{n += $2} END {print n+0}'`, os.Getpid()))
			kilobytes, _ := strconv.ParseFloat(resident, 64)
			b.ReportMetric(kilobytes/1024, "waiting-MB")
		})
	}
}
