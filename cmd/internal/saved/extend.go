package saved

import (
	"slices"
	"strings"

	"sven/agent/history"
	"sven/agent/store"
	"sven/tools/permission"
)

// Extend gives the Markdown file to which a script adds what it adds to the conversation that a name led to, if there is one.
// That is the Rust sven's file of the chat, or a file that the name itself names.
// Afterwards, done lets the longer file lead to the same chat, unless its earlier messages have changed meanwhile.
func (c Chats) Extend(conversation store.Conversation, name string) (path string, done func() error) {
	path = conversation.Source.Path
	if history.FormatOf(path) != history.Markdown {
		return "", nil
	}
	named := !strings.HasPrefix(conversation.ID, strings.ToLower(strings.TrimSpace(name)))
	if !named && !slices.ContainsFunc(c.OldFiles(), func(old string) bool { return permission.Resolve(old) == path }) {
		return "", nil
	}
	before, unread := history.ReadFile(path, history.Markdown) // its digest is another if the extension lies
	digest, err := digestOf(before.Records)
	if unread != nil || err != nil || digest != conversation.Source.Digest {
		return "", nil
	}
	count := len(before.Records)
	return path, func() error {
		now, err := c.File(path)
		if len(now.file.Records) <= count {
			return err
		}
		if kept, err := digestOf(now.file.Records[:count]); err != nil || kept != digest {
			return err
		}
		return c.Engine.Store.SetSourceDigest(conversation.ID, now.Stored.Source.Digest)
	}
}
