package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"sven/agent/model"
	"sven/tools"
)

// This file says when the background review runs. reviewer.go runs it.

const (
	// reviewDelay lets a quick next prompt pass, which would cancel a request that is then paid for in vain.
	reviewDelay   = 2 * time.Second
	reviewTimeout = 5 * time.Minute
)

// Learning sets up the background review. Its zero value has none.
type Learning struct {
	// Memory is reviewed every so many turns, and Skills every so many rounds of tool calls.
	Memory, Skills Subject
	// Hold keeps for a later turn a notice that the user may have missed.
	Hold func(notice string)
}

// Subject is something that a review can improve.
type Subject struct {
	// Every is 0 for never.
	Every int
	// Open gives what is known so far, and the tools that change it.
	Open func() (known string, tools []tools.Tool)
}

func (s Subject) due(count int) bool { return s.Every > 0 && count >= s.Every }

// IdleDropper is a Client that may not show what it is sent between turns.
type IdleDropper interface{ DropsIdleText() bool }

// learning lets a cancelled review end before the next begins.
type learning struct{ sync.Mutex }

// learnLater counts a finished turn, and starts a review if one is due. The next prompt
// cancels it, as it does a title, and the review is then due again after that turn.
func (r *run) learnLater() {
	settings := r.kit.Learning
	if settings.Memory.Every <= 0 && settings.Skills.Every <= 0 || r.provider().Info().Scripted {
		return
	}
	reviewer, turns, steps := r.reviewer(), slices.Clone(r.log.turns), r.stepsToReview()
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.life, reviewTimeout)
	if len(r.queue) > 1 {
		cancel()
	}
	stopTitle := r.stopTitle
	r.stopTitle = func() {
		stopTitle()
		cancel()
		r.stopTitle = func() {}
	}
	reviewer.ctx = ctx
	r.background.Go(func() {
		defer cancel()
		r.learning.Lock()
		defer r.learning.Unlock()
		if err := reviewer.learn(turns, steps); err != nil {
			reviewer.report(slog.LevelWarn, "memory", "review failed", "error", err)
		}
	})
}

// stepsToReview counts the turn's rounds of tool calls, unless the review may not read them.
func (r *run) stepsToReview() (steps int) {
	for _, message := range r.log.messages[min(r.log.requestAt, len(r.log.messages)):] {
		if !r.log.exposed && message.Role == model.Assistant && len(message.Calls()) > 0 {
			steps++
		}
	}
	return steps
}

func (v *reviewer) learn(turns []turnMark, steps int) (err error) {
	defer RecoverInto(&err)
	db, settings := v.engine.Store, v.kit.Learning
	reviewed, err := db.Reviewed(v.ID)
	if reviewed.Steps += steps; err == nil && steps > 0 {
		err = db.SetReviewed(v.ID, reviewed)
	}
	if err != nil {
		return err
	}
	since := func(at int64) int {
		return len(slices.DeleteFunc(slices.Clone(turns), func(turn turnMark) bool { return turn.number <= at }))
	}
	memoryDue, skillsDue := settings.Memory.due(since(reviewed.MemoryAt)), settings.Skills.due(reviewed.Steps)
	unread := 0
	if memoryDue {
		unread, reviewed.MemoryAt = since(reviewed.MemoryAt), v.head
	}
	if skillsDue {
		unread, reviewed.SkillsAt, reviewed.Steps = max(unread, since(reviewed.SkillsAt)), v.head, 0
	}
	if unread == 0 {
		return nil
	}
	select {
	case <-v.ctx.Done():
		return nil
	case <-time.After(reviewDelay):
	}
	err = v.review(unread, memoryDue, skillsDue)
	if _, spent := errors.AsType[overBudget](err); spent || errors.Is(err, context.Canceled) {
		v.report(slog.LevelInfo, "memory", "review put off", "reason", err)
		return nil
	}
	v.report(slog.LevelInfo, "memory", "review ended")
	// One that failed is not tried again: it could fail, at a cost, after every turn.
	return errors.Join(err, db.SetReviewed(v.ID, reviewed))
}
