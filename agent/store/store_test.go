package store

import (
	"strings"
	"testing"
)

func TestRunningOutOfMemoryUndoesTheTransactionAndFreesTheFile(t *testing.T) {
	const tooMuch = "SELECT length(randomblob(900000000))"
	s := New(t.TempDir())
	other := New(s.dir)
	defer s.Close()
	defer other.Close()
	for _, run := range []func() error{
		func() error { _, err := s.exec(tooMuch); return err },
		func() error { _, err := scan(s, one[int], tooMuch); return err },
	} {
		err := s.atomically(func() error {
			if _, err := s.exec("CREATE TABLE begun (x)"); err != nil {
				return err
			}
			return run()
		})
		if err == nil || !strings.Contains(err.Error(), "out of memory") {
			t.Fatalf("got %v", err)
		}
		for _, next := range []*Store{other, s} {
			if err := next.together(do("CREATE TABLE begun (x)"), do("DROP TABLE begun")); err != nil {
				t.Fatal(err)
			}
		}
	}
}
