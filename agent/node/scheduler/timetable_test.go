package scheduler

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sven/agent/store"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestTimetables(t *testing.T) {
	const newYork, friday = "America/New_York", "2027-01-01T10:00:00-05:00"
	for _, c := range []struct{ when, zone, from, want string }{
		// cron/time-zone
		{"0 9 * * *", newYork, "2026-03-07T00:00:00-05:00", "03-07 09:00:00 EST|03-08 09:00:00 EDT|03-09 09:00:00 EDT"},
		{"30 2 * * *", newYork, "2026-03-07T00:00:00-05:00", "03-07 02:30:00 EST|03-08 03:00:00 EDT|03-09 02:30:00 EDT"},
		{"30 1 * * *", newYork, "2026-10-31T00:00:00-04:00", "10-31 01:30:00 EDT|11-01 01:30:00 EDT|11-02 01:30:00 EST"},
		{"30 1 * * *", newYork, "2026-11-01T01:10:00-05:00", "11-02 01:30:00 EST"},
		{"30 * * * *", newYork, "2026-11-01T01:00:00-04:00", "11-01 01:30:00 EDT|11-01 01:30:00 EST|11-01 02:30:00 EST"},
		{"0,30 2,3 * * *", newYork, "2026-03-08T00:00:00-05:00", "03-08 03:00:00 EDT|03-08 03:30:00 EDT|03-09 02:00:00 EDT"},
		{"@daily", "america/havana", "2026-03-07T12:00:00-05:00", "03-08 01:00:00 CDT|03-09 00:00:00 CDT"},
		{"30 2 * * *", "Europe/Oslo", "2026-10-25T00:00:00+02:00", "10-25 02:30:00 CEST|10-26 02:30:00 CET"},
		{"CRON_TZ=Asia/Tokyo 0 9 * * *", "utc", friday, "01-02 00:00:00 UTC"},
		{"*/20 * * * * *", newYork, friday, "01-01 10:00:20 EST|01-01 10:00:40 EST"},
		{"0 0 9 1 jan * 2040,2050", newYork, friday, "01-01 09:00:00 EST|01-01 09:00:00 EST|never"},
		{"0 0 9 * * * 2020", newYork, friday, "never"},
		{"0 0 30 2 *", newYork, friday, "never"},
		{"0 9 * * 7", newYork, friday, "01-03 09:00:00 EST|01-10 09:00:00 EST"},
		{"cron 0 9 * * SAT-SUN", newYork, friday, "01-02 09:00:00 EST|01-03 09:00:00 EST|01-09 09:00:00 EST"},
		{"daily at 9 am", newYork, friday, "01-02 09:00:00 EST|01-03 09:00:00 EST"},
		{"every weekday at 8:15", newYork, friday, "01-04 08:15:00 EST"},
		{"Every Sunday and Tue at 17:30", newYork, friday, "01-03 17:30:00 EST|01-05 17:30:00 EST"},
		{"1s", newYork, friday, "01-01 10:00:01 EST|01-01 10:00:02 EST"},
		{"1h 30m", newYork, friday, "01-01 11:30:00 EST"},
		{"Every 1d", newYork, friday, "01-02 10:00:00 EST|01-03 10:00:00 EST"},
		{"every hour", newYork, friday, "01-01 11:00:00 EST"},
		{"every 1.5 hours and 5 min", newYork, friday, "01-01 11:35:00 EST"},
		{"in 20m", newYork, friday, "01-01 10:20:00 EST|never"},
		{"2027-01-02T09:00:00Z", newYork, friday, "01-02 04:00:00 EST|never"},
		{"2027-01-02 09:00:00.5 +01:00", newYork, friday, "01-02 03:00:00 EST"},
		{"2027-07-02 9:00", newYork, friday, "07-02 09:00:00 EDT"},
		{"March 3, 2027 at 5:30 pm UTC", newYork, friday, "03-03 12:30:00 EST"},
		{"9am", newYork, friday, "01-02 09:00:00 EST"},
		{"at noon tomorrow", newYork, friday, "01-02 12:00:00 EST"},
		{"friday 09:00", newYork, friday, "01-08 09:00:00 EST"},
		{"Mon 17:30", newYork, friday, "01-04 17:30:00 EST"},
		{"today 9am", newYork, friday, "never"},
		{"500ms", "", friday, "!a second or more"},
		{"every monday", "", friday, "!use cron"},
		{"every 1 month", "", friday, "!not an interval"},
		{"61 * * * *", "", friday, "!above maximum"},
		{"* * * *", "", friday, "!not a cron line"},
		{"0 9 * * 7-9", "", friday, "!not within 0-7"},
		{"03/04/2027 9:00", "", friday, "!not a time"},
		{"2027-03-04", "", friday, "!not a time"},
		{"9am", "Mars/Base", friday, "!no time zone"},
	} {
		at := instant(t, c.from)
		table, _, err := Guess(c.when, c.zone).read(at)
		if part, fails := strings.CutPrefix(c.want, "!"); fails || err != nil {
			if err == nil || !fails || !strings.Contains(err.Error(), part) {
				t.Errorf("%s: got the error %v, want %s", c.when, err, c.want)
			}
			continue
		}
		zone, _ := loadZone(c.zone)
		for want := range strings.SplitSeq(c.want, "|") {
			got := "never"
			if at = table.next(at); !at.IsZero() {
				got = at.In(zone).Format("01-02 15:04:05 MST")
			}
			if got != want {
				t.Errorf("%s from %s: got %s, want %s", c.when, c.from, got, want)
			}
		}
	}
}

func FuzzTimetable(f *testing.F) {
	for _, seed := range []string{"30 2 * * 5-7", "0 0 9 1 * ? 2030/2", "TZ=UTC @daily", "every 1h 30m", "tomorrow 9am", "2030-01-02T09:00:00+01:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		now, when := time.Date(2026, 3, 8, 6, 0, 0, 0, time.UTC), Guess(text, "America/New_York")
		table, rule, err := when.read(now)
		if err != nil {
			return
		}
		stored, _, err := When{when.Kind, rule, when.Zone}.read(now.Add(time.Hour))
		if next := table.next(now); err != nil || !next.Equal(stored.next(now)) || !next.IsZero() && !next.After(now) {
			t.Errorf("%q is stored as %q, and runs at %v: %v", text, rule, next, err)
		}
	})
}

// A suspend looks like a clock that is set forward: the wall clock moves, and timers do not.
func TestAClockThatJumps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var skew atomic.Int64
		book, changed := Book{Store: store.New(t.TempDir())}, make(chan struct{})
		book.Ring = func() bool { changed <- struct{}{}; return true }
		defer book.Store.Close()
		clock := Clock{Store: book.Store, Changed: changed, Queued: func() {}, now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }}
		ctx, stop := context.WithCancel(t.Context())
		defer synctest.Wait()
		defer stop()
		go func() { _ = clock.Run(ctx) }()
		for name, when := range map[string]string{"cron": "37 12 * * *", "interval": "24h"} { // it is midnight
			job, err := Draft(name, Guess(when, "UTC"), store.Task{Prompt: "p"})
			if err == nil {
				_, err = book.Add(job)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		const day = 24 * time.Hour
		for i, step := range []struct {
			jump, wait time.Duration
			want       string
		}{
			{12*time.Hour + 35*time.Minute, time.Minute, ""},
			{2 * time.Minute, time.Minute, "cron:0 "}, // cron/missed-run
			{-5 * time.Minute, 10 * time.Minute, ""},
			{3 * day, time.Minute, "cron:2 interval:2 "},
			{-365 * day, time.Minute, ""},
			{0, day, "cron:0 interval:0 "},
			{-30 * day, time.Minute, ""},
			{30 * day, time.Minute, ""}, // it is put right
			{-30 * day, time.Minute, ""},
			{32 * day, time.Minute, "cron:1 interval:1 "},
		} {
			skew.Add(int64(step.jump))
			time.Sleep(step.wait)
			synctest.Wait()
			got := ""
			for _, name := range []string{"cron", "interval"} {
				runs, _ := book.History(name, 1)
				if len(runs) > 0 && runs[0].State == "waiting" {
					got += fmt.Sprintf("%s:%d ", name, runs[0].Missed)
				}
			}
			for taken, _ := book.Store.TakeErrand(false); taken != nil; taken, _ = book.Store.TakeErrand(false) {
				_ = book.Store.EndErrand(taken[0]) // or else the next step fails
			}
			if got != step.want {
				t.Errorf("step %d queued %q, want %q", i+1, got, step.want)
			}
		}
	})
}
