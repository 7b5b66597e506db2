package history

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"sven/tools/nesting"
)

// These bound what is parsed whole. The parser takes some thirty times the size of a text.
const (
	maxOutsideTurns = 1 << 20
	maxTurn         = 10 << 20
)

// yamlPiece is a part of a file that parses on its own, and has so many lines before it.
type yamlPiece struct {
	text   string
	before int
}

// splitTurns cuts the items of a top-level "turns" out of a file. Parsed whole,
// a long chat would take a hundred times its size in memory, and quadratic time.
func splitTurns(text string) (rest string, turns []yamlPiece) {
	var head strings.Builder
	inside, dash := false, ""
	at, start, number, kept := 0, 0, 0, 0
	for line := range strings.Lines(text) {
		shown := strings.TrimLeft(line, " ")
		item := strings.HasPrefix(shown, "- ") || trimEnd(shown) == "-"
		switch {
		case !inside:
		case len(turns) > maxRecords: // the reader refuses the last
			return head.String(), turns
		case item && (dash == "" || strings.HasPrefix(line, dash)):
			dash, start = line[:len(line)-len(shown)+1], at
			turns = append(turns, yamlPiece{before: number})
		case !blank(line) && shown[0] != '#' && (dash == "" || line == shown):
			inside = false
		}
		at, number = at+len(line), number+1
		if inside && dash != "" {
			turns[len(turns)-1].text = text[start:at]
			continue
		}
		head.WriteString(strings.Repeat("\n", number-1-kept) + line) // blank lines keep the numbers right
		kept = number
		inside = inside || turns == nil && trimEnd(line) == "turns:"
	}
	return head.String(), turns
}

func readYAML(text string) (chat Chat, err error) {
	rest, pieces := splitTurns(text)
	if len(rest)-strings.Count(rest, "\n") > maxOutsideTurns {
		return chat, fmt.Errorf("it has over %d MiB outside its turns; if it is a chat, list them under a line `turns:`, each after a dash", maxOutsideTurns>>20)
	}
	reader := &yamlReader{}
	fields := reader.fields(reader.parse(yamlPiece{text: rest}))
	turns, found := fields["turns"]
	if !found && !blank(text) && reader.err == nil {
		return chat, errors.New("it is no chat: it has no `turns`")
	}
	chat.Head = Head{
		ID: reader.text(fields["id"]), Title: reader.text(fields["title"]), Model: reader.text(fields["model"]), Mode: reader.text(fields["mode"]),
		Status: reader.text(fields["status"]), ParentID: reader.text(fields["parent_id"]),
		Created: reader.time(fields["created_at"]), Updated: reader.time(fields["updated_at"]),
	}
	if usage := fields["usage"]; usage != nil {
		chat.Usage = reader.appendJSON(nil, usage)
	}
	chat.Records = reader.appendTurns(nil, turns)
	for i := 0; i < len(pieces) && reader.err == nil; i++ {
		if err := checkNext(i, len(pieces[i].text), maxTurn); err != nil {
			return chat, atLine(pieces[i].before+1, err)
		}
		chat.Records = reader.appendTurns(chat.Records, reader.parse(pieces[i]))
	}
	return chat, reader.err
}

// yamlReader takes values out of the syntax tree as they are spelled, and keeps the first fault.
type yamlReader struct {
	before int
	err    error
}

func (r *yamlReader) fail(node ast.Node, format string, args ...any) {
	if r.err == nil {
		r.err = atLine(r.before+node.GetToken().Position.Line, fmt.Errorf(format, args...))
	}
}

func (r *yamlReader) parse(piece yamlPiece) ast.Node {
	r.before = piece.before
	tokens := lexer.Tokenize(piece.text)
	if line, err := nesting.CheckYAML(tokens); err != nil {
		r.err = atLine(r.before+line, err)
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		err = atLine(r.before+syntax.GetToken().Position.Line, errors.New(syntax.GetMessage()))
	}
	if r.err = err; err != nil || len(file.Docs) == 0 {
		return nil
	}
	return file.Docs[0].Body
}

func (r *yamlReader) fields(node ast.Node) map[string]ast.Node {
	fields := map[string]ast.Node{}
	if mapping, ok := node.(*ast.MappingNode); ok {
		for _, field := range mapping.Values {
			fields[strings.ToLower(r.text(field.Key))] = field.Value
		}
	} else if node != nil {
		r.fail(node, "expected keys with values here")
	}
	return fields
}

func (r *yamlReader) text(node ast.Node) string {
	switch node := node.(type) {
	case nil, *ast.NullNode:
	case *ast.LiteralNode:
		return node.Value.Value
	case *ast.AliasNode, *ast.AnchorNode, *ast.TagNode:
		r.fail(node, "a chat cannot use YAML's anchors, aliases or tags; put the text in quotes")
	case ast.ScalarNode:
		return node.GetToken().Value
	default:
		r.fail(node, "expected text here; put it in quotes")
	}
	return ""
}

func (r *yamlReader) number(node ast.Node) int {
	number, err := strconv.Atoi(r.text(node))
	if err != nil && r.text(node) != "" {
		r.fail(node, "expected a whole number here")
	}
	return number
}

func (r *yamlReader) time(node ast.Node) time.Time {
	text := strings.Replace(strings.ToUpper(r.text(node)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	if text != "" {
		r.fail(node, "expected a time such as 2026-01-31T12:00:00Z here")
	}
	return time.Time{}
}

func (r *yamlReader) appendJSON(out jsontext.Value, node ast.Node) jsontext.Value {
	switch node := node.(type) {
	case *ast.MappingNode:
		out = append(out, '{')
		for i, field := range node.Values {
			if i > 0 {
				out = append(out, ',')
			}
			out, _ = jsontext.AppendQuote(out, r.text(field.Key)) // it mends the invalid UTF-8 that it reports
			out = r.appendJSON(append(out, ':'), field.Value)
		}
		return append(out, '}')
	case *ast.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Values {
			if i > 0 {
				out = append(out, ',')
			}
			out = r.appendJSON(out, item)
		}
		return append(out, ']')
	case nil, *ast.NullNode:
		return append(out, "null"...)
	case *ast.BoolNode:
		return strconv.AppendBool(out, node.Value)
	}
	text := r.text(node)
	unquoted := strings.Trim(node.GetToken().Origin, space) == text
	if value := jsontext.Value(text); unquoted && value.Kind() == '0' && value.IsValid() {
		return append(out, value...)
	}
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

func (r *yamlReader) appendTurns(records []Record, node ast.Node) []Record {
	switch node := node.(type) {
	case nil, *ast.NullNode:
	case *ast.SequenceNode:
		for _, turn := range node.Values {
			records = append(records, r.turn(turn))
		}
	default:
		r.fail(node, "`turns` must be a list")
	}
	return records
}

func (r *yamlReader) turn(node ast.Node) Record {
	fields := r.fields(node)
	record := Record{Kind: Kind(strings.ToLower(r.text(fields["role"]))), Text: r.text(fields["content"]), CallID: r.text(fields["tool_call_id"])}
	switch record.Kind {
	case User, Assistant, Thinking, Result:
	case Call:
		record.Tool, record.Text = r.text(fields["name"]), "{}"
		switch arguments := fields["arguments"].(type) {
		case nil:
		case *ast.StringNode, *ast.LiteralNode:
			record.Text = r.text(arguments)
		default:
			record.Text = string(r.appendJSON(nil, arguments))
		}
	case Compacted:
		record.Compaction = Compaction{r.number(fields["tokens_before"]), r.number(fields["tokens_after"]), r.text(fields["strategy"]), r.number(fields["turn"])}
	default:
		r.fail(node, "the role %q is not user, assistant, thinking, tool_call, tool_result or context_compacted", record.Kind)
	}
	return record
}
