package largecontext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"sven/tools"
	"sven/tools/neat"
)

const (
	// More requests than unaskedRequests, or more text than unaskedBytes, need the user's approval.
	unaskedRequests, unaskedBytes = 100, 4 << 20
	maxRequests                   = 5000
	// leastSplit is the size below which a chunk is not what makes a request too large.
	leastSplit = 1000
	// After so many chunks in a row have failed, the rest would too.
	maxFailures = 5
	// answerTokens caps what is said of one chunk.
	answerTokens = 4096
)

// panel puts chunks to a model side by side, for one call.
type panel struct {
	*Settings
	tools.Permit

	mu sync.Mutex
	// fits is the largest size that the model is not known to refuse.
	fits     int
	failures int
	// stopped is why no more requests are made.
	stopped error
}

// question makes the request for chunk number i, or for a piece of it.
type question func(i int, c chunk, piece bool) tools.Consultation

// answer is what became of a chunk or of a piece of one.
type answer struct {
	extent
	index int
	text  string
	// flaw says why the text is missing or not whole.
	flaw string
}

func (s *shelf) panel(permit tools.Permit) (*panel, error) {
	if permit.Consult == nil {
		return nil, errors.New("this needs a model, and none is at hand; use context_grep and context_read")
	}
	return &panel{Settings: s.settings, Permit: permit, fits: math.MaxInt}, nil
}

// admit lets no costly job start unknown to the user.
func (p *panel) admit(ctx context.Context, view tools.View, chunks []chunk) error {
	size := 0
	for _, c := range chunks {
		size += c.size()
	}
	if len(chunks) <= unaskedRequests && size <= unaskedBytes {
		return nil
	}
	cost := fmt.Sprintf("%s, with %s of text (about %d thousand tokens)", neat.Count(len(chunks), "model request"), sized(size), size/4000)
	if len(chunks) > maxRequests {
		return fmt.Errorf("this would take %s, and the most is %d requests. Raise chunk_lines. %s", cost, maxRequests, howToNarrow)
	}
	switch p.User.Consent.Stance().Approvals {
	case tools.ApprovalsOff:
		p.User.Notify(view.Title + ": " + cost + ".")
		return nil
	case tools.ApprovalsAsk:
		request := tools.Request{View: view, Reason: "This takes " + cost + ".", Answers: []tools.Answer{tools.Once, tools.Deny}}
		if answer, err := p.User.Approve(ctx, request); err == nil && answer == tools.Once {
			return nil
		}
	case tools.ApprovalsDeny:
	}
	return fmt.Errorf("this would take %s. Over %d requests or %d MiB need the user's approval, and none was given, so do not send it all in parts either. %s",
		cost, unaskedRequests, unaskedBytes>>20, howToNarrow)
}

// askAll returns, in order, answers that cover every chunk, whatever went wrong.
func (p *panel) askAll(ctx context.Context, stage string, chunks []chunk, parallel int, ask question) []answer {
	answers, done := make([][]answer, len(chunks)), 0
	fmt.Fprintf(p.Output, "%s%s to read\n", stage, neat.Count(len(chunks), "chunk"))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, c := range chunks {
		group.Go(func() error {
			answers[i] = p.ask(ctx, i, c, false, ask)
			p.mu.Lock()
			defer p.mu.Unlock()
			const reports = 50
			if done++; p.stopped == nil && done*reports/len(chunks) > (done-1)*reports/len(chunks) {
				fmt.Fprintf(p.Output, "%s%d of %d done\n", stage, done, len(chunks))
			}
			return nil
		})
	}
	_ = group.Wait() // a failure is in its answer
	return slices.Concat(answers...)
}

// ask tries a chunk twice, and in halves if it is too large for the model.
func (p *panel) ask(ctx context.Context, i int, c chunk, piece bool, ask question) []answer {
	result, size := answer{extent: c.extent(), index: i}, c.size()
	var err error
	for tries := 0; tries < 2; {
		fits, stopped := p.state(ctx)
		if stopped != nil {
			result.flaw = "not answered: " + stopped.Error()
			return []answer{result}
		} else if size > fits {
			head, tail := c.halves()
			return append(p.ask(ctx, i, head, true, ask), p.ask(ctx, i, tail, true, ask)...)
		}
		var cut bool
		if result.text, cut, err = p.consult(ctx, ask(i, c, piece)); cut && err == nil {
			result.flaw = "the answer was cut short; ask for less, or in smaller chunks"
		}
		p.mu.Lock()
		switch {
		case err == nil:
			p.failures, tries = 0, 2
		case ctx.Err() != nil:
		case p.Final(err):
			p.stopped = cmp.Or(p.stopped, err)
		case p.TooLarge(err) && size > leastSplit:
			p.fits = min(p.fits, max(leastSplit, size*3/4))
		default:
			if tries++; tries == 2 {
				result.flaw = "not answered after two tries: " + err.Error()
				if p.failures++; p.failures == maxFailures {
					p.stopped = cmp.Or(p.stopped, fmt.Errorf("stopped after %d chunks in a row had failed", maxFailures))
				}
			}
		}
		p.mu.Unlock()
	}
	return []answer{result}
}

func (p *panel) state(ctx context.Context) (fits int, stopped error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped == nil && ctx.Err() != nil {
		p.stopped = errors.New("the call was cancelled")
	}
	return p.fits, p.stopped
}

func (p *panel) consult(ctx context.Context, request tools.Consultation) (text string, cut bool, err error) {
	if p.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, p.Timeout)
		defer cancel()
	}
	text, cut, err = p.Consult(ctx, request)
	switch text = tools.Mend(strings.TrimSpace(text)); {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", false, fmt.Errorf("no answer within %s (tools.context.sub_query_timeout_secs)", p.Timeout)
	case err != nil:
		return "", false, err
	case text == "":
		return "", false, errors.New("the model's answer was empty")
	}
	return text, cut, nil
}
