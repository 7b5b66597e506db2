package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent/model"
	"sven/agent/prompt"
	"sven/tools"
	"sven/tools/neat"
)

const (
	prunedResult = "[old output removed to save room; call the tool again if you need it]"
	// A request under smallRequest fits any model, so it need not wait to learn the limit.
	smallRequest = 3500
	// assumedLimit sizes the pieces of a summary for a model whose limit is unknown.
	assumedLimit = 64_000
	maxSummary   = 8000
	// A summary sees this many bytes of each call and result.
	excerptSize = 2000
)

// Compaction is how a conversation is kept within the model's context.
type Compaction struct {
	// It starts when a request fills Threshold less Reserve of the limit.
	Threshold, Reserve float64
	// KeepRecent is how many messages stay as they are, if they fit.
	KeepRecent int
	Strategy   string
}

// compacted shortens what the model is sent. The entries before it stay stored.
type compacted struct {
	// Keep is how many of the newest messages stay as they are.
	Keep int `json:"keep"`
	// ResultSize, if set, is the bytes that each result among them is cut to.
	ResultSize int `json:"result_size,omitzero"`
	// Summary replaces the others. Without one they only lose their tool output.
	Summary string `json:"summary,omitzero"`
}

func (compacted) kind() string { return "compacted" }

func (e compacted) fold(t *transcript) {
	t.closeCalls()
	cut := max(0, len(t.messages)-e.Keep)
	kept := clipResults(t.messages[cut:], e.ResultSize)
	if t.last = (model.Usage{}); e.Summary == "" {
		t.messages = slices.Concat(withoutOutput(t.messages[:cut]), kept)
		return
	}
	note := "This summary replaces the earlier part of the conversation.\n\n" + e.Summary
	if len(t.todos) > 0 {
		note += "\n\nThe to-do list:\n" + listTodos(t.todos)
	}
	var request []model.Part
	if t.requestAt < cut {
		note, request = note+"\n\nThe user's latest request follows, word for word.", t.request
	}
	opening := &model.Message{Role: model.User, Parts: append([]model.Part{{Text: tagged(note), Aside: true}}, request...)}
	t.messages = append([]*model.Message{opening}, kept...)
	t.requestAt, t.told = max(0, t.requestAt-cut+1), nil
}

// changeResults returns the messages with the results that change replaces.
func changeResults(messages []*model.Message, change func(model.Result) *model.Result) []*model.Message {
	changed := slices.Clone(messages)
	for i, message := range messages {
		parts := slices.Clone(message.Parts)
		for j, part := range parts {
			if part.Result == nil {
				continue
			}
			if result := change(*part.Result); result != nil {
				parts[j].Result, changed[i] = result, &model.Message{Role: message.Role, Parts: parts}
			}
		}
	}
	return changed
}

func withoutOutput(messages []*model.Message) []*model.Message {
	return changeResults(messages, func(result model.Result) *model.Result {
		if len(result.Text) <= 4*len(prunedResult) && result.Images == nil {
			return nil
		}
		result.Text, result.Images = prunedResult, nil
		return &result
	})
}

func clipResults(messages []*model.Message, size int) []*model.Message {
	return changeResults(messages, func(result model.Result) *model.Result {
		if size == 0 || len(result.Text) <= size {
			return nil
		}
		result.Text = tools.Clip(result.Text, size)
		return &result
	})
}

func (r *run) compactionPoint(limit int) int {
	return int(float64(limit) * max(r.kit.Compaction.Threshold-r.kit.Compaction.Reserve, 0.1))
}

// makeRoom compacts a conversation that is close to the limit, and reports whether it did.
// It refuses one that is past the window, since some servers would cut it without a word.
func (r *run) makeRoom() (shortened bool, err error) {
	request := r.request()
	used := r.used(request)
	if used < smallRequest && len(request.Messages) == 1 {
		return false, nil
	}
	if limit := r.limit(); limit == 0 || used < r.compactionPoint(limit) {
		return false, nil
	}
	if shortened, err = r.compact(false, ""); shortened {
		if err := r.tellNews(); err != nil {
			return false, err
		}
	}
	window := r.provider().Info().Window
	switch fits := window == 0 || measure(r.request()).total() < window; {
	case !fits:
		return false, cmp.Or(err, fmt.Errorf("%w, which takes %d tokens", model.ErrOverflow, window))
	case err != nil && !r.mustStop(err) && r.overflows == 0:
		r.notify("The conversation could not be compacted: " + err.Error())
		return false, nil
	}
	return shortened, err
}

// compact drops old tool output and, if that is not enough or the user asked, summarises. It reports whether it did either.
func (r *run) compact(asked bool, focus string) (bool, error) {
	limit, request, messages := cmp.Or(r.limit(), assumedLimit), r.request(), r.log.messages
	before, estimate := r.used(request), measure(request).total()
	// The vendor's count may be well above the estimate, as it is for Chinese text.
	scaled := func(tokens int) int { return tokens * before / max(1, estimate) }
	sizeOf := func(messages []*model.Message) int { return scaled(measureMessages(messages).total()) }

	entry := r.planCompaction(limit)
	old, kept := messages[:len(messages)-entry.Keep], messages[len(messages)-entry.Keep:]
	pruning := sizeOf(messages) - sizeOf(withoutOutput(old)) - sizeOf(clipResults(kept, entry.ResultSize))
	summarisable := sizeOf(withoutOutput(old))
	if r.log.requestAt < len(old) {
		summarisable -= sizeOf([]*model.Message{{Parts: r.log.request}})
	}
	// A summary of little more than the last summary would save nothing.
	worthSummary := summarisable > limit/10 && len(old) > 1 && before-pruning > r.compactionPoint(limit)*2/3
	if asked {
		worthSummary = len(old) > 1 || len(old) == 1 && !old[0].Parts[0].Aside
	}
	if !worthSummary && (asked || pruning < limit/20) {
		return false, nil
	}

	event := Compacted{ID: fmt.Sprint("compaction-", r.log.newest), Strategy: "pruned", Before: before}
	var err error
	if worthSummary {
		event.Strategy = r.kit.Compaction.Strategy
		r.audience.emit(Compacting{ID: event.ID})
		entry.Summary, err = r.summarize(render(old), focus)
	}
	if err == nil {
		err = r.log.append(r.lock, entry)
	}
	event.After, event.Summary, event.Err = scaled(measure(r.request()).total()), entry.Summary, err
	r.audience.emit(event)
	return err == nil, err
}

// planCompaction keeps the newest messages that fit a quarter of the limit, from a reply onwards so that
// calls stay with their results. Results that the model has not seen yet are kept in any case, if need be cut.
func (r *run) planCompaction(limit int) (plan compacted) {
	messages, room := r.log.messages, limit/4
	for keep := 1; keep < len(messages) && keep <= r.kit.Compaction.KeepRecent; keep++ {
		oldest := messages[len(messages)-keep:][:1]
		if room -= measureMessages(oldest).total(); room >= 0 && oldest[0].Role == model.Assistant {
			plan.Keep = keep
		}
	}
	if last := len(messages) - 1; plan.Keep == 0 && last > 1 && messages[last].Role == model.User {
		if calls := len(messages[last-1].Calls()); calls > 0 && measureMessages(messages[last-1:last]).total() < limit/4 {
			plan.Keep, plan.ResultSize = 2, max(minResult, limit/4*bytesPerToken/calls)
		}
	}
	return plan
}

// summarize reads a transcript in pieces that fit the model, each with the summary of those before it.
func (r *run) summarize(texts []string, focus string) (summary string, err error) {
	for rest := ""; rest != "" || len(texts) > 0; {
		limit := cmp.Or(r.limit(), assumedLimit)
		size := max(limit/2*bytesPerToken, minResult)
		rest, texts = topUp(rest, texts, size)
		piece, length := firstPiece(rest, size), min(limit/6, maxSummary)
		text := "<transcript>\n" + piece + "\n</transcript>"
		if summary != "" {
			text = "<summary_so_far>\n" + summary + "\n</summary_so_far>\n\n" + text
		}
		system := prompt.Summary(r.kit.Compaction.Strategy, focus, length/2)
		next, stop, err := r.meter.ask(r.ctx, r.provider(), "summary", system, text, length)
		switch {
		case errors.Is(err, model.ErrOverflow):
			again := r.overflowed(err, tokens(len(text))*2/3)
			// Half the limit has failed, which is no passing trouble: the next try starts from here.
			if r.foundLimits[r.provider().Info().Spec()] = r.limit(); !again {
				return "", err
			}
		case err != nil:
			return "", err
		case next == "" || stop == model.Refused || stop == model.Truncated && tokens(len(next)) < length/3:
			return "", errors.New("the model wrote no usable summary, so nothing was changed")
		default:
			summary, rest = tools.Clip(next, 2*length*bytesPerToken), rest[len(piece):]
			r.overflows = min(r.overflows, 1)
		}
	}
	return summary, nil
}

// topUp adds the first of the texts to rest until that is over size, and returns the others.
func topUp(rest string, texts []string, size int) (string, []string) {
	joined := []string{rest}
	for length := len(rest); length <= size && len(texts) > 0; texts = texts[1:] {
		joined, length = append(joined, texts[0]), length+len(texts[0])
	}
	return strings.Join(joined, ""), texts
}

// firstPiece ends between lines where it can, and always between characters.
func firstPiece(text string, size int) string {
	if len(text) <= size {
		return text
	}
	if at := strings.LastIndexByte(text[:size], '\n'); at > size/2 {
		return text[:at+1]
	}
	return text[:neat.RuneStart(text, size)]
}

// render writes messages as text, since vendors refuse tool calls in a request that offers no tools.
func render(messages []*model.Message) (texts []string) {
	for _, message := range messages {
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				texts = append(texts, "[call] ", part.Call.Name, " ", tools.Clip(part.Call.Args, excerptSize), "\n")
			case part.Result != nil:
				texts = append(texts, "[tool result] ", tools.Clip(part.Result.Text, excerptSize), "\n")
			case part.Image != nil:
				texts = append(texts, "[image]\n")
			case part.Aside:
				texts = append(texts, "[context] ", part.Text, "\n")
			case part.Text != "":
				texts = append(texts, "[", string(message.Role), "] ", part.Text, "\n")
			}
		}
	}
	return texts
}

func (r *run) compactNow(focus string) (string, error) {
	if r.provider() == nil {
		return "", &SetupError{r.selected().err}
	}
	done, err := r.compact(true, focus)
	if !done && err == nil {
		return "There is nothing to compact.", nil
	}
	return "", err
}
