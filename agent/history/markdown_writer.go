package history

import (
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/tools"
	"sven/tools/neat"
)

// MarkdownWriter writes a conversation, and can stream its answers. It drops the blank lines
// before a message and the white space after it, and leaves out system messages and thoughts.
// A call waits for its result, so that the two stand together although calls run side by side.
type MarkdownWriter struct {
	sink
	calls []Record
	// heading waits for the message's first text, which makes it open.
	heading string
	open    bool
	// line is the start of a line that may yet turn out to be markup. Once it cannot, it is harmless.
	line     []byte
	harmless bool
	// marked is a line that needs a backslash if it stays the last, and gap is the white space after the last text.
	marked string
	gap    []byte
}

// NewMarkdownWriter writes the title, if there is one, with the first thing that follows it.
func NewMarkdownWriter(w io.Writer, title string) *MarkdownWriter {
	writer := &MarkdownWriter{sink: sink{to: w}}
	if title = neat.Line(title); title != "" {
		writer.add("# ", title, "\n\n")
	}
	return writer
}

// Speak writes the next piece of an answer, which lasts until EndSpeech, Write or Close.
func (w *MarkdownWriter) Speak(text string) error {
	w.heading = "## Sven\n"
	w.say(text)
	return w.send()
}

// EndSpeech ends the answer that is being spoken, if there is one.
func (w *MarkdownWriter) EndSpeech() error {
	w.endMessage()
	return w.send()
}

// Write writes a whole record.
func (w *MarkdownWriter) Write(record Record) error {
	w.endMessage()
	switch record.Kind {
	case User, Assistant:
		w.heading = headingOf(record)
		w.say(record.words())
		w.endMessage()
	case Call:
		w.calls = append(w.calls, record)
	case Result:
		if at := slices.IndexFunc(w.calls, func(call Record) bool { return call.CallID == record.CallID }); at >= 0 {
			w.addCall(w.calls[at])
			copy(w.calls[1:], w.calls[:at]) // it is mostly the first
			w.calls = w.calls[1:]
		}
		w.add("## Tool Result\n", tools.Fence("", record.Text), "\n\n")
	default:
	}
	return w.send()
}

// Close ends the answer, and writes the calls that got no result.
func (w *MarkdownWriter) Close() error {
	w.endMessage()
	w.addUnanswered()
	return w.send()
}

func headingOf(record Record) string {
	switch label := neat.Line(record.Label); {
	case record.Kind == Assistant:
		return "## Sven\n"
	case label == "":
		return "## User\n"
	case roleOf(headingMark+bare(label)) != "":
		return `## \` + label + "\n\n## User\n"
	default:
		return headingMark + label + "\n\n## User\n"
	}
}

func (w *MarkdownWriter) addCall(record Record) {
	object, _ := json.Marshal(toolObject{record.Call().ArgsJSON(), record.Tool, record.CallID}, jsontext.WithIndent("  "), lenient) // its parts are valid
	w.add("## Tool\n", tools.Fence("json", string(object)), "\n\n")
}

func (w *MarkdownWriter) addUnanswered() {
	for _, call := range w.calls {
		w.addCall(call)
	}
	w.calls = nil
}

func (w *MarkdownWriter) say(text string) {
	for part := range neat.Pieces(text, writeSize) {
		for piece := range strings.Lines(part) {
			ends := strings.HasSuffix(piece, "\n")
			if w.harmless {
				w.addText(piece)
			} else if w.line = append(w.line, piece...); ends || !mayBeMarkup(string(w.line)) {
				w.settleLine()
				w.harmless = true
			}
			w.harmless = w.harmless && !ends
		}
		if len(w.waiting) >= writeSize {
			_ = w.send() // the next one returns the error again
		}
	}
}

func mayBeMarkup(start string) bool {
	rest := bare(start)
	return blank(start) || isMarked(rest) || strings.HasPrefix(headingMark, trimEnd(rest)) || strings.HasPrefix(noteMark, rest)
}

func (w *MarkdownWriter) settleLine() {
	line := string(w.line)
	switch w.line = w.line[:0]; {
	case roleOf(bare(line)) != "":
		w.addText(`\` + line)
	case isMarked(bare(line)):
		w.release()
		w.marked = trimEnd(line)
		w.gap = append(w.gap, line[len(w.marked):]...)
	case w.open || !blank(line):
		w.addText(line)
	}
}

func (w *MarkdownWriter) addText(text string) {
	shown := trimEnd(text)
	if shown != "" {
		w.release()
		w.add(shown)
	}
	w.gap = append(w.gap, text[len(shown):]...)
}

// release writes what waited for more text to come.
func (w *MarkdownWriter) release() {
	if !w.open {
		w.addUnanswered()
		w.add(w.heading)
	}
	w.add(w.marked, string(w.gap))
	w.open, w.marked, w.gap = true, "", w.gap[:0]
}

func (w *MarkdownWriter) endMessage() {
	if w.settleLine(); w.marked != "" {
		w.add(`\`, w.marked)
	}
	if w.open {
		w.add("\n\n")
	}
	w.open, w.harmless, w.marked, w.gap = false, false, "", w.gap[:0]
}
