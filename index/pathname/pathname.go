// Package pathname holds the small questions about paths that every layer asks.
package pathname

import (
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. Both are clean, and compared as written.
func Within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// Exists is true of a dangling link too.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir follows links.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// From gives what a path means to someone in dir. One that is absolute stays as it is written.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ExpandHome replaces a leading ~ that stands for the user's own home, if that is known.
func ExpandHome(home, path string) string {
	if home != "" && Within("~", path) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Short names a path from the first of the folders that holds it, or else in full.
func Short(path string, dirs ...string) string {
	for _, dir := range dirs {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
