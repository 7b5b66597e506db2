package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"sven/index/pathname"
	"sven/tools/permission"
)

// decoder lays one file's tree over the configuration.
type decoder struct {
	*Loaded
	layer
	expands bool
}

// key is a place in the configuration.
type key struct {
	field
	path  string // dotted
	label string // what the value is called, which tells whether it is a secret
	line  int
}

func (k key) child(name string, line int) key {
	k.path, k.label, k.line = strings.TrimPrefix(k.path+"."+printable(name), "."), name, line
	return k
}

func (d *decoder) fail(k key, format string, args ...any) error {
	if k.path == "" {
		k.path = "the file"
	}
	return fault(d.file, k.line, "%s %s", k.path, fmt.Sprintf(format, args...))
}

func (d *decoder) warn(line int, format string, args ...any) {
	d.Warnings = append(d.Warnings, fault(d.file, line, format, args...).Error())
}

func (d *decoder) decode(k key, n *node, v reflect.Value) error {
	d.origins[k.path] = d.file + ":" + strconv.Itoa(k.line)
	section := isSection(v.Type())
	if section && n.kind == nullNode {
		return nil
	}
	if servers, ok := reflect.TypeAssert[*[]MCPServer](v.Addr()); ok {
		return d.servers(k, n, servers)
	}
	if section && n.kind != mapNode {
		return d.fail(k, `must hold "key: value" lines, with a space after each colon`)
	}
	if options, ok := reflect.TypeAssert[**node](v.Addr()); ok {
		*options = (*options).merged(n.rewritten(k.label, func(label string, scalar *node) string {
			return d.text(k.child(label, scalar.line), scalar.text)
		}))
		return nil
	}
	switch {
	case v.Kind() == reflect.Struct:
		return d.section(k, n, v)
	case v.Kind() == reflect.Map:
		return d.named(k, n, v)
	case v.Kind() == reflect.Slice:
		return d.list(k, n, v)
	case n.kind == nullNode:
		k.reset(v, d.source.Home)
		return nil
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(d.fresh(v.Type().Elem()).Addr())
		}
		return d.decode(k, n, v.Elem())
	}
	return d.scalar(k, n, v)
}

// isSection tells whether values of t merge key by key, so that an empty one changes nothing.
func isSection(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t == reflect.TypeFor[[]MCPServer]()
}

func (d *decoder) fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	field{}.reset(v, d.source.Home)
	return v
}

func (d *decoder) section(k key, n *node, v reflect.Value) error {
	lines := map[string]int{}
	for _, e := range n.entries {
		f, known := findField(v.Type(), e.key)
		if !known {
			d.unknown(k, e, v.Type())
			continue
		}
		inner := k.child(f.name, e.line)
		inner.field = f
		if first, twice := lines[f.name]; twice {
			return d.fail(inner, "is already set on line %d; keep one of them", first)
		}
		lines[f.name] = e.line
		if err := d.decode(inner, e.value, v.FieldByIndex(f.Index)); err != nil {
			return err
		}
		if f.is("idle") && !d.asksNothing(f, v.FieldByIndex(f.Index)) {
			d.warnIdle(e.line, inner.path, idleKeys[f.name])
		}
	}
	return nil
}

func (d *decoder) unknown(k key, e entry, t reflect.Type) {
	path := strings.TrimPrefix(k.path+"."+keyName(e.key), ".")
	if instead := idleSections[t][canonical(e.key)]; instead != "" {
		d.warnIdle(e.line, path, instead)
	} else if file := otherFile(t, e.key); file != "" {
		d.warn(e.line, "%s is ignored here; it belongs in %s", path, file)
	} else if meant := suggest(t, e.key); meant != "" {
		d.warn(e.line, "unknown key %s is ignored; did you mean %s?", path, meant)
	} else if !strings.HasPrefix(path, "x-") { // the usual home of anchors
		d.warn(e.line, "unknown key %s is ignored", path)
	}
}

// named decodes a map whose keys the user chooses.
func (d *decoder) named(k key, n *node, v reflect.Value) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, e := range n.entries {
		name, value := reflect.ValueOf(e.key), d.fresh(v.Type().Elem())
		if value.Kind() == reflect.String && strings.ContainsAny(e.key, ":= ") {
			return d.fail(k.child(keyName(e.key), e.line), `must be written "NAME: value"`)
		}
		if old := v.MapIndex(name); old.IsValid() {
			value.Set(old)
		}
		if value.Type() == reflect.TypeFor[SwarmPeer]() && e.value.kind == scalarNode {
			e.value = e.value.with([]entry{{"label", e.line, e.value}})
		}
		if err := d.decode(k.child(e.key, e.line), e.value, value); err != nil {
			return err
		}
		v.SetMapIndex(name, value)
	}
	return nil
}

func (d *decoder) list(k key, n *node, v reflect.Value) error {
	if !d.project() || !k.is("adds") {
		v.SetZero()
	}
	items := n.asList()
	for i, item := range items {
		if item.kind == nullNode {
			if item.text == "" {
				continue
			}
			item = &node{kind: scalarNode, line: item.line, text: item.text} // the argument ~ or null
		}
		inner, value := k, d.fresh(v.Type().Elem())
		inner.label, inner.line = itemLabel(items, i, k.label), item.line
		hook, isHook := reflect.TypeAssert[*Hook](value.Addr())
		if isHook && item.kind == scalarNode {
			item = item.with([]entry{{"command", item.line, item}})
		}
		if err := d.decode(inner, item, value); err != nil {
			return err
		}
		if isHook && strings.TrimSpace(hook.Command) == "" {
			return d.fail(inner, `has an item with no command; add one, in quotes if it holds ": "`)
		}
		v.Set(reflect.Append(v, value))
	}
	return nil
}

func (d *decoder) scalar(k key, n *node, v reflect.Value) error {
	if n.kind != scalarNode {
		return d.fail(k, `must be a single value, not a list or a section; quote text that holds ": " or starts with a bracket`)
	}
	if !d.expands && d.source.buffer != nil && hasReference(n.text) {
		if v.Kind() == reflect.String {
			v.SetString(n.text)
		}
		return nil // its value cannot be known before the project is trusted
	}
	text := d.text(k, n.text)
	if err := k.parse(v, text); err != nil {
		// Only a short word is echoed: anything longer may have swallowed the next line's secret.
		if len(n.text) <= 24 && !strings.ContainsAny(n.text, " \n") {
			return d.fail(k, "%v, not %q", err, n.text)
		}
		return d.fail(k, "%v", err)
	}
	switch {
	case text == "" && !k.is("grant"):
	case k.is("grant"):
		if _, err := permission.ParseGrant(text); err != nil && text != n.text {
			return d.fail(k, "has a bad pattern once its variables are filled in; check their values")
		} else if err != nil {
			return d.fail(k, "has a bad pattern: %v", err)
		}
	case k.is("variable"):
		if !isVariableName(text) {
			return d.fail(k, "must be the name of a variable, without a $; a key itself goes in api_key")
		}
		d.keyVariables = append(d.keyVariables, text)
	case k.is("program"), k.is("path"):
		if text = pathname.ExpandHome(d.source.Home, text); k.is("path") {
			text = absolute(d.dir, text)
		}
		v.SetString(text)
	}
	return nil
}

// text expands a value, and notes the secrets in it and the variables that they came from.
func (d *decoder) text(k key, text string) string {
	used := map[string]string{}
	if d.expands && !k.is("verbatim") {
		text = expand(text, func(name string) (string, bool) {
			value, set := d.source.toolVariable(name)
			used[name] = value
			return value, set
		}, func(name string) {
			d.warn(k.line, "%s uses ${%s}, which is not set; set it, or write ${%[2]s:-fallback}", k.path, name)
		})
	}
	if d.expands { // an untrusted project does not get to choose what is hidden from the model
		d.noteSecrets(k.label, text, used)
	}
	return text
}

func absolute(dir, path string) string { return filepath.Clean(pathname.From(dir, path)) }

// faultAt is an error about a merged key, at the line that last set it.
func (c *Config) faultAt(path, problem string) error {
	return errors.New(strings.TrimPrefix(c.origins[path]+": ", ": ") + path + " " + problem)
}
