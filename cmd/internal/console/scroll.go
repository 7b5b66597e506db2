package console

import (
	"cmp"
	"os"

	"golang.org/x/term"
)

// Scroll is a Plain that wraps and styles what it prints.
type Scroll struct{ *Plain }

// NewScroll needs a terminal to print on.
func NewScroll(in, out *os.File) Scroll { return Scroll{newPlain(in, out)} }

// Look has the width at this moment.
func (s Scroll) Look() Look {
	width, _ := sizeOf(s.out)
	return Look{width, wantsStyles()}
}

func sizeOf(terminal *os.File) (width, height int) {
	width, height, _ = term.GetSize(int(terminal.Fd())) // zero if unknown
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

func wantsStyles() bool { return os.Getenv("NO_COLOR") == "" }
