package gdb

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"sven/tools"
	"sven/tools/gdb/mi"
)

func (s *session) listen(crashed func()) {
	defer close(s.silent)
	lines := bufio.NewScanner(s.process.Output)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		line := lines.Text()
		record, err := mi.Parse(line)
		if err != nil {
			record = mi.Record{Kind: mi.Console, Value: mi.Value{Text: line + "\n"}}
		}
		s.hear(record)
	}
	s.process.Stop(0)
	s.mu.Lock()
	last := &s.aside
	if s.pending != nil {
		last = &s.pending.output
	}
	s.trouble = fmt.Errorf("%w%s", errEnded, prefixed(": ", tools.Clip(strings.TrimSpace(last.text(s.ws)), 1000)))
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		s.trouble = fmt.Errorf("%w, as its answer was over %d MiB; ask for less at a time", errEnded, maxLine>>20)
	}
	closing := s.closing
	if closing {
		s.trouble = errors.New("another call closed this connection")
	}
	s.become(disconnected)
	s.mu.Unlock()
	if !closing {
		crashed()
	}
}

func (s *session) hear(record mi.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch kind, class := record.Kind, record.Class; {
	case kind == mi.Console, kind == mi.Target, kind == mi.Log:
		if kind == mi.Log {
			s.noticeLoss(record.Text)
		}
		s.print(record.Text)
	case kind == mi.Result:
		switch class {
		case "running":
			s.become(running)
		case "error":
			s.noticeLoss(record.Find("msg").Text)
		}
		if s.pending != nil && record.Token == s.token {
			s.deaf = s.pending.foreground && class == "running"
			s.pending.answered <- record
			s.pending = nil
		}
	case kind == mi.Exec && class == "running":
		s.become(running)
	case kind == mi.Exec && class == "stopped":
		s.noteStop(record.Value)
	case kind == mi.Notify && class == "thread-group-exited":
		s.become(exited)
	case kind == mi.Status && class == "download" && s.pending != nil:
		s.pending.showProgress(record.Value)
	}
}

func (s *session) print(text string) {
	if s.pending == nil {
		s.aside.add(text)
		return
	}
	if s.pending.output.add(text); s.pending.progress != nil {
		_, _ = io.WriteString(s.pending.progress, text) // a lost viewer does not stop a command
	}
}

// showProgress gives no percentage, since GDB's total counts the debug sections too. GDB reports at most twice a second.
func (r *request) showProgress(download mi.Value) {
	if sent, _ := strconv.Atoi(download.Find("total-sent").Text); sent > 0 && r.progress != nil {
		_, _ = fmt.Fprintf(r.progress, "%d KiB written\n", (sent+1023)>>10)
	}
}

// noticeLoss goes by GDB's words, since no record tells that a connection broke.
func (s *session) noticeLoss(message string) {
	starts := func(words string) bool { return strings.HasPrefix(message, words) }
	if starts("Remote connection closed") || starts("Remote communication error") || starts("Disconnected from target") {
		s.trouble = fmt.Errorf("%w (%s)", errLost, strings.TrimRight(message, ".\n"))
		s.become(disconnected)
	}
}
