package config

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
)

// useStoredVariables lets those of the secrets file stand in for any that the environment lacks.
func (l *LoadedNode) useStoredVariables() error {
	stored, getenv := map[string]string{}, l.Loaded.source.Getenv
	for _, file := range l.Loaded.source.secretsFiles() {
		content, err := l.Loaded.readSecrets(file)
		if err != nil {
			return err
		}
		maps.Copy(stored, content.Variables)
	}
	l.Loaded.source.Getenv = func(name string) (string, bool) {
		value, set := getenv(name)
		if kept, ok := stored[name]; ok && (value == "" || value == kept) {
			return kept, true
		}
		if value != "" {
			l.FromEnvironment[name] = value
		}
		return value, set
	}
	return nil
}

// finish applies Akvan's variables, and tidies the allow-lists.
func (l *LoadedNode) finish() error {
	if err := l.applyTelegramVariables(); err != nil {
		return err
	}
	for _, channel := range l.Channels.Configured() {
		// One item may list several users, as a variable does.
		channel.value.FieldByName("AllowedUsers").Set(reflect.ValueOf(listedItems(strings.Join(channel.AllowedUsers, ","))))
	}
	return nil
}

// listedItems splits a list that has commas.
func listedItems(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// applyTelegramVariables takes a token and users only where the files name none: the shell's may be for another bot.
func (l *LoadedNode) applyTelegramVariables() error {
	const tokenVariable, usersVariable = "TELEGRAM_BOT_TOKEN", "TELEGRAM_ALLOWED_USERS"
	variable := func(name string) string { return strings.TrimSpace(l.Loaded.source.variable(name)) }
	if l.Channels.Telegram == nil {
		if variable(usersVariable) == "" {
			return nil // a token alone is common, and says nothing of sven
		}
		l.Channels.Telegram = &TelegramChannel{}
		field{}.reset(reflect.ValueOf(l.Channels.Telegram).Elem(), "")
	}
	telegram := l.Channels.Telegram
	if telegram.BotToken == "" {
		telegram.BotToken = variable(tokenVariable)
		l.Loaded.noteSecrets(tokenVariable, telegram.BotToken, map[string]string{tokenVariable: telegram.BotToken})
	}
	if l.Loaded.Origin("channels.telegram.allowed_users") == "" {
		telegram.AllowedUsers = strings.FieldsFunc(variable(usersVariable), func(r rune) bool { return strings.ContainsRune(",; []", r) })
	}
	section := reflect.ValueOf(telegram).Elem()
	for _, v := range []Variable{{"AKVAN_GATEWAY_STREAM_TRANSPORT", "stream_transport"}, {"AKVAN_GATEWAY_STREAM_EDIT_INTERVAL", "stream_edit_interval"}} {
		f, _ := findField(section.Type(), v.Key)
		if text := variable(v.Name); text != "" {
			if err := f.parse(section.FieldByIndex(f.Index), text); err != nil {
				return fmt.Errorf("%s %w, not %q", v.Name, err, text)
			}
		}
	}
	return nil
}
