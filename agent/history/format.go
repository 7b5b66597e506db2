package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/index/charset"
)

// Format is a way to write a chat down.
type Format string

// Plain is text that is no chat. Summary is only read. OpenAI, Anthropic and Raw, for fine-tuning, are only written.
const (
	Plain     Format = ""
	JSONL     Format = "jsonl"
	Markdown  Format = "markdown"
	Summary   Format = "summary"
	YAML      Format = "yaml"
	OpenAI    Format = "openai"
	Anthropic Format = "anthropic"
	Raw       Format = "raw"
)

// MaxFile is the size of the largest chat that is read.
const MaxFile = 256 << 20

// A chat is held in memory, where each record costs about a kilobyte, and one that is being decoded several times its size.
const (
	maxRecords = 200_000
	maxRecord  = 32 << 20
)

// checkNext says why a chat that has so many records cannot take one more of that size.
func checkNext(count, size, most int) error {
	switch {
	case count >= maxRecords:
		return errors.New("the chat is over the limit of 200,000 messages, calls and results; split it into several files")
	case size > most:
		return fmt.Errorf("this message is over the limit of %d MiB; shorten it", most>>20)
	}
	return nil
}

// A tool's output need not be UTF-8.
var lenient = jsontext.AllowInvalidUTF8(true)

// Detect tells JSONL, a Markdown conversation and a JSON summary from plain text. Read may still refuse what it finds.
func Detect(text string) Format { return detect(clean(text)) }

func detect(text string) Format {
	objects := 0
	for line := range strings.Lines(text) {
		if line = strings.TrimLeft(line, space); line == "" {
			continue
		}
		if line[0] != '{' || strings.HasPrefix(line, "{{") { // which is a workflow's variable
			objects = 0
			break
		}
		if objects++; objects == 10 {
			break
		}
	}
	switch {
	case objects > 1:
		return JSONL
	case isSummary(text):
		return Summary
	case objects == 1:
		return JSONL
	}
	for line := range strings.Lines(text) {
		if roleOf(line) != "" {
			return Markdown
		}
	}
	return Plain
}

// clean drops a BOM, and gives the whole text LF if its first line ends otherwise.
// What sven writes starts with LF, so a CR inside a message stays.
func clean(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	first, _, found := strings.Cut(text, "\n")
	switch {
	case !found:
		return strings.ReplaceAll(text, "\r", "\n")
	case strings.HasSuffix(first, "\r"):
		return strings.ReplaceAll(text, "\r\n", "\n")
	default:
		return text
	}
}

// Read parses a chat. An error names the line.
func Read(text string, format Format) (Chat, error) { return parse(clean(text), format) }

func parse(text string, format Format) (Chat, error) {
	switch format {
	case JSONL:
		return readJSONL(text)
	case Markdown:
		return readMarkdown(text)
	case Summary:
		return readSummary(text)
	case YAML:
		return readYAML(text)
	default:
		return Chat{}, errors.New("it is no chat: sven reads JSONL, YAML, its JSON summary, and Markdown with `## User` and `## Sven` headings")
	}
}

// ReadFile parses a file in the format, or for Plain in the one that its name or content shows.
// An error names the file, and wraps fs.ErrNotExist if there is none.
func ReadFile(path string, format Format) (Chat, error) {
	file, err := os.Open(path)
	if err != nil {
		return Chat{}, err
	}
	defer file.Close()
	text, _, err := charset.ReadAll(file, MaxFile)
	if errors.Is(err, charset.ErrTooLong) {
		return Chat{}, fmt.Errorf("%s is over the limit of %d MiB for a chat; split it into several files", path, MaxFile>>20)
	} else if err != nil {
		return Chat{}, err
	}
	text = clean(text) // once, since it may copy
	if format == Plain {
		if format = FormatOf(path); format == Plain || format == Markdown {
			format = detect(text)
		}
	}
	chat, err := parse(text, format)
	if err != nil {
		return Chat{}, fmt.Errorf("%s: %w", path, err)
	}
	return chat, nil
}

// FormatOf goes by a file's extension.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl":
		return JSONL
	case ".yaml", ".yml":
		return YAML
	case ".md", ".markdown":
		return Markdown
	default:
		return Plain
	}
}

// Writer writes a chat a record at a time. After an error it writes nothing more, and returns that error again.
type Writer interface {
	Write(Record) error
	// Close writes what was held back. It leaves the destination open.
	Close() error
}

// NewWriter panics for Plain and Summary. A fine-tuning example is one line, so OpenAI and Anthropic write only at Close.
func NewWriter(w io.Writer, format Format, head Head) Writer {
	switch format {
	case JSONL, Raw:
		return &jsonlWriter{sink{to: w}}
	case Markdown:
		return NewMarkdownWriter(w, head.Title)
	case YAML:
		return &yamlWriter{sink: sink{to: w}, head: head}
	case OpenAI:
		return &exampleWriter{sink: sink{to: w}, shape: openAIExample}
	case Anthropic:
		return &exampleWriter{sink: sink{to: w}, shape: anthropicExample}
	default:
		panic("history: no writer for the format " + format)
	}
}

// writeSize is how much of a long text is gathered for one write.
const writeSize = 64 << 10

// Write writes a whole chat.
func Write(w io.Writer, format Format, chat Chat) error {
	buffer := bufio.NewWriterSize(w, writeSize)
	writer := NewWriter(buffer, format, chat.Head)
	for _, record := range chat.Records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return buffer.Flush()
}

// sink gathers a record's bytes for one write, and keeps the first error.
type sink struct {
	to      io.Writer
	waiting []byte
	err     error
}

func (s *sink) add(texts ...string) {
	for _, text := range texts {
		s.waiting = append(s.waiting, text...)
	}
}

func (s *sink) addJSONLine(value any) {
	line, err := json.Marshal(value, lenient)
	if s.err == nil {
		s.waiting, s.err = append(append(s.waiting, line...), '\n'), err
	}
}

func (s *sink) send() error {
	if s.err == nil && len(s.waiting) > 0 {
		_, s.err = s.to.Write(s.waiting)
	}
	s.waiting = s.waiting[:0]
	return s.err
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

// plainly words a JSON error for someone who has never seen sven's types, and says how far into the text it is.
func plainly(err error) (offset int, plain error) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), fmt.Errorf("the JSON is broken: %w", syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return int(semantic.ByteOffset), errors.New("expected a JSON object")
		}
		return int(semantic.ByteOffset), fmt.Errorf("the value at %q is of the wrong type", semantic.JSONPointer)
	}
	return 0, err
}

// decodeJSON names the line of a fault in a text that starts on the line first.
func decodeJSON(text string, first int, into any) error {
	err := json.UnmarshalRead(strings.NewReader(text), into, lenient)
	if err == nil {
		return nil
	}
	offset, err := plainly(err)
	return atLine(first+strings.Count(trimEnd(text[:min(offset+1, len(text))]), "\n"), err)
}
