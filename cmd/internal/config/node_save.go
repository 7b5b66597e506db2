package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sven/tools/neat"
)

// ChannelKey is one key of a channel's section. A list's Value has commas.
type ChannelKey struct {
	Name, Value      string
	Required, Secret bool
	field            field
}

// Check says what a value must be, if it is not.
func (k ChannelKey) Check(value string) error {
	switch {
	case value == "" && k.Required:
		return errors.New("must be given")
	case k.field.Type.Kind() == reflect.Slice:
		return nil
	}
	return k.field.parse(reflect.New(k.field.Type).Elem(), value)
}

func channelType(name string) reflect.Type {
	f, _ := findField(reflect.TypeFor[Channels](), name)
	return f.Type.Elem()
}

// ChannelKeys lists a channel's keys, with their present values if it is configured.
func (l *LoadedNode) ChannelKeys(name string) (keys []ChannelKey) {
	present := treeOf(reflect.ValueOf(l.Channels)).at(name)
	for _, f := range fieldsOf(channelType(name)) {
		var values []string
		for _, item := range present.at(f.name).asList() {
			values = append(values, item.text)
		}
		keys = append(keys, ChannelKey{f.name, cmp.Or(strings.Join(values, ", "), f.Tag.Get("default")), f.is("required"), isSecretName(f.name), f})
	}
	return keys
}

// SaveChannel sets keys of a channel in Source.File, or else in the user's node.yaml, and leaves the rest of the file as it is.
// A secret goes to the secrets file, and node.yaml gets its variable.
func SaveChannel(ctx context.Context, source Source, name string, settings []Setting) (Saved, error) {
	return saveSection(ctx, source, cmp.Or(source.File, source.NodeFile()), channelType(name), []string{"channels", name}, "SVEN_"+name, settings)
}

func saveSection(ctx context.Context, source Source, file string, schema reflect.Type, section []string, prefix string, settings []Setting) (saved Saved, err error) {
	saved.File = file
	files := Adopter{Source: source, DryRun: true}
	secrets := map[string]string{}
	change := func(d draft, tree *node) (draft, *node) {
		for _, setting := range settings {
			f, _ := findField(schema, setting.Key)
			value := &node{kind: scalarNode, text: setting.Value, quoted: f.Type.Kind() == reflect.String}
			if f.Type.Kind() == reflect.Slice {
				value = treeOf(reflect.ValueOf(listedItems(setting.Value)))
			} else if isSecretName(f.name) && setting.Value != "" {
				variable := strings.ToUpper(prefix + "_" + f.name)
				secrets[variable], value.text = setting.Value, "${"+variable+"}"
			}
			path := append(slices.Clip(section), f.name)
			d, tree = d.put(path, value), tree.grafted(path, value)
		}
		return d, tree
	}
	err = Adopter{Source: source}.locked(ctx, func(user *Loaded) error {
		if err := files.edit(saved.File, false, change); err != nil {
			return err
		}
		if len(secrets) > 0 { // first, since a secret without its channel does no harm
			saved.SecretsFile = source.secretsBeside(source.fileToChange())
			if err := user.storeVariables(saved.SecretsFile, secrets); err != nil {
				return err
			}
		}
		files.DryRun = false
		return files.edit(saved.File, false, change)
	})
	return saved, err
}

// put is insert for a path that may have a value.
func (d draft) put(path []string, value *node) draft {
	pair := d.mapping(d.spans()).find(path[0])
	for _, name := range path[1:] {
		pair = d.mapping(valueOf(pair)).find(name)
	}
	if pair = withoutComma(pair); pair == nil {
		return d.insert(path, value)
	}
	colon, end, written := pair[1].end, last(pair).end, " "+value.format(quoteIfNeeded)
	if d.lineEnd(colon) < end && strings.Contains(string(d[colon:d.lineEnd(end)]), "#") { // its lines say who is who
		lines := strings.Split(neat.UnixLines(string(d[d.lineEnd(colon):end])), "\n")[1:]
		if _, remark, found := strings.Cut(string(d[colon:d.lineEnd(colon)]), " #"); found {
			written += " #" + remark
		}
		indent := d.lead(pair[0].start)
		written += d.newline() + indent + d.comment(strings.Join(lines, "\n"), indent)
	}
	return d.splice(colon, end, written)
}

// StoreForService stores a model's key, if it has one, and variables, for a node that will not have this environment.
func StoreForService(ctx context.Context, source Source, model Choice, variables map[string]string) error {
	return Adopter{Source: source}.locked(ctx, func(user *Loaded) error {
		file := source.secretsBeside(source.fileToChange())
		key := model.APIKey
		if !slices.Contains([]string{"", "api_key", SecretsName}, model.KeySource) {
			key = strings.TrimSpace(source.variable(model.KeySource))
		}
		if key != "" {
			if err := user.store(file, storedKey{model.Via, model.Address(), key}); err != nil {
				return fmt.Errorf("storing the model's key: %w", err)
			}
		}
		if len(variables) == 0 {
			return nil
		}
		return user.storeVariables(file, variables)
	})
}
