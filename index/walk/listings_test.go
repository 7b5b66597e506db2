package walk

import (
	"io/fs"
	"testing"
	"time"

	"sven/index/filestamp"
)

func TestListingsKeepOnlyASettledVersion(t *testing.T) {
	var listings Listings
	reads, unsettled := 0, time.Now().Add(time.Hour).UnixNano()
	for i, step := range []struct {
		path    string
		inode   uint64
		changed int64
		reads   int
	}{
		{"/a", 1, 1, 1},
		{"/a", 1, 1, 1},
		{"/a", 1, 2, 2},
		{"/a", 2, 2, 3},
		{"/b", 2, 2, 4},
		{"/b", 2, unsettled, 5},
		{"/b", 2, unsettled, 6},
	} {
		_, _ = listings.Of(step.path, filestamp.Stamp{Inode: step.inode, Changed: step.changed}, func() ([]fs.DirEntry, error) { reads++; return nil, nil })
		if reads != step.reads {
			t.Fatalf("step %d: %d reads, want %d", i, reads, step.reads)
		}
	}
}
