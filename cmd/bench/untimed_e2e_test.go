//go:build e2e

package main

import (
	"os"
	"slices"
	"testing"
)

func TestEverythingIsTimed(t *testing.T) {
	if missing, err := untimed(os.DirFS("../..")); err != nil || len(missing) > 0 {
		t.Errorf("add a row to a table of cmd/bench for each of %q; %v", missing, err)
	}
}

func TestAnUntimedActionIsNoticed(t *testing.T) {
	const reference = "\n### todo\n*Only in a conversation.*\n| `action` | `set`, `sort` | |\n"
	if got := untimedTools(reference); !slices.Equal(got, []string{"todo sort, " + overACP}) {
		t.Error(got)
	}
}
