package history

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Text must never pass for the conversation's own markup. So a line of a message gets one more
// backslash in front if, but for backslashes, it is a role's heading, or is the message's last
// and looks like a step's label or a model's note. A result needs none: its fence outlasts it.
const (
	headingMark = "## "
	noteMark    = "<!-- provider:"
)

func roleOf(line string) Kind {
	switch trimEnd(line) {
	case "## User":
		return User
	case "## Sven":
		return Assistant
	case "## Tool":
		return Call
	case "## Tool Result":
		return Result
	default:
		return ""
	}
}

func bare(line string) string { return strings.TrimLeft(line, `\`) }

func isMarked(line string) bool {
	line = trimEnd(line)
	return strings.HasPrefix(line, headingMark) || strings.HasPrefix(line, noteMark)
}

type toolObject struct {
	Args jsontext.Value `json:"args"`
	Name string         `json:"name"`
	ID   string         `json:"tool_call_id"`
}

// section is what stands between a role's heading, which is on the line number, and the next.
type section struct {
	role   Kind
	number int
	body   string
}

// sections starts with the text before any heading, which has no role.
func sections(text string) []section {
	found := []section{{}}
	fence, open, fresh := "", false, false
	start, at, number := 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		switch role, shown := roleOf(line), trimEnd(line); {
		case len(found) > maxRecords+1: // the reader refuses the last
			return found
		case role != "" && !open:
			found[len(found)-1].body = text[start:at]
			found = append(found, section{role: role, number: number})
			start, fence, fresh = at+len(line), "", role == Result
		case shown == "":
		case fresh:
			fence, fresh = fenceOf(shown), false
			open = fence != ""
		case shown == fence:
			open = false
		case fence == "```" && !standsBetween(shown):
			open = true // the Rust sven wrote three backticks whatever the result held
		}
		at += len(line)
	}
	found[len(found)-1].body = text[start:]
	return found
}

// standsBetween knows what may follow a result: markup, the separator of tee and map, and standard error.
func standsBetween(line string) bool {
	return isMarked(line) || line == "---" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "[sven:")
}

func fenceOf(line string) string {
	if fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]; len(fence) >= 3 {
		return fence
	}
	return ""
}

func readMarkdown(text string) (chat Chat, err error) {
	var label string
	var unanswered []string
	all := sections(text)
	for i, section := range all {
		if err := checkNext(i-1, len(section.body), maxRecord); err != nil {
			return Chat{}, atLine(max(1, section.number), err)
		}
		record, body := Record{Kind: section.role, Label: label}, trimBlankLines(section.body)
		if label = ""; i+1 < len(all) {
			body, label = cutLeadIn(body, all[i+1].role)
		}
		switch section.role {
		case Call:
			if record, err = readCall(section, body); err != nil {
				return Chat{}, err
			}
			unanswered = append(unanswered, record.CallID)
		case Result:
			if record.Text = unfence(body); len(unanswered) > 0 {
				record.CallID, unanswered = unanswered[0], unanswered[1:]
			}
		case "":
			if first, rest, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "# ") {
				chat.Title, body = strings.Trim(first[2:], space), trimBlankLines(rest)
			}
			record.Kind = User // whatever else opens the file is not lost
			fallthrough
		default:
			if record.Text, unanswered = unescape(body), nil; record.Text == "" {
				continue
			}
		}
		chat.Records = append(chat.Records, record)
	}
	return chat, nil
}

// trimBlankLines keeps the indentation of the first line that has text.
func trimBlankLines(text string) string {
	indent := len(text) - len(strings.TrimLeft(text, space))
	return trimEnd(text[strings.LastIndexByte(text[:indent], '\n')+1:])
}

// cutLeadIn takes a last line off a body if it belongs to the section that follows.
func cutLeadIn(body string, next Kind) (rest, label string) {
	start := strings.LastIndexByte(body, '\n') + 1
	switch last := body[start:]; {
	case next == User && strings.HasPrefix(last, headingMark):
		if label = strings.Trim(last[len(headingMark):], space); roleOf(headingMark+bare(label)) != "" {
			label = strings.TrimPrefix(label, `\`)
		}
	case next != Assistant || !strings.HasPrefix(last, noteMark):
		return body, ""
	}
	return trimEnd(body[:start]), label
}

func unescape(body string) string {
	if !strings.Contains(body, `\#`) && !strings.Contains(body, `\<`) {
		return body
	}
	var text strings.Builder
	for line := range strings.Lines(body) {
		if last := !strings.HasSuffix(line, "\n"); roleOf(bare(line)) != "" || last && isMarked(bare(line)) {
			line = strings.TrimPrefix(line, `\`)
		}
		text.WriteString(line)
	}
	return text.String()
}

func unfence(body string) string {
	fence := fenceOf(body)
	if fence == "" {
		return body
	}
	start := strings.IndexByte(body, '\n')
	if start < 0 {
		return ""
	}
	if end := strings.LastIndex(body, "\n"+fence); end >= 0 {
		body = body[:end]
	}
	text := strings.TrimPrefix(body[start:], "\n")
	if strings.HasSuffix(text, "\n") {
		text += "\n" // the fence took one
	}
	return text
}

func readCall(section section, body string) (Record, error) {
	var object toolObject
	blankLines, _, _ := strings.Cut(section.body, body)
	first := section.number + 1 + strings.Count(blankLines, "\n")
	if fenceOf(body) != "" {
		first++
	}
	text := unfence(body)
	if strings.HasPrefix(strings.TrimLeft(text, space), "{") {
		if err := decodeJSON(text, first, &object); err != nil {
			return Record{}, err
		}
	}
	if object.Name == "" && object.ID == "" {
		return Record{}, atLine(section.number, errors.New("`## Tool` must be followed by a JSON object with a name, args and a tool_call_id"))
	}
	return Record{Kind: Call, CallID: object.ID, Tool: object.Name, Text: argsText(object.Args)}, nil
}
