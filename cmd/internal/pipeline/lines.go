package pipeline

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sven/index/charset"
)

const maxLine = 1 << 20

// line is one that is not blank, trimmed. Its number counts the blank ones too, as an editor does.
type line struct {
	number int
	text   string
	// err takes the place of the text, and of all that follows.
	err error
}

// readLines sends each line as soon as it is whole, and closes the channel after the last.
func readLines(ctx context.Context, input io.Reader) <-chan line {
	lines := make(chan line)
	send := func(l line) bool {
		select {
		case lines <- l:
			return l.err == nil
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(decoded(input))
		scanner.Buffer(nil, maxLine+len("\r\n"))
		number := 0
		for scanner.Scan() {
			for text := range strings.SplitSeq(strings.TrimRight(scanner.Text(), "\r"), "\r") {
				number++
				// Files that were joined with cat each bring a BOM.
				l := line{number: number, text: strings.TrimSpace(strings.TrimPrefix(charset.Line(text), "\uFEFF"))}
				if strings.Contains(text, "\x00") {
					l.err = fmt.Errorf("line %d of standard input is binary; give text, one item on each line, as find does without -print0", number)
				}
				if l.text != "" && !send(l) {
					return
				}
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			send(line{number: number + 1, err: fmt.Errorf("line %d of standard input is over the limit of %d MiB; save it to a file, and give the file's name", number+1, maxLine>>20)})
		} else if err != nil {
			send(line{number: number + 1, err: fmt.Errorf("cannot read standard input: %w", err)})
		}
	}()
	return lines
}

func decoded(input io.Reader) io.Reader {
	buffered := bufio.NewReader(input)
	decoder := transform.Transformer(transform.Nop)
	// BOMOverride waits for three bytes, which is more than a short first line has.
	if first, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return strings.NewReader("") // a terminal would wait for a second Ctrl-D
	} else if err == nil && first[0] >= utf8.RuneSelf {
		decoder = unicode.BOMOverride(decoder)
	}
	return transform.NewReader(buffered, decoder)
}

// fill puts a line in for each {} of the template, or else after it.
func fill(template, text string) string {
	if !strings.Contains(template, "{}") {
		return template + "\n\n" + text
	}
	return strings.ReplaceAll(template, "{}", text)
}
