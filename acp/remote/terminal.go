package remote

import (
	"context"
	"errors"
	"io"
	"time"

	"sven/agent/headless"
	"sven/protocol"
	"sven/tools"
)

// Terminal is the client's end of a task.
type Terminal struct {
	Stdout, Stderr io.Writer
	Approve        tools.Approver
	Ask            tools.Filler
}

// Run has the node do a task, and cancels it when ctx ends or nobody reads the answer.
func (t Terminal) Run(ctx context.Context, link *Link, prompt string) headless.Result {
	defer link.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	talk, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	conn, ended := taskConn(link), make(chan outcome, 1)
	go func() {
		_ = conn.Notify(methodRun, text{prompt}) // a failure ends Serve
		<-ctx.Done()
		_ = conn.Notify(methodCancel, text{})
		time.AfterFunc(patience, hangUp)
	}()
	conn.Serve(talk, func(ctx context.Context, request *protocol.Request) (any, error) {
		switch request.Method {
		case methodAnswer:
			if err := show(t.Stdout, request); err != nil {
				cancel()
			}
		case methodRemark:
			return nil, show(t.Stderr, request)
		case methodEnd:
			defer hangUp()
			var end outcome
			if protocol.Decode(request.Params, &end) == nil {
				ended <- end
			}
		default:
			return t.answer(ctx, request)
		}
		return nil, nil
	})
	select {
	case end := <-ended:
		if end.Error != "" {
			return headless.Result{Code: end.Code, Err: errors.New(end.Error)}
		}
		return headless.Result{Code: end.Code}
	default:
		return headless.Result{Code: headless.ExitError, Err: link.lost("attach again")}
	}
}

func show(to io.Writer, request *protocol.Request) error {
	var piece text
	if err := protocol.Decode(request.Params, &piece); err != nil {
		return err
	}
	_, err := io.WriteString(to, piece.Text)
	return err
}

func (t Terminal) answer(ctx context.Context, request *protocol.Request) (given reply, err error) {
	if request.Method == methodAsk {
		var form tools.Form
		if err = protocol.Decode(request.Params, &form); err == nil {
			given.Filled, err = t.Ask(ctx, form)
		}
	} else {
		var asked approval
		if err = protocol.Decode(request.Params, &asked); err == nil {
			asked.Request.View.Arguments = asked.Arguments
			given.Answer, err = t.Approve(ctx, asked.Request)
		}
	}
	if given.Nobody, given.Declined = errors.Is(err, tools.ErrNobodyToAsk), errors.Is(err, tools.ErrDeclined); given.Nobody || given.Declined {
		return given, nil
	}
	return given, err
}
