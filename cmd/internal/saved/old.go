package saved

import "sven/agent/store"

// Old lists the Rust sven's chats that are neither imported nor archived, newest first. Each has only its ID, title and date.
func (c Chats) Old() (chats []store.Conversation) {
	for _, row := range c.oldRows() {
		if !row.Archived && c.describe(&row) {
			chats = append(chats, store.Conversation{ID: row.ID, Title: row.Title, UpdatedAt: row.Date.UnixMicro()})
		}
	}
	return chats
}

// Take is Find and then Store.
func (c Chats) Take(name, dir string) (store.Conversation, error) {
	chat, err := c.Find(name)
	if err != nil {
		return store.Conversation{}, err
	}
	return c.Store(chat, dir)
}

// Erase is Find and then Delete.
func (c Chats) Erase(name string) error {
	chat, err := c.Find(name)
	if err != nil {
		return err
	}
	return c.Delete(chat)
}
