//go:build e2e

package main

import (
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

// builder is a world whose Go and tools are this machine's, so that nothing is compiled twice.
func builder(t *testing.T) *at.World {
	w := at.NewWorld(t, at.Setup{})
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV").Output()
	if err != nil {
		t.Fatal(err)
	}
	w.Env = append(os.Environ(), "HOME="+w.Home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "SUDO_USER=", "MAKEFLAGS=", "GOFLAGS=")
	for i, value := range strings.Split(strings.TrimSpace(string(caches)), "\n") {
		w.Env = append(w.Env, list{"GOCACHE=", "GOMODCACHE=", "GOPATH=", "GOENV="}[i]+value)
	}
	return w
}

// builds is runs with no guard against hanging, since a build may take many minutes.
func builds(t *testing.T, w *at.World, program string, args ...string) string {
	t.Helper()
	output, err := w.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// stranger is an ordinary user with an empty home and only the system's programs.
type stranger struct {
	*at.World
	t    *testing.T
	user *syscall.Credential
}

func newStranger(t *testing.T) stranger {
	s := stranger{World: at.NewWorld(t, at.Setup{Files: files{"note.txt": "far from the checkout"}}), t: t}
	config := s.Read("~/.config/sven/config.yaml")
	s.Write("../model.yaml", config)
	s.Env = append(s.Env, "PATH=/usr/bin:/bin", "SVEN_BWRAP=")
	if err := os.RemoveAll(s.Path("~/.config")); err != nil {
		t.Fatal(err)
	}
	if os.Getuid() == 0 {
		const nobody = 65534
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		err := filepath.WalkDir(s.Path("../.."), func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) })
		if err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s stranger) run(program string, args ...string) string {
	s.t.Helper()
	cmd := s.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	out := s.Start(cmd)()
	if out.Code != 0 {
		s.t.Fatalf("%s %v: %+v", program, args, out)
	}
	return out.Stdout + out.Stderr
}

// takesATurn reads, runs a sandboxed command, and loads a bundled skill.
func (s stranger) takesATurn(sven, commit string) {
	s.t.Helper()
	at.Contains(s.t, s.run(sven, "--version"), "(commit "+commit+")")
	s.Model.Play(read("note.txt"), at.Use("shell", `{"command":"echo made > made.txt"}`), at.Use("load_skill", `{"name":"debug"}`), at.Say("all is well"))
	at.Contains(s.t, s.run(sven, "-c", "../model.yaml", "look around"), "far from the checkout", "all is well")
	at.Contains(s.t, lastResult(s.World), "Reproduce it")
	s.WantFiles(files{"made.txt": "made\n"})
	at.Contains(s.t, s.run(sven, "-c", "../model.yaml", "doctor"), "Faults: 0.")
}

// It runs alone, since a release build takes every core.
func TestInstallEveryWay(t *testing.T) {
	b := builder(t)
	if err := os.Chmod(b.Path("../.."), 0o755); err != nil {
		t.Fatal(err)
	}
	// The repository is made of the files as they are now, committed or not.
	for _, line := range (list{"init -q", "add -A", "-c user.name=t -c user.email=t@example.invalid commit -qm all"}) {
		builds(t, b, "git", append(list{"--git-dir=" + b.Path("sven.git"), "--work-tree=" + filepath.Dir(installScript())}, strings.Fields(line)...)...)
	}
	url := "file://" + b.Path("sven.git")
	builds(t, b, "git", "clone", "-q", url, "checkout")
	commit := builds(t, b, "git", "-C", "checkout", "rev-parse", "HEAD")[:12]
	cache, _ := os.UserCacheDir()
	tools := "TOOLS=" + filepath.Join(cache, "sven-dev")
	builds(t, b, "make", "-C", "checkout", tools, "release")
	released := func(pattern string) string {
		found, _ := filepath.Glob(b.Path("checkout/dist/" + pattern))
		if len(found) != 1 {
			t.Fatalf("dist/%s matches %v", pattern, found)
		}
		return found[0]
	}

	t.Run("git URL", func(t *testing.T) {
		at.Contains(t, builds(t, b, installScript(), "--prefix", "from git", url), "is not on your PATH")
		at.Contains(t, b.Read("~/.config/sven/skills/bundled/debug/SKILL.md"), "debug")
		newStranger(t).takesATurn(b.Path("from git/bin/sven"), commit)
	})

	t.Run("archive", func(t *testing.T) {
		s := newStranger(t)
		sven := s.Path(installedSven)
		at.Contains(t, s.run(b.Path("checkout/install.sh"), released("sven-*-*-*.tar.gz")), "choose a model with")
		s.takesATurn(sven, commit)
		at.Contains(t, s.Read("~/.local/share/doc/sven/THIRD-PARTY-NOTICES"), "github.com/urfave/cli/v3@", "The Go Authors")

		door := s.Command(sven, "acp")
		door.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
		input, _ := door.StdinPipe()
		ended := s.Start(door)
		s.run("tar", "-xzf", released("sven-*-*-*.tar.gz"), "-C", "..", "--strip-components=1")
		s.run("sh", "../install.sh") // over a running binary
		input.Close()
		equal(t, ended().Code, 0)

		s.run(sven, "uninstall", "--purge", "-y")
		for path := range treeOf(t, s.Home) {
			if info, _ := os.Lstat(path); !info.IsDir() || strings.Contains(strings.TrimPrefix(path, s.Home), "sven") {
				t.Errorf("%s was left", path)
			}
		}
	})

	t.Run("https", func(t *testing.T) {
		server := httptest.NewTLSServer(http.FileServer(http.Dir(b.Path("checkout/dist"))))
		defer server.Close()
		w := at.NewWorld(t, at.Setup{Files: files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}})
		w.Env = append(w.Env, "CURL_CA_BUNDLE="+w.Path("ca.pem"))
		at.Contains(t, runs(t, w, 1, installScript(), server.URL+"/absent.tar.gz"), "cannot fetch")
		at.Contains(t, runs(t, w, 0, installScript(), server.URL+"/"+filepath.Base(released("sven-*-*-*.tar.gz"))), commit)
	})

	t.Run("source archive", func(t *testing.T) {
		at.Contains(t, builds(t, b, "tar", "-xzOf", released("*-source.tar.gz"), "--wildcards", "*/app/version.go"), `commit = "`+commit)
	})

	t.Run("make install", func(t *testing.T) {
		args := list{"-C", "checkout", "PREFIX=/opt/s", "DESTDIR=" + b.Path("staged here")}
		builds(t, b, "make", append(args, "install")...)
		at.Contains(t, builds(t, b, b.Path("staged here/opt/s/bin/sven-ui"), "--version"), commit)
		builds(t, b, "make", append(args, "uninstall")...)
		equal(t, builds(t, b, "find", "staged here", "!", "-type", "d", "-o", "-name", "sven"), "")
	})

	t.Run("Debian package", func(t *testing.T) {
		s := newStranger(t)
		root := s.Path("../root")
		s.Env = append(s.Env, "DPKG_ROOT="+root, "PATH=/usr/bin:/bin:/usr/sbin:/sbin")
		dpkg := list{"--root", root, "--log", root + "/log", "--force-not-root", "--force-depends", "--path-include", "*"}
		s.run("mkdir", "-p", root+"/var/lib/dpkg")
		s.run("dpkg", append(dpkg, "--install", released("*.deb"))...)
		at.Contains(t, s.run("dpkg-deb", "--field", released("*.deb"), "Recommends"), "bubblewrap, git")
		for name := range strings.FieldsSeq("bash-completion/completions/sven zsh/vendor-completions/_sven fish/vendor_completions.d/sven.fish doc/sven/copyright") {
			at.Contains(t, s.Read("../root/usr/share/"+name), "sven")
		}
		at.Contains(t, s.run("zcat", root+"/usr/share/man/man1/sven-ui.1.gz"), "sven doctor")
		s.takesATurn(root+"/usr/bin/sven", commit)
		at.Contains(t, s.run(root+"/usr/bin/sven", "uninstall", "--dry-run"), "sudo apt remove sven")
		s.run("dpkg", append(dpkg, "--purge", "sven")...)
		wantGone(t, s.World, "../root/usr/bin/sven", "../root/usr/share/doc/sven")
	})
}
