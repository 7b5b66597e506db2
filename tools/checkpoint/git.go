package checkpoint

import (
	"crypto/sha256"
	"path/filepath"
	"strings"

	"sven/index/gitdir"
	"sven/tools/permission"
)

// findRepository returns the top of the work tree that holds dir, and its git
// folder. Both are empty outside a repository.
func findRepository(dir string) (top, gitDir string) {
	for top = dir; top != "/"; top = filepath.Dir(top) {
		if gitDir = gitdir.Of(top); gitDir != "" {
			return top, gitDir
		}
	}
	return "", ""
}

// gitHead digests the branch and the commit that are checked out in dir.
func gitHead(dir string) entry {
	_, gitDir := findRepository(dir)
	if gitDir == "" {
		return entry{path: dir}
	}
	ref, head := gitdir.Head(gitDir)
	if ref != "" {
		head = "ref: " + ref + head
	}
	return entry{path: dir, sum: sha256.Sum256([]byte(head))}
}

// trackedFolders holds, for each repository, the folders with disposable names
// in which git tracks something; nil if its index cannot be read.
type trackedFolders map[string]map[string]bool

// holds errs toward tracked, so that a folder in doubt is covered.
func (t trackedFolders) holds(dir string) (tracked, inRepository bool) {
	top, gitDir := findRepository(dir)
	if top == "" || top == dir {
		return top == dir, top == dir
	}
	folders, read := t[top]
	if !read {
		folders = readTracked(gitDir)
		t[top] = folders
	}
	return folders == nil || folders[dir[len(top)+1:]], true
}

func readTracked(gitDir string) map[string]bool {
	folders, last := map[string]bool{}, ""
	note := func(name []byte) {
		path := string(name)
		start := strings.LastIndexByte(path[:sharedPrefix(last, path)], '/') + 1
		for part := range strings.SplitSeq(path[start:], "/") {
			if start += len(part) + 1; permission.Disposable(part) {
				folders[path[:start-1]] = true
			}
		}
		last = path
	}
	if !gitdir.Tracked(gitDir, note) {
		return nil
	}
	return folders
}
