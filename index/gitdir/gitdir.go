// Package gitdir reads a repository's git folder without running git.
package gitdir

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"sven/index/pathname"
)

const maxSize = 256 << 20

// Of returns the git folder of the work tree whose top is folder, also for a
// linked one or a submodule, or "" if folder is no such top.
func Of(folder string) string {
	info, err := os.Stat(folder + "/.git")
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return folder + "/.git"
	}
	if target, ok := strings.CutPrefix(Text(folder, ".git"), "gitdir:"); ok {
		return pathname.From(folder, strings.TrimSpace(target))
	}
	return ""
}

// Common returns the folder with the config and the refs, which linked work trees share.
func Common(dir string) string { return pathname.From(dir, Text(dir, "commondir")) }

// Text returns a file's text without the space around it. A missing one is empty.
func Text(dir, name string) string {
	f, err := open(dir, name)
	if err != nil {
		return ""
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return ""
	}
	data := make([]byte, min(info.Size(), maxSize)) // a pipe or a device has no size
	n, _ := io.ReadFull(f, data)
	return string(bytes.TrimSpace(data[:n]))
}

// open is not stalled by a pipe in a file's place.
func open(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Head returns the ref that is checked out, if any, and its commit. That is empty before the first, and with reftable storage.
func Head(dir string) (ref, commit string) {
	head := Text(dir, "HEAD")
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return "", head
	}
	common := Common(dir)
	if commit = Text(common, ref); strings.HasPrefix(commit, "ref: ") {
		return ref, ""
	} else if commit != "" {
		return ref, commit
	}
	if before, _, found := strings.Cut(Text(common, "packed-refs")+"\n", " "+ref+"\n"); found {
		commit = before[strings.LastIndexByte(before, '\n')+1:]
	}
	return ref, commit
}
