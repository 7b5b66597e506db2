// Package email gives the model the user's mailbox. It reads and composes
// messages; a Backend only moves them, as raw RFC 5322, and their labels.
package email

import (
	"context"
	"errors"
	"time"
)

// MostBytes is the size above which a Backend refuses to fetch a message.
const MostBytes = 64 << 20

// ErrTooLarge is that refusal.
var ErrTooLarge = errors.New("the message has over 64 MiB; open it in a mail program")

// ErrUnsure is wrapped by a Send that failed after the whole message had left.
// Any other error of Send means that nothing was sent.
var ErrUnsure = errors.New("the server did not confirm the message, which may have been sent")

// Backend is a mail service. It opens nothing until it is used, and may be used concurrently.
// An id stays valid while the mailbox changes around its message.
type Backend interface {
	// Check signs in, and changes nothing.
	Check(ctx context.Context) error
	// Address is the account's own, for the From field.
	Address(ctx context.Context) (string, error)
	// Folders names the folders, or labels.
	Folders(ctx context.Context) ([]string, error)
	// List gives the newest matches first, and fetches no bodies.
	List(ctx context.Context, query Query) ([]Entry, error)
	// Fetch gives a whole message, and leaves it unread.
	Fetch(ctx context.Context, id string) (raw []byte, err error)
	// Send tries once, and files the message as sent. The note is for what went wrong after it was accepted.
	Send(ctx context.Context, message Outgoing) (note string, err error)
	// Draft files a message among the drafts.
	Draft(ctx context.Context, message Outgoing) error
	// Mark sets or clears a flag.
	Mark(ctx context.Context, id string, flag Flag, on bool) error
	// Move gives the message's id in the folder, or "" if the service does not tell it.
	Move(ctx context.Context, id, folder string) (newID string, err error)
	// Arrivals gives what reached the inbox after a cursor, oldest first, and the next cursor.
	// A cursor that is empty or no longer valid gives no entries, and the cursor for now.
	Arrivals(ctx context.Context, cursor string) (entries []Entry, next string, err error)
	// Close ends any connection.
	Close()
}

// The folders that every Backend knows by these names, whatever the service calls them.
const (
	Inbox   = "INBOX"
	Sent    = "Sent"
	Drafts  = "Drafts"
	Archive = "Archive"
	Junk    = "Junk"
	Trash   = "Trash"
)

// Query selects the messages that meet all of its fields. Its texts are literal, never search syntax.
type Query struct {
	// Folder is never empty. One of the known names is spelt as its constant is.
	Folder string
	// Limit is from 1 to 200.
	Limit             int
	Unread            bool
	From, To, Subject string
	// Words are each a word or phrase, found anywhere in the message.
	Words []string
	// Since includes its day and Before does not. Each is a local midnight, or zero.
	Since, Before time.Time
}

// HeaderFields names the fields that an Entry's Header must have, where the message does.
func HeaderFields() []string {
	return []string{
		"From", "To", "Subject", "Date", "Message-ID", "Content-Type", "Return-Path",
		"Auto-Submitted", "Precedence", "List-Id", "X-Autoreply", "X-Autorespond", "Authentication-Results",
	}
}

// Entry is a message without its body.
type Entry struct {
	ID string
	// Header is "Name: value" lines, in the message's order. Values may be encoded words or UTF-8.
	Header          []byte
	Received        time.Time
	Unread, Flagged bool
	// Err is why this message alone could not be had.
	Err error
}

// Outgoing is a composed message.
type Outgoing struct {
	Raw []byte
	// From and Recipients are bare addresses.
	From       string
	Recipients []string
	// Answers is the id of the message that this one replies to, or "".
	Answers string
}

// Flag is a state of a message that the user sets.
type Flag int

// The flags.
const (
	Seen Flag = iota
	Flagged
)
