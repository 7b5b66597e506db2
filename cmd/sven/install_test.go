package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func installScript() string {
	path, _ := filepath.Abs("../../install.sh")
	return path
}

// packRelease makes an archive whose sven is a script, with one page in its manual, and returns its checksum.
func packRelease(t *testing.T, w *at.World, name, script, page string) string {
	w.Write(name+"/bin/sven", "#!/bin/sh\n"+script+"\n")
	w.Write(name+"/install.sh", "")
	w.Write(name+"/share/doc/sven/"+page, name)
	makeLink(t, "sven", w.Path(name+"/bin/sven-ui"))
	runs(t, w, 0, "tar", "-czf", name+".tar.gz", name)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(w.Read(name+".tar.gz"))))
}

const recordingSven = `echo "$*" >> ~/calls; case $1 in node | doctor) exit 1 ;; --version) echo sven version 1 ;; esac`

func TestInstallScriptVerifiesAndUpdates(t *testing.T) {
	w := nodeWorld(t, at.Setup{Files: files{"~/my tools/bin/other": "x"}})
	standIn(w, "dpkg-query", "test -e "+w.Path("../packaged"))
	install := func(code int, args ...string) string {
		t.Helper()
		return runs(t, w, code, installScript(), append(list{"--prefix=~/my tools/"}, args...)...)
	}
	first := packRelease(t, w, "one", recordingSven, "old/page.md")
	at.Contains(t, install(1, "one.tar.gz"), "cannot verify")
	w.Write("SHA256SUMS", strings.Repeat("0", 64)+"  one.tar.gz\n")
	at.Contains(t, install(1, "one.tar.gz"), "download it again")
	at.Contains(t, install(1, "."), "neither a release nor a checkout")
	w.WantFiles(files{"~/calls": at.Absent, "~/my tools/bin/sven": at.Absent})

	w.Write("SHA256SUMS", "\r\n"+strings.ToUpper(first)+" *one.tar.gz\r\n")
	at.Contains(t, install(0, "one.tar.gz"), "Installed sven version 1", "PATH", "choose a model with: sven model")
	at.Contains(t, w.Read("~/calls"), "skills sync")
	target, _ := os.Readlink(w.Path("~/my tools/bin/sven-ui"))
	equal(t, target, "sven")

	at.Contains(t, install(1, "--sha256", packRelease(t, w, "foreign", "exit 126", "page.md"), "foreign.tar.gz"), "does not run here")
	at.Contains(t, w.Read("~/my tools/bin/sven"), "version 1")
	if err := os.Link(w.Path("~/my tools/bin/sven"), w.Path("running")); err != nil {
		t.Fatal(err)
	}
	at.Contains(t, install(0, "--sha256", packRelease(t, w, "two", "echo 2", "page.md"), "two.tar.gz"), "sven gateway restart")
	at.Contains(t, w.Read("running"), "version 1") // it was replaced, and not written over
	wantGone(t, w, "~/my tools/share/doc/sven/old")

	w.Write("../packaged", "")
	at.Contains(t, install(1, "--remove"), "Debian package")
	if err := os.Remove(w.Path("../packaged")); err != nil {
		t.Fatal(err)
	}
	install(0, "--remove")
	wantGone(t, w, "~/my tools/share/doc/sven", "~/my tools/lib/sven")
	equal(t, len(treeOf(t, w.Path("~/my tools/bin"))), 2)
}

func TestInstallScriptOffersAModelAtATerminal(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	standIn(w, "dpkg-query", "exit 1")
	packRelease(t, w, "one", recordingSven, "page.md")
	terminal := chatOn(t, w, w.Command(installScript(), "one"))
	terminal.see("Choose a model now?")
	terminal.press("\r")
	w.Eventually("sven model", func() bool { return strings.HasSuffix(w.Read("~/calls"), "\nmodel\n") })
}

func TestManualPageHasTheCommands(t *testing.T) {
	w := nodeWorld(t, at.Setup{})
	page := nodeSays(t, w, 0, "completions", "__manual")
	at.Contains(t, page, `.SS \&sven skills curator pin NAME`, `\-\-purge`, `\-\-model PROVIDER/NAME`)
	at.Lacks(t, page, "__complete", `\-\-service`)
}
