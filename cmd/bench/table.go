package main

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	at "sven/agent/agenttest"
)

var (
	tablePattern = flag.String("tables", "", "commands, methods, tools: time only the tables whose title matches this `regexp`")
	rowPattern   = flag.String("rows", "", "commands, methods, tools: time only the rows that match this `regexp`; a row may need those above it")
	largeSize    = flag.Int("size", 100, "commands, methods, tools: how many `times` the small stock the large one is")
)

// table is a list of things to time through one door, a row to a line. It is run several times, so a row may undo another.
//
//	ROW => REGEXP   the result must match, and the first group becomes $ID
//	+ COMMAND       prepares something, and is not timed
//	> TOOL ARGS     has the model's next reply call a tool
//
// $RUN is a new number of four digits in each pass. The other names are those of stock.names.
type table struct {
	title string
	open  func(*stock) door
	rows  string
}

// door times a row, and gives its result. It need not check want, which is nil for most rows.
type door func(row string, want *regexp.Regexp) (sample, string)

// sample is the wall time and the CPU time of one run.
type sample struct{ wall, cpu time.Duration }

func isTimed(row string) bool { return !strings.HasPrefix(row, "+ ") && !strings.HasPrefix(row, "> ") }

// onStocks is the suite that times tables for an ordinary user, and for ten times a heavy user.
func onStocks(tables []table) func(*bench) {
	return func(b *bench) {
		fmt.Println("  ms, as wall time/CPU time: the median on a small stock, the median on a large one, and the worst there")
		small, large := b.stock(1), b.stock(*largeSize)
		for _, t := range tables {
			rows := slices.DeleteFunc(strings.Split(t.rows, "\n"), func(row string) bool { return !regexp.MustCompile(*rowPattern).MatchString(row) })
			if len(rows) == 0 || !regexp.MustCompile(*tablePattern).MatchString(t.title) {
				continue
			}
			fmt.Println("  " + t.title)
			onSmall, onLarge := small.passes(t.open(small), rows), large.passes(t.open(large), rows)
			for i, row := range rows {
				if row, _, _ = strings.Cut(row, " => "); len(onSmall[i]) == passes && len(onLarge[i]) == passes {
					fmt.Printf("    %-72.72s %s %s %s\n", row, ranked(onSmall[i], passes/2), ranked(onLarge[i], passes/2), ranked(onLarge[i], passes-1))
				}
			}
		}
	}
}

const passes = 3

// passes gives the samples of each row. One that fails is reported, and has fewer.
func (s *stock) passes(through door, rows []string) [][]sample {
	samples := make([][]sample, len(rows))
	for range passes {
		s.run++
		s.names["RUN"] = strconv.Itoa(s.run)
		for i, row := range rows {
			s.b.attempt(row, func() {
				if took := s.play(through, row); isTimed(row) {
					samples[i] = append(samples[i], took)
				}
			})
		}
	}
	return samples
}

func (s *stock) play(through door, row string) sample {
	for name, value := range s.names {
		row = strings.ReplaceAll(row, "$"+name, value)
	}
	if call, ok := strings.CutPrefix(row, "> "); ok {
		tool, args, _ := strings.Cut(call, " ")
		s.Model.Play(at.Use(tool, args))
		return sample{}
	}
	if line, ok := strings.CutPrefix(row, "+ "); ok {
		row, through = line, inShell(s)
	}
	row, pattern, checked := strings.Cut(row, " => ")
	if !checked {
		took, _ := through(row, nil)
		return took
	}
	want := regexp.MustCompile(pattern)
	took, result := through(row, want)
	if found := want.FindStringSubmatch(result); found == nil {
		s.b.Fatalf("the result is %.1000s", result)
	} else if len(found) > 1 {
		s.names["ID"] = found[1]
	}
	return took
}

// ranked shows the wall time and the CPU time that have a rank among the samples, from the least.
func ranked(samples []sample, rank int) string {
	var wall, cpu []float64
	for _, s := range samples {
		wall, cpu = append(wall, s.wall.Seconds()*1000), append(cpu, s.cpu.Seconds()*1000)
	}
	slices.Sort(wall)
	slices.Sort(cpu)
	return fmt.Sprintf("%8.1f/%-7.1f", wall[rank], cpu[rank])
}
