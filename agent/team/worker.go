package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"sven/agent"
	"sven/agent/store"
	"sven/tools"
)

// Worker is a member, in its own process.
type Worker struct {
	*Board
	Member store.Member
	Profile
	Engine *agent.Engine
	// Delegate has the member's peer do a task. The same key never runs twice.
	Delegate func(ctx context.Context, key, text string, mode tools.Mode, progress io.Writer) (answer string, spend store.Spend, err error)
	// Lasting reports whether an error will meet every request to the member's model.
	Lasting func(error) bool
	// Mask hides secrets.
	Mask func(string) string
	// Echo, if set, is given each entry of the log.
	Echo func(string)

	// lock stays open, so that the others see the life end only when the process has.
	lock *os.File
	log  journal
	// job is the task in hand.
	job atomic.Pointer[job]
}

// Resume makes this process the member that was spawned with that life.
func (b *Board) Resume(name, life string) (*Worker, error) {
	var held, wanted unix.Stat_t
	if unix.Fstat(lifeDescriptor, &held) != nil || unix.Stat(b.path(lives, life), &wanted) != nil || held.Ino != wanted.Ino || held.Dev != wanted.Dev {
		return nil, errors.New("--team-life is for the processes that sven starts itself; leave it out")
	}
	unix.CloseOnExec(lifeDescriptor)
	return b.worker(name, os.NewFile(lifeDescriptor, life))
}

// Join makes this process a new member.
func (b *Board) Join(ctx context.Context, recruit Recruit) (*Worker, error) {
	life, lock, err := b.enlist(ctx, &recruit, maxMembers)
	if err == nil {
		err = b.Store.SetMemberPID(b.ID, life, os.Getpid())
	}
	if err != nil {
		return nil, err
	}
	b.ring()
	return b.worker(recruit.Name, lock)
}

func (b *Board) worker(name string, lock *os.File) (*Worker, error) {
	member, profile, err := b.member(name)
	return &Worker{Board: b, Member: member, Profile: profile, lock: lock}, err
}

func (w *Worker) leads() bool { return w.Member.Role == leadRole }

// Run takes task after task, until the member is closed, has long been idle, or ctx ends.
func (w *Worker) Run(ctx context.Context) error {
	file, err := w.openLog(w.Member.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	w.log = journal{file, w.Mask, w.Echo}
	e, err := w.listen(w.Member.Life)
	if err != nil {
		return err
	}
	w.log.note("%s has joined the team %s, in %s mode.", w.Member.Name, w.Name, w.Rights.Mode)
	reason, err := w.serve(ctx, e)
	if err != nil {
		reason = "failed: " + oneLine(w.Mask(err.Error()))
	}
	w.log.note("%s %s.", w.Member.Name, reason)
	e.close()
	return errors.Join(err, w.Store.CloseMember(w.ID, w.Member.Life, reason))
}

// dismissal says why the member must end, if it must.
func (w *Worker) dismissal(ctx context.Context, r roll) string {
	at := slices.IndexFunc(r.members, func(member store.Member) bool { return member.Life == w.Member.Life })
	switch {
	case at < 0:
		return "was removed"
	case ctx.Err() != nil:
		return "was ended by a signal"
	}
	return r.members[at].Closed
}

// serve returns why the member has ended.
func (w *Worker) serve(ctx context.Context, e *ear) (reason string, err error) {
	// A fault that outlasts all attempts at one task is the member's own, and must not fail the whole board.
	const maxFaults = store.MaxLosses + 1
	faults, idle, lastWork := 0, time.Duration(w.IdleSecs)*time.Second, time.Now()
	for {
		r, err := w.rollCall()
		if err != nil {
			return "", err
		}
		if reason := w.dismissal(ctx, r); reason != "" {
			return reason, nil
		}
		if team, err := w.current(); err != nil || spent(team) {
			return "reached the team's token budget", err
		}
		claimed, err := w.Store.ClaimTeamTask(w.ID, store.Claimant{
			Name: w.Member.Name, Claim: w.Member.Life, Counted: !w.leads(), OwnOnly: w.leads(), Now: now(), Lease: uptime() + w.lease().Microseconds(),
		})
		if err != nil {
			return "", err
		}
		if claimed == nil {
			if r.held == nil && time.Since(lastWork) >= idle {
				return fmt.Sprintf("had nothing to do for %d seconds", w.IdleSecs), nil
			}
			e.await(ctx, r, idle-time.Since(lastWork)%idle)
			if r.held != nil {
				lastWork = time.Now()
			}
			continue
		}
		w.ring()
		result := w.attend(ctx, e, claimed[0])
		if err := w.record(claimed[0], result); err != nil {
			return "", err
		}
		if faults++; result.fault == nil {
			faults = 0
		}
		if result.quits || faults == maxFaults {
			return "", result.fault
		}
		lastWork = time.Now()
	}
}

// result is what came of a task. The state pending hands it back.
type result struct {
	state      store.TaskState
	text, head string
	stranger   bool
	// cancelled is true of work that was called off, which a peer must then take as new.
	cancelled bool
	// fault is a failure that another attempt may not meet. It is blameless if any task
	// would have met it, and quits is true if this member would meet it again.
	fault            error
	blameless, quits bool
}

// attend does a task while it keeps its lease, and stops when the task is no longer its own.
func (w *Worker) attend(ctx context.Context, e *ear, task store.TeamTask) (r result) {
	w.log.trim()
	w.log.note("Began %s.", label(task))
	working, stop := context.WithCancel(ctx)
	defer stop()
	attending, done := context.WithCancel(context.WithoutCancel(ctx))
	j := &job{Worker: w, task: task}
	j.stir()
	go func() {
		defer done()
		r = j.do(working)
	}()
	renewed := time.Now()
	for {
		if e.await(attending, roll{}, w.lease()/3-time.Since(renewed)); attending.Err() != nil {
			return r
		}
		var err error
		if time.Since(renewed) >= w.lease()/3 {
			if renewed = time.Now(); !j.hangs() {
				err = w.Store.RenewClaims(w.ID, w.Member.Life, uptime()+w.lease().Microseconds())
			}
		}
		present, unread := w.rollCall()
		if err = cmp.Or(err, unread); err != nil {
			w.log.note("The board cannot be reached: %v", err)
		} else if w.dismissal(ctx, present) != "" || !j.heldIn(present) {
			stop()
		}
	}
}

// record puts a result on the board.
func (w *Worker) record(task store.TeamTask, r result) error {
	if r.fault != nil {
		w.log.note("Could not do %s: %v", label(task), r.fault)
	}
	if r.fault != nil && !r.blameless {
		defer w.ring()
		return errors.Join(w.expose(r.stranger), w.Store.LoseClaim(w.ID, task.Claim, "met an error: "+oneLine(w.Mask(r.fault.Error())), now()))
	}
	task.State, task.Outcome, task.Head, task.Stranger = r.state, tools.Clip(w.Mask(r.text), maxText), r.head, r.stranger
	if r.cancelled {
		task.Revision++
	}
	switch err := w.settle(task); {
	case errors.Is(err, errNotHeld):
		w.log.note("Dropped %s, which was cancelled or has passed to another.", label(task))
	case err != nil:
		return err
	case r.state == store.TaskPending:
		w.log.note("Handed %s back. %s", label(task), r.text)
	default:
		w.log.note("%s is %s: %s", label(task), r.state, task.Outcome)
	}
	return nil
}
