package editors

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// statement is a table's header, or a key and its value, in a text of TOML.
type statement struct {
	span
	path   []string // from the top
	header bool
	inline bool // inside { }, so it has no line of its own
	value  item
	items  []item // of a list
}

// item is a string, or a table with a name.
type item struct {
	span
	name string
}

func (s statement) is(path ...string) bool { return slices.Equal(s.path, path) }

func (s statement) under(path ...string) bool {
	return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func keyOf(node *unstable.Node) (path []string, at span) {
	for keys := node.Key(); keys.Next(); {
		path, at = append(path, string(keys.Node().Data)), spanOf(keys.Node())
	}
	return path, at
}

// maxTOML is small, since the time to look for repeated keys grows with the square of the number of keys.
const maxTOML = 512 << 10

func parseTOML(text string) ([]statement, error) {
	if len(text) > maxTOML {
		return nil, fmt.Errorf("it is over %d KiB; add sven by hand", maxTOML>>10)
	}
	if err := toml.Unmarshal([]byte(text), new(any)); err != nil { // only this finds a key that is defined twice
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			cause = fmt.Sprintf("line %d: %s", line, cause)
		}
		return nil, fault(cause)
	}
	return statementsOf(text)
}

// statementsOf is the quick half of parseTOML, for a text that has passed the other.
func statementsOf(text string) (all []statement, err error) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			all = append(all, assignments(text, node, table, false)...)
		} else {
			var at span
			table, at = keyOf(node)
			all = append(all, statement{span: at, path: table, header: true})
		}
	}
	return all, parser.Error()
}

func assignments(text string, node *unstable.Node, table []string, inline bool) []statement {
	key, _ := keyOf(node)
	s := statement{span: spanOf(node), path: slices.Concat(table, key), inline: inline, value: item{spanOf(node.Value()), string(node.Value().Data)}}
	var inner []statement
	for children := node.Value().Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			inner = append(inner, assignments(text, child, s.path, true)...)
		} else {
			s.items = append(s.items, itemOf(text, child))
		}
	}
	return append([]statement{s}, inner...)
}

func itemOf(text string, node *unstable.Node) item {
	found := item{spanOf(node), string(node.Data)}
	if node.Kind != unstable.InlineTable {
		return found
	}
	for fields := node.Children(); fields.Next(); {
		found.end = spanOf(fields.Node()).end
		if key, _ := keyOf(fields.Node()); key[0] == "name" {
			found.name = string(fields.Node().Value().Data)
		}
	}
	found.end += strings.Index(text[found.end:], "}") + 1 // the parser gives only the opening brace
	return found
}

// quoted is a TOML string, whose escapes include JSON's.
func quoted(text string) string {
	data, _ := jsontext.AppendQuote(nil, text) // it marks invalid UTF-8
	return string(data)
}

// withItem adds a string to the end of a list, so that it outranks nothing.
func (s statement) withItem(text, name string) string {
	if len(s.items) == 0 {
		return insert(text, s.end-1, quoted(name))
	}
	return insert(text, s.items[len(s.items)-1].end, ", "+quoted(name))
}

// withoutItem removes an item and one comma.
func (s statement) withoutItem(text string, i int) string {
	gone := s.items[i].span
	if i > 0 {
		if gap := (span{s.items[i-1].end, gone.start}); strings.Trim(gap.of(text), " \t") == "," {
			return span{gap.start, gone.end}.replace(text, "")
		}
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text[gone.end:], blanks), ","); ok {
		gone.end = len(text) - len(strings.TrimLeft(rest, " \t"))
	}
	return gone.cut(text)
}
