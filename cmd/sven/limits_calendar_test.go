//go:build limits

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/tools/calendar/calendartest"
	"sven/tools/google/googletest"
)

// calDAVWorld has a calendar whose answers to queries report gives, from the stand-in's own.
func calDAVWorld(t *testing.T, events files, report func(w http.ResponseWriter, r *http.Request, answer string)) *at.World {
	dav := calendartest.NewCalDAV(events)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != "REPORT" || report == nil {
			dav.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		dav.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		report(w, r, answer.Body.String())
	}))
	t.Cleanup(server.Close)
	const config = "tools: {calendar: {url: %q, username: %q, password: %q}}"
	return nodeWorld(t, at.Setup{Env: list{"TZ=UTC"}, Config: fmt.Sprintf(config, server.URL, calendartest.User, calendartest.Password)})
}

func calendarView(w *at.World, days int) string {
	return toolSays(w, "calendar", "action=list", "start=2030-03-01", fmt.Sprint("days=", days))
}

func hourlyEvent(first time.Time, lines string) string {
	return calendartest.ICal(fmt.Sprint(first.Unix()), "DTSTART:"+first.Format("20060102T150405Z")+"\nDURATION:PT30M\nSUMMARY:Meeting\n"+lines)
}

func startOfTheView() time.Time { return time.Date(2030, 3, 1, 0, 0, 0, 0, time.UTC) }

func TestLimitACalDAVReply(t *testing.T) {
	events := files{}
	for i := range 40_000 {
		events[fmt.Sprint(i, ".ics")] = hourlyEvent(startOfTheView().Add(time.Duration(i)*time.Hour), "DESCRIPTION:"+textOfSize(1100))
	}
	var size atomic.Int64
	w := calDAVWorld(t, events, func(w http.ResponseWriter, _ *http.Request, answer string) {
		_, _ = io.WriteString(w, answer+strings.Repeat("\n", int(size.Load())-len(answer)))
	})
	takeTurns(t)
	size.Store(64<<20 + 1)
	at.Contains(t, calendarView(w, 1830), "more than 64 MiB; ask for a shorter time")
	size.Store(64 << 20)
	view := calendarView(w, 1830)
	at.Contains(t, view, fmt.Sprint(40_000-strings.Count(view, "Meeting"), " more do not fit. To see them, ask again with start 2030-03-"))
	equal(t, len(view)/1000, 16)
	at.Contains(t, calendarView(w, 1831), "from 1 to 1830")
}

func TestLimitACalDAVServerThatStalls(t *testing.T) {
	w := calDAVWorld(t, nil, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
	at.Contains(t, calendarView(w, 1), "no whole answer came in 2 minutes", "try again")
}

func TestLimitACalendarSeries(t *testing.T) {
	series := func(occurrences int) string {
		return hourlyEvent(startOfTheView().Add(time.Duration(24-occurrences)*time.Hour), "RRULE:FREQ=HOURLY")
	}
	t.Parallel()
	t.Run("at", func(t *testing.T) {
		equal(t, strings.Count(calendarView(calDAVWorld(t, files{"a.ics": series(499_900)}, nil), 1), "Meeting"), 24)
	})
	t.Run("past", func(t *testing.T) {
		w := calDAVWorld(t, files{"a.ics": series(500_001), "b.ics": hourlyEvent(startOfTheView(), "LOCATION:Kept")}, nil)
		at.Contains(t, calendarView(w, 1), "repeats more than 500000 times", "Kept")
	})
	t.Run("together", func(t *testing.T) {
		events := files{}
		for i := range 5 {
			events[fmt.Sprint(i, ".ics")] = series(24 + i)
		}
		w := calDAVWorld(t, events, nil)
		at.Contains(t, calendarView(w, 1666), "more do not fit")
		at.Contains(t, calendarView(w, 1667), "more than 200000 events in that time; ask for a shorter one")
	})
}

func TestLimitGoogleRetries(t *testing.T) {
	var calls atomic.Int32
	server := googletest.New(t, "calendar.events", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		googletest.Fail(w, http.StatusServiceUnavailable, "backendError", "No.")
	}))
	w := nodeWorld(t, at.Setup{Config: "tools: {calendar: " + googleSettings("google", server.Account()) + "}"})
	at.Contains(t, calendarView(w, 1831), "from 1 to 1830")
	at.Contains(t, calendarView(w, 1830), "usually passes")
	equal(t, calls.Load(), 4)
}
