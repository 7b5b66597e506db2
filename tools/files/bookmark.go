package files

import (
	"context"
	"time"

	"sven/index/filestamp"
)

// bookmark is the file that is being read page by page, so that each page does not load it again.
type bookmark struct {
	*snapshot
	stamp filestamp.Stamp
}

// loadPage is loadExisting for a read. One that goes on may be served from the bookmark.
func (d *desk) loadPage(ctx context.Context, path string, goesOn bool) (*snapshot, error) {
	var now filestamp.Stamp
	if goesOn && d.Editor.Read == nil {
		now = filestamp.Of(path)
	}
	settled := now != filestamp.Stamp{} && now.Settled(time.Now())
	if mark := d.bookmark.Load(); settled && mark != nil && mark.path == path && mark.stamp == now {
		return mark.snapshot, d.Places.CheckRead(path)
	}
	d.bookmark.Store(nil)
	s, err := d.loadExisting(ctx, path, smallFile)
	if err == nil && settled && len(s.text) > headSize {
		d.bookmark.Store(&bookmark{s, now})
	}
	return s, err
}
