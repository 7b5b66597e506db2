package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"sven/tools/permission"
)

// Trust describes the keys of a project's files that take effect only once the user trusts them.
type Trust struct {
	Project string // the real path of the project's root
	Digest  string // of those keys, their values and the files that they are in
	Granted bool
	Files   []string // the files that hold such keys
	Changes []string // one printable line per key: its unexpanded value, with secrets masked
	Keys    []string // their dotted names
}

// guarded is a key that needs trust.
type guarded struct {
	key
	value *node
}

// reviewProject sets l.Trust. Unless trust is granted, it leaves only harmless keys in the project's layers.
// The layers before those must already be in current.
func (l *Loaded) reviewProject(layers []layer, current reflect.Value) error {
	trust, digest := &Trust{Project: permission.Resolve(l.Root)}, sha256.New()
	harmless := make([]*node, len(layers))
	for i, layer := range layers {
		var held []guarded
		harmless[i], held = split(key{}, layer.tree, current)
		if len(held) > 0 {
			trust.Files = append(trust.Files, layer.file)
		}
		for _, g := range held {
			exact := g.value.rewritten("", func(_ string, scalar *node) string { return "=" + scalar.text }) // 1.0 is not 1.
			fmt.Fprintf(digest, "%q %q %s\n", strings.TrimPrefix(layer.file, filepath.Clean(l.Root)), g.path, exact.format(strconv.Quote))
			trust.Keys = append(trust.Keys, g.path)
			trust.Changes = append(trust.Changes, g.path+": "+g.value.rewritten(g.label, hideForReview).format(strconv.Quote))
		}
	}
	if len(trust.Keys) == 0 {
		return nil
	}
	trust.Digest, trust.Keys, l.Trust = hex.EncodeToString(digest.Sum(nil)), sortedSet(trust.Keys), trust
	if l.source.Trusted != nil {
		var err error
		if trust.Granted, err = l.source.Trusted(trust.Project, trust.Digest); err != nil {
			return fmt.Errorf("checking whether %s is trusted: %w", trust.Project, err)
		}
	}
	for i := range layers {
		if !trust.Granted {
			layers[i].tree = harmless[i]
		}
	}
	return nil
}

// split parts a section into what any project may set and what needs trust. current is the user's own setting.
func split(k key, n *node, current reflect.Value) (harmless *node, held []guarded) {
	if n.kind != mapNode {
		return n, nil // empty, or an error for the decoder to report
	}
	harmless = n.with(nil)
	for _, e := range n.entries {
		f, known := findField(current.Type(), e.key)
		inner := k.child(f.name, e.line)
		switch {
		case !known: // the decoder only warns of it
		case f.is("safe") && isSection(f.Type):
			var below []guarded
			e.value, below = split(inner, e.value, current.FieldByIndex(f.Index))
			held = append(held, below...)
		case isSection(f.Type) && (e.value.kind == mapNode || e.value.kind == nullNode):
			for _, below := range e.value.entries {
				held = append(held, guarded{inner.child(below.key, below.line), below.value})
			}
			continue
		case f.is("cautious") && isCautious(f, e.value, current.FieldByIndex(f.Index).String()):
		case f.is("limit") && tightens(f, e.value, current):
		case f.is("safe") && !usesVariables(e.value):
		default:
			held = append(held, guarded{inner, e.value})
			if !f.is("adds") {
				continue
			}
			e.value = &node{kind: listNode, items: slices.DeleteFunc(slices.Clone(e.value.asList()), usesVariables)}
		}
		harmless.entries = append(harmless.entries, e)
	}
	return harmless, held
}

// isCautious tells whether n cannot loosen the current setting. A word outside the enum cannot: the decoder refuses it.
func isCautious(f field, n *node, current string) bool {
	if n.kind == nullNode {
		return f.rank(f.Tag.Get("default")) <= f.rank(current)
	}
	return !usesVariables(n) && f.rank(n.text) <= f.rank(current)
}

// tightens tells whether n cannot raise or lift a limit of the user's section. A bad number cannot: the decoder refuses it.
func tightens(f field, n *node, section reflect.Value) bool {
	amount := func(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }
	value, current := reflect.New(f.Type).Elem(), amount(section.FieldByIndex(f.Index))
	switch {
	case usesVariables(n):
		return false
	case n.kind != nullNode && f.parse(value, n.text) != nil:
		return true
	case current > 0:
		return 0 < amount(value) && amount(value) <= current
	}
	return true
}

func usesVariables(n *node) bool {
	return hasReference(n.text) || slices.ContainsFunc(n.items, usesVariables)
}

// hideForReview masks secrets, but never a variable or anything that could be code: the user must see all that would run.
func hideForReview(label string, scalar *node) string {
	neverRun := isSecretName(label) && slices.Contains([]string{"api_key", "password", "client_secret", "authorization"}, canonical(label))
	return hide(scalar.text, slices.DeleteFunc(secretsIn(label, scalar.text), func(secret string) bool {
		if hasReference(secret) {
			return true
		}
		// A secret that occurs twice might mask the program's name as well.
		return !neverRun && (strings.ContainsAny(secret, " \t\n`$;|&<>()\\'\"") || strings.ContainsAny(secret[:1], "./~") ||
			strings.Count(scalar.text, secret) > 1)
	}))
}

// Untrusted reports whether some of the project's settings are skipped for want of trust.
func (l *Loaded) Untrusted() bool { return l.Trust != nil && !l.Trust.Granted }
