package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"sven/tools"
	"sven/tools/neat"
)

const (
	// maxKept is how much of one command's output stays on disk.
	maxKept = 64 << 20
	// maxInMemory spares a short output the file.
	maxInMemory = 8 << 10
	// maxLine is how much of an unfinished line waits for its end. The last
	// maxSecret bytes go on waiting, since they may be the start of a secret.
	maxLine, maxSecret = 128 << 10, 32 << 10
	// roomForNotes is what a result needs beside the output.
	roomForNotes = 800
	defaultLimit = 20_000
)

// output holds what a command printed, as plain text with its secrets masked.
// Its memory does not grow with the text.
type output struct {
	path  string
	limit int
	mask  func(string) string

	mu       sync.Mutex
	live     io.Writer
	plain    plainText
	finished bool
	// head and tail are the ends of the unread bytes that the model has yet to get.
	head, tail []byte
	unread     int64
	shownLine  string // what the model has of the unfinished line

	size, lines int64
	short       []byte
	file        *os.File
	kept        int64
	lost        error // why the rest is not kept
}

func newOutput(path string, limit int, mask func(string) string, live io.Writer) *output {
	limit = cmp.Or(limit, defaultLimit)
	return &output{path: path, limit: max(limit/2, limit-roomForNotes), mask: mask, live: live}
}

// show directs further output to live as well. The earlier writer gets the
// unfinished line, and then nothing more.
func (o *output) show(live io.Writer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if live == nil {
		o.stream(o.mask(string(o.plain.text)))
	}
	o.live = live
}

func (o *output) stream(text string) {
	if o.live != nil && text != "" {
		_, _ = io.WriteString(o.live, strings.ToValidUTF8(text, "\uFFFD")) // a lost viewer does not stop a command
	}
}

func (o *output) add(raw []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished {
		return
	}
	o.plain.write(raw)
	if lines := o.plain.takeLines(); lines != "" {
		o.commit(o.mask(lines))
	}
	if len(o.plain.text) > maxLine {
		masked := o.mask(string(o.plain.text))
		cut := neat.RuneStart(masked, max(0, len(masked)-maxSecret))
		o.commit(masked[:cut])
		o.plain.text = append(o.plain.text[:0], masked[cut:]...)
	}
}

func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finished {
		o.commit(o.mask(string(o.plain.text)))
	}
	o.finished, o.plain = true, plainText{}
}

func (o *output) commit(text string) {
	o.stream(text)
	o.keep(text)
	o.size += int64(len(text))
	o.lines += int64(strings.Count(text, "\n"))
	text, o.shownLine = strings.TrimPrefix(text, o.shownLine), ""
	o.addUnread(text)
}

func (o *output) addUnread(text string) {
	o.unread += int64(len(text))
	o.head = append(o.head, text[:min(len(text), o.limit-len(o.head))]...)
	if len(o.tail) > 2*o.limit {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.limit:]...)
	}
	o.tail = append(o.tail, text[max(0, len(text)-o.limit):]...)
}

func (o *output) keep(text string) {
	if o.lost != nil {
		return
	}
	if o.file == nil {
		if len(o.short)+len(text) <= maxInMemory {
			o.short = append(o.short, text...)
			return
		}
		if o.file, o.lost = os.OpenFile(o.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); o.lost != nil {
			return
		}
		text, o.short = string(o.short)+text, nil
	}
	n, err := o.file.WriteString(text[:min(int64(len(text)), maxKept-o.kept)])
	o.kept, o.lost = o.kept+int64(n), err
	if err == nil && n < len(text) {
		o.lost = fmt.Errorf("the limit is %d MiB; send longer output to a file", maxKept>>20)
	}
}

// take returns what is new since the last call, clipped to the limit.
func (o *output) take() (text string, clipped bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	line := o.mask(string(o.plain.text))
	o.addUnread(strings.TrimPrefix(line, o.shownLine))
	text, clipped = strings.ToValidUTF8(string(o.head), "?"), o.unread > int64(o.limit)
	if clipped {
		text = tools.ClipEnds(string(o.head), string(o.tail), o.unread, o.limit)
	}
	o.head, o.tail, o.unread, o.shownLine = nil, nil, 0, line
	return text, clipped
}

// progress changes whenever the command prints.
func (o *output) progress() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.size + int64(len(o.plain.text))
}

// open returns the text that is kept, and a summary of it.
func (o *output) open() (text io.Reader, summary string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text = bytes.NewReader(o.short)
	if o.file != nil {
		text = io.NewSectionReader(o.file, 0, o.kept)
	}
	summary = fmt.Sprintf("%d whole lines, %d bytes", o.lines, o.size+int64(len(o.plain.text)))
	if o.lost != nil {
		return text, fmt.Sprintf("%s, of which the first %d are kept (%v)", summary, o.kept+int64(len(o.short)), o.lost)
	}
	return io.MultiReader(text, strings.NewReader(o.mask(string(o.plain.text)))), summary
}

func (o *output) remove() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	if o.file != nil {
		_, _ = o.file.Close(), os.Remove(o.path) // the scratch folder goes in the end anyway
	}
}
