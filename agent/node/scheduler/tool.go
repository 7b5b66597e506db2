package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent"
	"sven/agent/node/channels"
	"sven/agent/node/errand"
	"sven/agent/store"
	"sven/tools"
	"sven/tools/neat"
)

const (
	mostListed = 100
	mostRuns   = 10
)

// Desk is one conversation's way to the jobs.
type Desk struct {
	// Open gives the Book once it is needed.
	Open func() Book
	// Dir is where the conversation works.
	Dir string
	// Chat gives the address of the chat that the conversation belongs to, if any.
	Chat func() (string, error)
}

type arguments struct {
	Action    string `json:"action" enum:"create,list,delete,enable,disable,run,history"`
	Name      string `json:"name,omitzero" doc:"A few words"`
	Prompt    string `json:"prompt,omitzero" doc:"What to do at each run. It must stand alone: the run does not see this conversation"`
	Every     string `json:"every,omitzero" doc:"An interval, such as 90s, 2h, 1d or 1h 30m"`
	Cron      string `json:"cron,omitzero" doc:"minute hour day month weekday, such as 30 8 * * mon-fri"`
	At        string `json:"at,omitzero" doc:"One time, such as 2030-01-02 09:00, tomorrow 9am or in 20m"`
	Timezone  string `json:"timezone,omitzero" doc:"For cron and at, such as Europe/Oslo; by default the user's own"`
	DeliverTo string `json:"deliver_to,omitzero" doc:"Who gets each answer: channel:recipient, owner or none; by default this chat, if it is on a channel"`
	Isolated  bool   `json:"isolated,omitzero" doc:"Run in a new conversation in this folder, rather than in the node's main conversation and workspace"`
	JobID     string `json:"job_id,omitzero" doc:"A job's id or name"`
}

// Group holds the tool.
func (d Desk) Group() tools.Group {
	return tools.NewGroup("schedule", "reminders and recurring jobs.", []tools.Tool{tools.New("schedule",
		`Have a prompt run later or regularly, unattended, by sven node. create takes a prompt and exactly one of every, cron and at. `+
			`delete, enable, disable and run (once, now) take job_id. history shows the latest runs and their answers.
A run's last message is delivered as it is, so for a reminder write a prompt such as "Remind the user to call Ann". A run that answers just `+errand.Silence+` delivers nothing.`,
		d.prepare)})
}

func (d Desk) prepare(_ context.Context, args arguments) (*tools.Action, error) {
	book := d.Open()
	switch args.Action {
	case "create":
		return d.prepareCreate(book, args)
	case "list":
		return tools.Act(tools.Reads, tools.View{Title: "List the jobs", Kind: tools.KindRead}, func(context.Context) (string, error) { return book.listing() }), nil
	case "history":
		return &tools.Action{
			Effect: tools.Reads, View: tools.View{Title: "Show the latest runs", Kind: tools.KindRead},
			Run: func(context.Context, tools.Permit) (tools.Result, error) { return book.latest(args.JobID) },
		}, nil
	}
	wanted := cmp.Or(args.JobID, args.Name)
	if wanted == "" {
		return nil, fmt.Errorf("%s needs job_id; the action list shows the jobs", args.Action)
	}
	job, err := book.Find(wanted)
	if err != nil {
		return nil, err
	}
	view := tools.View{Title: fmt.Sprintf("%s the job “%s”", neat.Capital(args.Action), job.Name), Kind: tools.KindOther}
	return &tools.Action{Effect: tools.Learns, View: view, Run: func(_ context.Context, permit tools.Permit) (tools.Result, error) {
		if mode := permit.User.Consent.Stance().Mode; mode != tools.ModeAgent && job.Mode != string(mode) {
			return tools.Result{}, fmt.Errorf("in %s mode, only jobs that were made in that mode can be changed", mode)
		}
		text, err := ChangeFor(args.Action)(book, job)
		return tools.Result{Text: text}, err
	}}, nil
}

func (d Desk) prepareCreate(book Book, args arguments) (*tools.Action, error) {
	given := slices.DeleteFunc([]When{{Interval, args.Every, args.Timezone}, {Cron, args.Cron, args.Timezone}, {Once, args.At, args.Timezone}},
		func(when When) bool { return strings.TrimSpace(when.Rule) == "" })
	if len(given) != 1 {
		return nil, errors.New("create takes exactly one of every, cron and at")
	}
	chat, err := d.Chat()
	if err != nil {
		return nil, err
	}
	job, err := Draft(args.Name, given[0], store.Task{Prompt: args.Prompt, DeliverTo: cmp.Or(args.DeliverTo, chat), Isolated: args.Isolated})
	if err != nil {
		return nil, err
	}
	if job.Isolated {
		job.Dir = d.Dir
	}
	action := &tools.Action{Effect: tools.Learns, View: tools.View{Title: fmt.Sprintf("Schedule “%s” %s", job.Name, timing(job)), Kind: tools.KindOther}}
	if action.Arguments, err = shown(job); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", errand.Owner, chat}, job.DeliverTo) {
		to, _ := book.Directory.Address(job.DeliverTo) // its channel may be set up later, as Add tells the user
		action.Concerns = channels.Sender{Directory: book.Directory, Store: book.Store}.Concerns(to)
	}
	action.Run = func(_ context.Context, permit tools.Permit) (tools.Result, error) {
		stance := permit.User.Consent.Stance()
		Bind(&job.Task, stance.Mode, stance.AskBeforeEdits)
		text, err := book.Add(job)
		return tools.Result{Text: text}, err
	}
	return action, nil
}

// shown is what a user who is asked must see of a job.
func shown(job store.Job) (string, error) {
	text, err := json.Marshal(struct {
		Prompt    string `json:"prompt"`
		FirstRun  string `json:"first_run"`
		DeliverTo string `json:"deliver_to,omitzero"`
	}{job.Prompt, show(job.NextRun), job.DeliverTo}, jsontext.WithIndent("  "))
	return string(text), err
}

// Bind keeps a task within the limits of whoever makes it. The main conversation has its own, so a limited task runs apart.
func Bind(task *store.Task, mode tools.Mode, askFirst bool) {
	if mode != tools.ModeAgent {
		task.Mode = string(mode)
	}
	task.AskFirst, task.Isolated = askFirst, task.Isolated || task.Mode != "" || askFirst
}

func (b Book) listing() (string, error) {
	jobs, err := b.List(mostListed + 1)
	if err != nil || len(jobs) == 0 {
		return "There are no jobs.", err
	}
	text := Lines(jobs[:min(len(jobs), mostListed)], "")
	if len(jobs) > mostListed {
		text += "\nThere are more; `sven schedule list` shows all."
	}
	return b.told(text), nil
}

func (b Book) latest(job string) (tools.Result, error) {
	runs, err := b.History(job, mostRuns)
	return tools.Result{Text: Lines(runs, "Nothing has run yet."), Stranger: slices.ContainsFunc(runs, func(run Run) bool { return run.stranger })}, err
}

// Command is /schedule.
func (d Desk) Command() agent.Command {
	const hint = "list, history, or pause, resume, run or remove and a job"
	return agent.Command{Name: "schedule", Description: "Show or change the scheduled jobs", Hint: hint, Reply: func(_ context.Context, _ tools.User, argument string) (string, error) {
		verb, name, _ := strings.Cut(argument, " ")
		verb, book := strings.ToLower(verb), d.Open()
		switch change := ChangeFor(verb); {
		case verb == "" || verb == "list":
			text, err := book.listing()
			return tools.Fence("text", text), err
		case verb == "history":
			runs, err := book.latest(name)
			return tools.Fence("text", runs.Text), err
		case change != nil && name != "":
			job, err := book.Find(name)
			if err != nil {
				return "", err
			}
			return change(book, job)
		}
		return "/schedule takes " + hint + ". To add a job, just ask for it.", nil
	}}
}
