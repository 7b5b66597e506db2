package workflow

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"sven/agent/frontmatter"
	"sven/tools/spelling"
)

// The YAML parser's cost grows with the square of its input.
const (
	maxFrontmatterBytes  = 64 << 10
	maxFrontmatterTokens = 3000
)

const frontmatterKeys = "title vars models mode model step_timeout_secs run_timeout_secs"

// readFrontmatter returns the text after the frontmatter, and the line on which that starts.
func (w *Workflow) readFrontmatter(text string) (body string, bodyLine int, ok bool) {
	document, err := frontmatter.Split(text)
	if err != nil {
		w.report(document.Opened, Fatal, "the frontmatter that starts here never ends; put a --- line after its last key")
		return text, 1, false
	}
	if w.HasFrontmatter = document.Opened > 0; w.HasFrontmatter {
		(&header{Workflow: w, opened: document.Opened, anchors: map[string]ast.Node{}}).read(document.Header)
	}
	return document.Body, document.BodyLine, true
}

// header reads the frontmatter strictly, since a workflow must not run on a guess.
// It reads the syntax tree, in which a value such as 1.10 or no is still as it was written.
type header struct {
	*Workflow
	opened  int // the line of the first ---
	anchors map[string]ast.Node
}

func (f *header) read(text string) {
	tokens := lexer.Tokenize(text[:min(len(text), maxFrontmatterBytes)])
	if len(text) > maxFrontmatterBytes || len(tokens) > maxFrontmatterTokens {
		f.report(f.opened, Fatal, "the frontmatter holds more than %d KiB or %d keys, values and signs; move long text into a step",
			maxFrontmatterBytes>>10, maxFrontmatterTokens)
		return
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		f.reportSyntax(text, err)
		return
	}
	for _, document := range file.Docs {
		if document.Body == nil {
			continue
		}
		for _, node := range ast.Filter(ast.AnchorType, document.Body) {
			if anchor, ok := node.(*ast.AnchorNode); ok {
				f.anchors[anchor.Name.String()] = anchor.Value
			}
		}
		f.eachPair("the frontmatter", document.Body, f.set)
	}
}

func (f *header) reportSyntax(text string, err error) {
	line, cause := 1, "it cannot be read"
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line = min(max(syntax.GetToken().Position.Line, 1), strings.Count(text, "\n"))
		cause, _, _ = strings.Cut(syntax.GetMessage(), " at [") // a place counted from the wrong line
	}
	f.report(f.opened+line, Fatal, "the frontmatter is not valid YAML (%s); %s", cause, spelling.YAMLRemedy(text))
}

func (f *header) set(line int, key string, node ast.Node) {
	name := canonical(key)
	f.marked = f.marked || name == "step_timeout_secs" || name == "run_timeout_secs"
	switch name {
	case "title":
		title, _ := f.text(line, key, node)
		f.Title = strings.Join(strings.Fields(title), " ")
	case "mode":
		if text, ok := f.text(line, key, node); ok {
			f.Mode = f.mode(line, Fatal, text)
		}
	case "model":
		f.Model = f.model(line, key, node)
	case "step_timeout_secs":
		if text, ok := f.text(line, key, node); ok {
			f.StepTimeout = f.timeout(line, key, text)
		}
	case "run_timeout_secs":
		if text, ok := f.text(line, key, node); ok {
			f.RunTimeout = f.timeout(line, key, text)
		}
	case "models":
		f.eachPair(key, node, func(line int, key string, node ast.Node) {
			if mode := f.mode(line, Error, key); mode != "" {
				f.Models[mode] = f.model(line, key, node)
			}
		})
	case "vars":
		f.eachPair(key, node, f.setVariable)
	default:
		f.report(line, Warning, "the frontmatter key %q is unknown and has no effect; %s", key, choose(name, strings.Fields(frontmatterKeys)))
	}
}

func (f *header) setVariable(line int, name string, node ast.Node) {
	value, ok := f.text(line, name, node)
	if !ok {
		return
	}
	f.Vars[name] = value
	for inner := range placeholders(value) {
		if isName(inner.name) {
			f.report(line, Warning, "{{%s}} stays as written, since a variable's value is never filled; write it in the step", inner.name)
		}
	}
}

func (f *header) model(line int, key string, node ast.Node) string {
	text, _ := f.text(line, key, node)
	if text = strings.TrimSpace(text); text != "" {
		f.specs = append(f.specs, spec{line: line, model: text})
	}
	return text
}

func (f *header) eachPair(what string, node ast.Node, visit func(line int, key string, value ast.Node)) {
	switch plain := f.plain(node).(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		for _, pair := range plain.Values {
			key := pair.Key.GetToken()
			visit(f.opened+key.Position.Line, key.Value, pair.Value)
		}
	default:
		f.report(f.opened+node.GetToken().Position.Line, Fatal, `%s must be lines of "key: value", with a space after each colon`, what)
	}
}

// text gives a single value. It is not ok if there is none.
func (f *header) text(line int, key string, node ast.Node) (text string, ok bool) {
	switch plain := f.plain(node).(type) {
	case *ast.NullNode:
		return "", false
	case *ast.LiteralNode:
		return plain.Value.Value, true
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		return plain.GetToken().Value, true
	}
	f.report(line, Fatal, "%q must have a single value; put quotes around text that starts with punctuation", key)
	return "", false
}

// plain looks through an anchor or an alias, and !!str.
func (f *header) plain(node ast.Node) ast.Node {
	switch link := node.(type) {
	case *ast.AnchorNode:
		node = link.Value
	case *ast.AliasNode:
		node = f.anchors[link.Value.String()]
	}
	if tag, ok := node.(*ast.TagNode); ok && tag.Start.Value == "!!str" {
		return tag.Value
	}
	return node
}
