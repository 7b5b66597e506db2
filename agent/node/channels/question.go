package channels

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sven/agent"
	"sven/tools/neat"
)

// A question's code, such as k47, ties a typed answer to it. The letters are those that no font confuses with a digit.
const (
	codeLetters = "abcdefghjkmnpqrstuvwxyz"
	codes       = uint32(len(codeLetters) * 90)
	// mostQuestionBytes is what a person can still read through in a chat.
	mostQuestionBytes = 32 << 10
)

// question waits in a chat for one answer. It does not outlive the node: a turn that is taken up again asks anew.
type question struct {
	// text is Markdown.
	text    string
	choices []choice
	// legend spells out the buttons whose labels are cut short.
	legend string
	// typed, if set, reads an answer that is not one of the choices' words.
	typed func(text string) (choice, error)
	// hint says how to type such an answer.
	hint string
	// unattended work has a question wait beside the chat's own talk.
	unattended bool
	patience   time.Duration

	code, token string
	// senders, if there are any, alone may answer.
	senders []string
	// bare is true if an answer needs no code, and shownAt is when one can first be meant for it.
	bare    bool
	shownAt time.Time
	// closed is closed once answer is set.
	closed chan struct{}
	answer choice
}

// choice is an answer, with its button's label, the words that type it, and its meaning at length.
type choice struct {
	label   string
	words   []string
	meaning string
	values  []string
	refuses bool
}

// asking reports whether the chat's own turn waits for the user. Call it under the guard.
func (c *chat) asking() bool {
	return slices.ContainsFunc(c.questions, func(q *question) bool { return !q.unattended })
}

// ask puts a question, waits for its answer, and then shows in its message what became of it.
func (c *chat) ask(ctx context.Context, q *question) (answer choice, err error) {
	if len(q.text) > mostQuestionBytes {
		return answer, fmt.Errorf("it is too long to be read in a chat, at over %d KiB; do it in smaller steps", mostQuestionBytes>>10)
	}
	kept, err := c.kept()
	if err != nil {
		return answer, err
	}
	defer c.hold(c.address.Chat).release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(errors.New("the node is stopping")) })()
	c.raise(q, kept.User == "")

	// The user's time starts when they can see the question.
	timer := time.AfterFunc(max(q.patience, callLimit), func() { cancel(errors.New("the question could not be delivered to the chat")) })
	defer timer.Stop()
	var id string
	var last Part
	lapsed := fmt.Errorf("the user did not answer within %s", span(q.patience))
	sent := make(chan error, 1)
	c.addErrand(func() {
		var err error
		id, last, err = c.put(ctx, q)
		sent <- err
	})
	var lapse <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-q.closed:
			cancel(nil)
		case err := <-sent:
			if timer.Stop(); err != nil {
				cancel(fmt.Errorf("the question could not be delivered to the chat: %w", err))
			}
			lapse = time.After(q.patience)
		case <-lapse:
			cancel(lapsed)
		case <-ctx.Done():
		}
	}
	outcome := "Withdrawn."
	switch err = context.Cause(ctx); {
	case !c.settle(q, choice{}): // an answer was first
		answer, outcome, err = q.answer, q.answer.meaning, nil
	case errors.Is(err, lapsed):
		outcome = "No answer came in " + span(q.patience) + ", which means no."
	case errors.Is(err, agent.ErrSettled):
		outcome = "Answered elsewhere."
	}
	c.addErrand(func() { c.conclude(q, id, last, outcome) })
	return answer, err
}

func (c *chat) raise(q *question, shared bool) {
	number := c.asked.Add(1) * 97 % codes // neighbours differ in more than a slip of the thumb
	q.code, q.token = fmt.Sprintf("%c%d", codeLetters[number/90], 10+number%90), rand.Text()
	q.closed = make(chan struct{})
	c.guard.Lock()
	defer c.guard.Unlock()
	if shared && !q.unattended {
		for _, waiting := range c.pending {
			q.senders = append(q.senders, waiting.sender)
		}
		if owner, err := c.settings.owner(); err == nil && owner.Channel == c.Name {
			q.senders = append(q.senders, owner.Chat)
		}
	}
	q.bare = !shared && !q.unattended && (!c.doubtful || q.typed != nil)
	c.questions, c.doubtful = append(c.questions, q), true
}

// settle closes a question, and reports whether it was open.
func (c *chat) settle(q *question, answer choice) bool {
	c.guard.Lock()
	defer c.guard.Unlock()
	at := slices.Index(c.questions, q)
	if at >= 0 {
		c.questions = slices.Delete(c.questions, at, at+1)
		q.answer = answer
		close(q.closed)
	}
	return at >= 0
}

// put sends a question, and returns its last message.
func (c *chat) put(ctx context.Context, q *question) (id string, last Part, err error) {
	c.showTyping(false)
	var buttons []Button
	var ways []string
	for i, choice := range q.choices {
		buttons = append(buttons, Button{choice.label, q.token + strconv.Itoa(i)})
		ways = append(ways, fmt.Sprintf("- `%s %s`: %s", choice.words[0], q.code, literal(choice.meaning)))
	}
	hint := q.hint
	if hint != "" && !q.bare {
		hint += fmt.Sprintf(" End it with `%s`.", q.code)
	}
	text := neat.Paragraphs(q.text, q.legend, hint, "Answer within "+span(q.patience)+".")
	if !c.fits(buttons) {
		buttons, text = nil, neat.Paragraphs(q.text, "Reply within "+span(q.patience)+":\n"+strings.Join(ways, "\n"), hint)
	}
	parts := c.Adapter.Split(text)
	for i, part := range parts {
		out := Outgoing{Part: part, Key: partKey(q.token, i)}
		if i == len(parts)-1 {
			out.Buttons = buttons
			c.guard.Lock()
			q.shownAt = time.Now()
			c.guard.Unlock()
		}
		if id, err = c.send(ctx, c.address.Chat, out); err != nil {
			return "", last, err
		}
		last = part
	}
	return id, last, nil
}

func (c *chat) fits(buttons []Button) bool {
	buttoner, ok := c.Adapter.(Buttoner)
	return ok && len(buttons) <= buttoner.MostButtons()
}

// conclude takes a question's buttons away and adds its outcome, or else says that in a message of its own.
func (c *chat) conclude(q *question, id string, last Part, outcome string) {
	if last == (Part{}) {
		return
	}
	ctx, cancel := context.WithTimeout(c.life, glanceLimit)
	defer cancel()
	outcome = "→ " + literal(neat.Excerpt(outcome, 200))
	whole := c.Adapter.Split(neat.Paragraphs(q.text, outcome))
	if len(whole) == 1 && c.edit(ctx, id, Outgoing{Part: whole[0], Key: partKey(q.token, -1)}) == nil {
		return
	}
	if len(whole) > 1 {
		_ = c.edit(ctx, id, Outgoing{Part: last, Key: partKey(q.token, -1)}) // a button that stays settles nothing
	}
	for i, part := range c.Adapter.Split(outcome) {
		_, _ = c.send(ctx, c.address.Chat, Outgoing{Part: part, Key: partKey(q.token, -2-i)}) // the turn's answer says more
	}
}
