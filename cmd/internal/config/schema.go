package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sven/index/pathname"
	"sven/tools/spelling"
)

// field is one key of the schema.
type field struct {
	reflect.StructField
	name    string
	options []string
}

func (f field) is(option string) bool { return slices.Contains(f.options, option) }

var fieldCache sync.Map // reflect.Type to []field

// fieldsOf lists a struct's keys, those of embedded structs included.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if tag := f.Tag.Get("key"); tag != "" {
			words := strings.Split(tag, ",")
			fields = append(fields, field{f, words[0], words[1:]})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// canonical forgives letter case, and hyphens for underscores.
func canonical(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }

func findField(t reflect.Type, key string) (field, bool) {
	key = canonical(key)
	for _, f := range fieldsOf(t) {
		if f.name == key || key != "" && f.Tag.Get("also") == key {
			return f, true
		}
	}
	return field{}, false
}

// reset gives v its default, and the fields of a struct theirs.
func (f field) reset(v reflect.Value, home string) {
	v.SetZero()
	text := f.Tag.Get("default")
	switch {
	case v.Kind() == reflect.Struct:
		for _, inner := range fieldsOf(v.Type()) {
			inner.reset(v.FieldByIndex(inner.Index), home)
		}
	case text == "":
	case v.Kind() == reflect.Slice:
		v.Set(reflect.ValueOf(strings.Split(text, ",")))
	default:
		if err := f.parse(v, pathname.ExpandHome(home, text)); err != nil {
			panic("the default of " + f.name + " " + err.Error())
		}
	}
}

// parse stores text in a string, boolean or number. Its error says what the value must be.
func (f field) parse(v reflect.Value, text string) error {
	switch v.Kind() {
	case reflect.Bool:
		on, ok := parseBool(text)
		if !ok {
			return errors.New("must be true or false")
		}
		v.SetBool(on)
	case reflect.Int, reflect.Float64:
		return f.parseNumber(v, text)
	default:
		if words := f.enum(); words != nil {
			rank := f.rank(text)
			if rank < 0 {
				return fmt.Errorf("must be one of %s", strings.Join(words, ", "))
			}
			text = words[rank]
		}
		v.SetString(text)
	}
	return nil
}

func (f field) parseNumber(v reflect.Value, text string) error {
	// The default ceiling keeps any number of seconds within a time.Duration.
	lowText, highText := cmp.Or(f.Tag.Get("min"), "0"), cmp.Or(f.Tag.Get("max"), "2000000000")
	low, _ := strconv.ParseFloat(lowText, 64)
	high, _ := strconv.ParseFloat(highText, 64)
	if text = strings.TrimSpace(text); f.is("dollars") {
		text = strings.TrimSpace(strings.Trim(text, "$"))
	}
	number, err := strconv.ParseFloat(text, 64)
	inRange := err == nil && low <= number && number <= high
	switch {
	case v.CanFloat() && inRange:
		v.SetFloat(number)
	case v.CanFloat():
		return fmt.Errorf("must be a number from %s to %s", lowText, highText)
	case inRange && number == math.Trunc(number):
		v.SetInt(int64(number))
	default:
		return fmt.Errorf("must be a whole number from %s to %s", lowText, highText)
	}
	return nil
}

func parseBool(text string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

func (f field) enum() []string {
	if words := f.Tag.Get("enum"); words != "" {
		return strings.Split(words, ",")
	}
	return nil
}

// rank is the place of text in the field's enum, or -1.
func (f field) rank(text string) int {
	words := f.enum()
	// Booleans stand for on and off only where both exist: "approval_mode: no" could as well mean deny.
	if on, ok := parseBool(text); ok && slices.Contains(words, "on") {
		text = "off"
		if on {
			text = "on"
		}
	}
	return slices.Index(words, strings.ToLower(strings.TrimSpace(text)))
}

// suggest names the key that was probably meant: a near spelling in t, or the same word in another section.
func suggest(t reflect.Type, key string) string {
	key = canonical(key)
	var names []string
	for _, f := range fieldsOf(t) {
		names = append(names, f.name)
	}
	if nearest := spelling.Nearest(key, names); nearest != "" {
		return nearest
	}
	if t != reflect.TypeFor[Node]() {
		t = reflect.TypeFor[Config]()
	}
	for _, section := range fieldsOf(t) {
		if section.Type.Kind() == reflect.Struct {
			if f, ok := findField(section.Type, key); ok {
				return section.name + "." + f.name
			}
		}
	}
	return ""
}

// otherFile names the file that a top-level key of config.yaml or node.yaml belongs in, if that is the other one.
func otherFile(t reflect.Type, key string) string {
	config, node := reflect.TypeFor[Config](), reflect.TypeFor[Node]()
	if _, found := findField(node, key); found && t == config {
		return "node.yaml"
	}
	if _, found := findField(config, key); found && t == node {
		return "config.yaml"
	}
	return ""
}
