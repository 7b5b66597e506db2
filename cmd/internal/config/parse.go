package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sven/tools/neat"
	"sven/tools/spelling"
)

const (
	maxFileBytes = 256 << 10
	maxWeight    = 2 << 20 // bytes once aliases are written out
	nodeWeight   = 64
)

// fault is an error at a line of a file. It never quotes the source, which may hold a key.
func fault(file string, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...))
}

func tooLarge(file string) error {
	return fmt.Errorf("%s: is larger than %d KiB; remove what is not configuration", file, maxFileBytes>>10)
}

// parse turns a file's bytes into a tree.
func parse(file string, data []byte) (*node, error) {
	if len(data) > maxFileBytes {
		return nil, tooLarge(file)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", file, err)
	}
	text := neat.UnixLines(string(data))
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: holds NUL bytes; save it as UTF-8 text", file)
	}
	tokens, err := tokenize(file, text)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxFault(file, text, err)
	}
	if len(parsed.Docs) == 0 {
		return &node{}, nil
	}
	return (&builder{file: file, anchors: map[string]anchor{}}).build(parsed.Docs[0].Body)
}

func syntaxFault(file, text string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return fmt.Errorf("%s: not valid YAML; check the indentation, quotes and brackets", file)
	}
	return fault(file, syntax.GetToken().Position.Line, "not valid YAML (%s); %s", printable(syntax.GetMessage()), spelling.YAMLRemedy(text))
}

// builder turns the parser's tree into nodes.
type builder struct {
	file    string
	anchors map[string]anchor
	weight  int
}

type anchor struct {
	value  *node
	weight int
}

func (b *builder) build(from ast.Node) (*node, error) {
	if from == nil || from.GetToken() == nil {
		return &node{}, nil
	}
	t := from.GetToken()
	n := &node{line: t.Position.Line}
	b.weight += nodeWeight + len(t.Value)
	switch from := from.(type) {
	case *ast.NullNode:
		if t.Type != token.ImplicitNullType {
			n.text = t.Value
		}
	case *ast.MappingNode:
		return b.mapping(n, from.Values)
	case *ast.MappingValueNode:
		return b.mapping(n, []*ast.MappingValueNode{from})
	case *ast.MappingKeyNode:
		return b.build(from.Value)
	case *ast.SequenceNode:
		n.kind = listNode
		for _, value := range from.Values {
			item, err := b.build(value)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.AnchorNode:
		before := b.weight
		value, err := b.build(from.Value)
		b.anchors[from.Name.GetToken().Value] = anchor{value, b.weight - before}
		return value, err
	case *ast.AliasNode:
		target, ok := b.anchors[from.Value.GetToken().Value]
		if !ok {
			return nil, fault(b.file, n.line, "* refers to an anchor that is not defined above; quote a value that starts with *")
		}
		if b.weight += target.weight; b.weight > maxWeight {
			return nil, fault(b.file, n.line, "aliases expand to more than %d MiB; use fewer", maxWeight>>20)
		}
		return target.value, nil
	case *ast.TagNode:
		if t.Value != "!!str" {
			return nil, fault(b.file, n.line, "YAML tags are not supported; quote a value that starts with !")
		}
		return b.quoted(from.Value)
	case *ast.LiteralNode:
		return b.quoted(from.Value)
	default:
		if strings.ContainsRune(t.Value, utf8.RuneError) {
			return nil, fault(b.file, n.line, "holds bytes that are not UTF-8; save the file as UTF-8")
		}
		n.kind, n.quoted = scalarNode, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
		n.text = unshield(t.Value)
	}
	return n, nil
}

func (b *builder) quoted(from ast.Node) (*node, error) {
	n, err := b.build(from)
	if err != nil || n.kind > scalarNode {
		return n, err
	}
	return &node{kind: scalarNode, line: n.line, text: n.text, quoted: true}, nil
}

func (b *builder) mapping(n *node, pairs []*ast.MappingValueNode) (*node, error) {
	n.kind = mapNode
	lines := map[string]int{}
	var inherited []entry
	for _, pair := range pairs {
		key, err := b.build(pair.Key)
		if err != nil {
			return nil, err
		}
		value, err := b.build(pair.Value)
		if err != nil {
			return nil, err
		}
		if pair.Key.IsMergeKey() {
			for _, source := range value.asList() {
				if source.kind != mapNode {
					return nil, fault(b.file, key.line, "<< must be followed by a map, such as *defaults")
				}
				inherited = append(inherited, source.entries...)
			}
			continue
		}
		if first, twice := lines[key.text]; twice {
			return nil, fault(b.file, key.line, "%s is already set on line %d; keep one of them", keyName(key.text), first)
		}
		lines[key.text] = key.line
		n.entries = append(n.entries, entry{key.text, key.line, value})
	}
	for _, e := range inherited {
		if _, set := lines[e.key]; !set {
			lines[e.key] = e.line
			n.entries = append(n.entries, e)
		}
	}
	return n, nil
}

// keyName is a key fit for a message. With a space or colon missing, a key can have swallowed its secret value.
func keyName(key string) string {
	if i := strings.IndexAny(key, ":= "); i >= 0 {
		key = key[:i+1] + "..."
	}
	return printable(key)
}
