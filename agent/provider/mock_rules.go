package provider

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"golang.org/x/text/unicode/norm"

	"sven/agent/model"
	"sven/index/charset"
	"sven/tools/neat"
	"sven/tools/nesting"
	"sven/tools/whole"
)

type mockRule struct {
	// matches is nil for the default rule.
	matches                    func(prompt string) bool
	reply, afterTools, thought string
	calls                      []model.Call
}

// writtenRule is a rule as it stands in the file.
type writtenRule struct {
	MatchType  scalar `yaml:"match_type"`
	Pattern    scalar `yaml:"pattern"`
	Reply      scalar `yaml:"reply"`
	AfterTools scalar `yaml:"after_tool_reply"`
	Thinking   scalar `yaml:"thinking"`
	Calls      []struct {
		ID   scalar `yaml:"id"`
		Tool scalar `yaml:"tool"`
		Args any    `yaml:"args"`
	} `yaml:"tool_calls"`
}

// scalar is text as it was typed, even where YAML would see a number.
type scalar string

func (s *scalar) UnmarshalYAML(node ast.Node) error {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		*s = scalar(node.GetToken().Value)
		return nil
	case *ast.MappingNode, *ast.SequenceNode:
		return &yaml.SyntaxError{Message: "expected text, which needs quotes if it starts with a bracket or holds a colon", Token: node.GetToken()}
	}
	return yaml.NodeToValue(node, (*string)(s))
}

const maxMockRules = 1 << 20

func loadMockRules(path string) ([]mockRule, error) {
	data, err := whole.Read(path, maxMockRules)
	if err != nil {
		return nil, fmt.Errorf("cannot read the mock's rules in %s: %w; correct SVEN_MOCK_RESPONSES or mock_responses_file", path, err)
	}
	text, _ := charset.Text(data)
	rules, line, err := parseMockRules(neat.UnixLines(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	return rules, nil
}

func parseMockRules(text string) (rules []mockRule, line int, err error) {
	if line, err := nesting.CheckYAML(lexer.Tokenize(text)); err != nil {
		return nil, line, err
	}
	var file struct {
		Responses []writtenRule `yaml:"responses"`
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			return nil, located.GetToken().Position.Line, fmt.Errorf("%s; correct the YAML there", located.GetMessage())
		}
		return nil, 1, err
	}
	if file.Responses == nil {
		return nil, 1, errors.New("no rules found: list them under `responses:`")
	}
	rules = make([]mockRule, len(file.Responses))
	for i, written := range file.Responses {
		if rules[i], err = written.compile(); err != nil {
			return nil, ruleLine(text, i), err
		}
	}
	return rules, 0, nil
}

func ruleLine(text string, index int) int {
	path := (&yaml.PathBuilder{}).Root().Child("responses").Index(uint(index)).Build()
	if node, err := path.ReadNode(strings.NewReader(text)); err == nil {
		return node.GetToken().Position.Line
	}
	return 1
}

func (w writtenRule) compile() (mockRule, error) {
	rule := mockRule{reply: string(w.Reply), afterTools: string(w.AfterTools), thought: string(w.Thinking)}
	if cmp.Or(w.Reply, w.AfterTools, w.Thinking) == "" && len(w.Calls) == 0 {
		return rule, errors.New("the rule gives no answer: add reply or tool_calls")
	}
	for _, call := range w.Calls {
		args, err := marshal(cmp.Or[any](call.Args, struct{}{}))
		if call.Tool == "" || err != nil {
			return rule, errors.New("write each of tool_calls as {tool: NAME, args: {KEY: VALUE}}")
		}
		rule.calls = append(rule.calls, model.Call{ID: string(call.ID), Name: string(call.Tool), Args: string(args)})
	}
	caseBlind := func(test func(prompt, pattern string) bool) func(string) bool {
		return func(prompt string) bool {
			return test(strings.ToLower(strings.TrimSpace(prompt)), strings.ToLower(norm.NFC.String(string(w.Pattern))))
		}
	}
	switch strings.ToLower(strings.TrimSpace(string(w.MatchType))) {
	case "default":
		return rule, nil
	case "contains":
		rule.matches = caseBlind(strings.Contains)
	case "starts_with":
		rule.matches = caseBlind(strings.HasPrefix)
	case "equals":
		rule.matches = caseBlind(strings.EqualFold)
	case "regex":
		pattern, err := regexp.Compile(norm.NFC.String(string(w.Pattern)))
		if err != nil {
			return rule, fmt.Errorf("%w; correct the pattern", err)
		}
		rule.matches = pattern.MatchString
	default:
		return rule, fmt.Errorf("match_type is %q: use contains, equals, starts_with, regex or default", w.MatchType)
	}
	if w.Pattern == "" {
		return rule, errors.New("the rule has no pattern: add one, or use match_type default")
	}
	return rule, nil
}
