package caldav

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const mostNesting = 16

// component is a BEGIN…END block of iCalendar. It keeps each line as written, so that what sven does not know survives.
type component struct {
	name     string
	props    []property
	children []*component
}

// property is one unfolded line. Its params are as written, each after a semicolon.
type property struct{ name, params, value string }

var unfold = strings.NewReplacer("\r\n ", "", "\r\n\t", "", "\n ", "", "\n\t", "", "\r ", "", "\r\t", "")

func parseICal(text string) (*component, error) {
	text = unfold.Replace(strings.TrimPrefix(text, "\ufeff"))
	root := &component{}
	open := []*component{root}
	for line := range strings.FieldsFuncSeq(strings.TrimSpace(text), func(r rune) bool { return r == '\r' || r == '\n' }) {
		head, value, found := cutUnquoted(line, ':')
		name, _, _ := strings.Cut(head, ";")
		prop, block, inner := property{strings.ToUpper(name), head[len(name):], value}, strings.ToUpper(strings.TrimSpace(value)), open[len(open)-1]
		switch {
		case !found || strings.TrimSpace(name) != name || name == "" || strings.Contains(name, `"`):
			return nil, fmt.Errorf("the line %.40q is not iCalendar", line)
		case len(open) > mostNesting:
			return nil, fmt.Errorf("it nests more than %d deep", mostNesting)
		case prop.name == "BEGIN":
			child := &component{name: block}
			inner.children, open = append(inner.children, child), append(open, child)
		case prop.name != "END":
			inner.props = append(inner.props, prop)
		case inner == root || inner.name != block:
			return nil, fmt.Errorf("%.40q has no BEGIN", line)
		default:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 1 || len(root.children) != 1 || root.children[0].name != "VCALENDAR" {
		return nil, errors.New("it is not one whole VCALENDAR")
	}
	return root.children[0], nil
}

func cutUnquoted(text string, separator byte) (before, after string, found bool) {
	quoted := false
	for i := range len(text) {
		if text[i] == separator && !quoted {
			return text[:i], text[i+1:], true
		}
		quoted = quoted != (text[i] == '"')
	}
	return text, "", false
}

func (c *component) String() string {
	var out strings.Builder
	write := func(line string) {
		for len(line) > 74 {
			cut := 74
			for cut > 70 && !utf8.RuneStart(line[cut]) {
				cut--
			}
			out.WriteString(line[:cut] + "\r\n ")
			line = line[cut:]
		}
		out.WriteString(line + "\r\n")
	}
	write("BEGIN:" + c.name)
	for _, prop := range c.props {
		write(prop.name + prop.params + ":" + prop.value)
	}
	for _, child := range c.children {
		out.WriteString(child.String())
	}
	write("END:" + c.name)
	return out.String()
}

func (c *component) all(name string) (found []property) {
	for _, prop := range c.props {
		if prop.name == name {
			found = append(found, prop)
		}
	}
	return found
}

// get returns the zero property if there is none.
func (c *component) get(name string) property {
	if at := slices.IndexFunc(c.props, func(prop property) bool { return prop.name == name }); at >= 0 {
		return c.props[at]
	}
	return property{}
}

func (c *component) has(name string) bool { return c.get(name).name != "" }

func (c *component) is(name, value string) bool {
	return strings.EqualFold(strings.TrimSpace(c.get(name).value), value)
}

func (c *component) remove(names ...string) {
	c.props = slices.DeleteFunc(c.props, func(prop property) bool { return slices.Contains(names, prop.name) })
}

func (c *component) set(prop property) {
	c.remove(prop.name)
	c.props = append(c.props, prop)
}

func (c *component) text(name string) string {
	value := strings.TrimSpace(c.get(name).value)
	if !strings.Contains(value, `\`) {
		return value
	}
	return strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";").Replace(value)
}

func (c *component) setText(name, text string) {
	if c.remove(name); text != "" {
		c.set(property{name: name, value: strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", "", ",", `\,`, ";", `\;`).Replace(text)})
	}
}

func (p property) param(name string) string {
	for rest := p.params; rest != ""; {
		var param string
		param, rest, _ = cutUnquoted(rest, ';')
		if key, value, _ := strings.Cut(param, "="); strings.EqualFold(key, name) {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}
