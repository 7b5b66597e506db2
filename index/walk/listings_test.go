package walk

import (
	"io/fs"
	"testing"
	"time"
)

func TestListingsKeepOnlyASettledVersion(t *testing.T) {
	var listings Listings
	reads, unsettled := 0, time.Now().Add(time.Hour).UnixNano()
	for i, step := range []struct {
		version
		reads int
	}{
		{version{"/a", 1, 1}, 1},
		{version{"/a", 1, 1}, 1},
		{version{"/a", 1, 2}, 2},
		{version{"/a", 2, 2}, 3},
		{version{"/b", 2, 2}, 4},
		{version{"/b", 2, unsettled}, 5},
		{version{"/b", 2, unsettled}, 6},
	} {
		_, _ = listings.Of(step.path, step.inode, step.changed, func() ([]fs.DirEntry, error) { reads++; return nil, nil })
		if reads != step.reads {
			t.Fatalf("step %d: %d reads, want %d", i, reads, step.reads)
		}
	}
}
