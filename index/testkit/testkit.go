// Package testkit holds the helpers that the tests of every layer share. It imports nothing of sven's, so that it slows no test's link.
package testkit

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// T is the part of testing.TB that the helpers use.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// WriteFile writes a file, and makes the folders above it.
func WriteFile(t T, path, text string, mode fs.FileMode) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(text), mode)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Eventually waits for something that announces itself in no other way. Its minute only guards against hanging.
func Eventually(t T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
