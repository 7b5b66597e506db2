package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"mime/quotedprintable"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/idna"

	"sven/tools/neat"
)

const (
	// mostLine keeps a field within the 998 bytes that a line may have.
	mostLine       = 900
	mostRecipients = 100
	mostBody       = 1 << 20
	mostReferences = 20
)

// letter is a message to be written.
type letter struct {
	to, cc        []string
	subject, body string
	// answers is the id of the original, and references end with its Message-ID.
	answers    string
	references []string
}

// original is what a reply needs of a message. It is kept from the read, so that the question needs no connection.
type original struct {
	Senders, Others []string
	Subject         string
	References      []string
}

func (m *Mailbox) originals() notes { return notes{filepath.Join(m.StateDir, "read"), 24 * time.Hour} }

func (m *Mailbox) keepForReply(ctx context.Context, id string, h header) error {
	o := original{Senders: h.salvage("Reply-To"), Subject: h.text("Subject")}
	if o.Senders == nil {
		o.Senders = h.salvage("From")
	}
	o.Others = slices.Concat(h.salvage("To"), h.salvage("Cc"))
	if self, err := ownAddress(ctx, m.Backend); err == nil { // or else the reply says what is missing
		isSelf := func(address string) bool { return strings.EqualFold(address, self.Address) }
		if slices.ContainsFunc(h.salvage("From"), isSelf) && h.salvage("To") != nil {
			o.Senders = h.salvage("To")
		}
		o.Others = slices.DeleteFunc(o.Others, isSelf)
	}
	if own := h.messageIDs("Message-ID"); own != nil {
		if o.References = h.messageIDs("References"); o.References == nil {
			o.References = h.messageIDs("In-Reply-To")
		}
		if extra := len(o.References) - mostReferences; extra > 0 {
			o.References = slices.Delete(o.References, 1, 1+extra) // the first names the thread
		}
		o.References = append(o.References, own[0])
	}
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return m.originals().put(id, data)
}

func ownAddress(ctx context.Context, backend Backend) (*mail.Address, error) {
	text, err := backend.Address(ctx)
	if err != nil {
		return nil, err
	}
	address, err := mail.ParseAddress(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a mail address; set tools.email.address to the account's", text)
	}
	return address, nil
}

func (m *Mailbox) letter(args arguments) (l letter, err error) {
	secrets := m.Workspace.Secrets
	secrets.Refresh()
	l.subject, l.body = neat.Line(secrets.Mask(args.Subject)), neat.UnixLines(secrets.Mask(args.Body))
	if l.to, err = recipients("to", args.To); err != nil {
		return l, err
	}
	if l.cc, err = recipients("cc", args.Cc); err != nil {
		return l, err
	}
	if args.ID != "" {
		if err := m.answer(&l, args); err != nil {
			return l, err
		}
	}
	for _, list := range [][]string{l.to, l.cc} {
		for i, address := range list {
			list[i] = withASCIIDomain(address)
		}
	}
	seen := map[string]bool{}
	repeated := func(address string) bool {
		defer func() { seen[strings.ToLower(address)] = true }()
		return seen[strings.ToLower(address)]
	}
	l.to, l.cc = slices.DeleteFunc(l.to, repeated), slices.DeleteFunc(l.cc, repeated)
	return l, l.check()
}

func recipients(argument, list string) ([]string, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	addresses, err := parseAddresses(list)
	if err != nil {
		return nil, fmt.Errorf("%s is not a list of addresses (%s); write it as ann@example.com, bob@example.com", argument, strings.TrimPrefix(err.Error(), "mail: "))
	}
	return addresses, nil
}

// answer fills in what the arguments leave out.
func (m *Mailbox) answer(l *letter, args arguments) error {
	var o original
	if data, err := os.ReadFile(m.originals().path(args.ID)); err != nil || json.Unmarshal(data, &o) != nil {
		return fmt.Errorf("read %s first, so that the user can be shown who gets the reply", args.ID)
	}
	l.answers, l.references = args.ID, o.References
	if l.to == nil {
		l.to = o.Senders
	}
	if args.ReplyAll {
		l.cc = append(l.cc, o.Others...)
	}
	if !strings.HasPrefix(strings.ToLower(o.Subject), "re:") {
		o.Subject = strings.TrimSpace("Re: " + o.Subject)
	}
	l.subject = cmp.Or(l.subject, neat.Cut(o.Subject, mostLine-len("…")))
	return nil
}

func (l letter) recipients() []string { return slices.Concat(l.to, l.cc) }

func (l letter) check() error {
	switch {
	case len(l.to) == 0:
		return errors.New("there is no address to write to; give to")
	case len(l.recipients()) > mostRecipients:
		return fmt.Errorf("a message may have %d recipients; send several", mostRecipients)
	case l.subject == "" || len(l.subject) > mostLine:
		return fmt.Errorf("give a subject, of at most %d bytes", mostLine)
	case strings.TrimSpace(l.body) == "" || len(l.body) > mostBody:
		return fmt.Errorf("give a body, of at most %d MiB", mostBody>>20)
	case strings.ContainsFunc(l.body, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return errors.New("the body has control characters, which the user could not be shown; remove them")
	}
	// A quoted local part could pass for another address, in the question and to a pattern.
	for _, address := range l.recipients() {
		odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` "(),:;<>[\]`, r) }
		if strings.Count(address, "@") != 1 || len(address) > 254 || strings.ContainsFunc(address, odd) {
			return fmt.Errorf("%q is not a plain address; give one such as ann@example.com", neat.Cut(address, 254))
		}
	}
	return nil
}

// String is all of the letter, as the user is shown it.
func (l letter) String() string {
	text := "To: " + strings.Join(l.to, ", ") + "\n"
	if len(l.cc) > 0 {
		text += "Cc: " + strings.Join(l.cc, ", ") + "\n"
	}
	return text + "Subject: " + l.subject + "\n\n" + l.body
}

// compose marks an automatic letter as RFC 3834 says, so that other programs do not answer it.
func (l letter) compose(from *mail.Address, automatic bool) Outgoing {
	var raw bytes.Buffer
	field := func(name, value string) {
		if value != "" {
			raw.WriteString(name + ": " + value + "\r\n")
		}
	}
	field("From", from.String())
	field("To", strings.Join(l.to, ",\r\n "))
	field("Cc", strings.Join(l.cc, ",\r\n "))
	field("Subject", encodeWords(l.subject))
	field("Date", time.Now().Format(time.RFC1123Z))
	field("Message-ID", "<"+rand.Text()+"@"+domainOf(from.Address)+">")
	if len(l.references) > 0 {
		field("In-Reply-To", l.references[len(l.references)-1])
		field("References", strings.Join(l.references, "\r\n "))
	}
	if automatic {
		field("Auto-Submitted", "auto-replied")
	}
	raw.WriteString("MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n")
	body := quotedprintable.NewWriter(&raw)
	_, _ = body.Write([]byte(strings.TrimSuffix(l.body, "\n") + "\n")) // a buffer takes all
	_ = body.Close()
	return Outgoing{Raw: raw.Bytes(), From: from.Address, Recipients: l.recipients(), Answers: l.answers}
}

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }

// withASCIIDomain spells a domain as every server takes it, and so that none can pass for another in the question.
func withASCIIDomain(address string) string {
	domain := domainOf(address)
	ascii, err := idna.Lookup.ToASCII(domain)
	if err != nil || strings.ToLower(domain) == ascii {
		return address
	}
	return strings.TrimSuffix(address, domain) + ascii
}

// encodeWords also encodes a text that looks encoded, which package mime would leave for the recipient to decode.
func encodeWords(text string) string {
	if !strings.Contains(text, "=?") && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	var words []string
	for text != "" {
		piece := strings.ToValidUTF8(text[:min(len(text), 39)], "") // which keeps a line within 76 characters
		words, text = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(piece))+"?="), text[len(piece):]
	}
	return strings.Join(words, "\r\n ")
}
