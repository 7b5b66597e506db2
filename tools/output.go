package tools

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Clip fits text into limit bytes of valid UTF-8 by leaving out its middle.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return Mend(text)
	}
	return ClipEnds(text, text, int64(len(text)), limit)
}

// Mend replaces what is not valid UTF-8.
func Mend(text string) string {
	if utf8.ValidString(text) { // which is many times faster
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// ClipEnds is Clip for a text of size bytes, over the limit, of which only the
// start and the end are at hand.
func ClipEnds(start, end string, size int64, limit int) string {
	const roomForMarker = 48
	half := max(0, (limit-roomForMarker)/2)
	start, end = start[:min(half, len(start))], end[max(0, len(end)-half):]
	// Cut between lines, unless that would cost most of the room.
	if at := strings.LastIndexByte(start, '\n'); at > half/2 {
		start = start[:at]
	}
	if at := strings.IndexByte(end, '\n'); at >= 0 && at < half/2 {
		end = end[at+1:]
	}
	halved := func(r rune) bool { return r == utf8.RuneError }
	start, end = strings.TrimRightFunc(start, halved), strings.TrimLeftFunc(end, halved)
	omitted := size - int64(len(start)+len(end))
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", start, omitted, end), "?")
}
