package main

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	at "sven/agent/agenttest"
	"sven/agent/store"
	"sven/tools/calendar/calendartest"
)

var rowPattern = flag.String("rows", "", "commands, tools: time only the rows that match this `regexp`; a row may need those above it")

// stock is a user's home and project after some use. Each unit of its size stands for 50 chats, 30 turns of
// the long chat, 300 source files, 200 KB of logs, 5 skills, a knowledge document, and so on.
type stock struct {
	*at.World
	size     int
	longChat string
}

// stocks gives an ordinary user's, and ten times a heavy user's.
func (b *bench) stocks() []stock {
	fmt.Println("  ms, as wall time/CPU time: the median on a small stock, the median on a large one, and the worst there")
	return []stock{b.stock(1), b.stock(100)}
}

func (b *bench) stock(size int) stock {
	s := stock{World: b.world(manySkillFiles(5*size, size)), size: size}
	s.Env = append(s.Env, "PATH="+filepath.Dir(at.Binary)+":"+os.Getenv("PATH"))
	s.Model.Lenient()
	s.Model.Handle("POST /v1/embeddings", http.NotFound) // the recall suite times them
	s.writeHome()
	s.writeProject()
	events := map[string]string{}
	for i := range 20 * size {
		day := time.Date(2030, 1, 1, i*8000/(20*size), 0, 0, 0, time.UTC).Format("20060102T15")
		events[fmt.Sprint(i, ".ics")] = calendartest.ICal(strconv.Itoa(i), fmt.Sprintf("SUMMARY:Meeting %d\nDTSTART:%s0000Z\nDTEND:%[2]s3000Z", i, day))
	}
	calendar := httptest.NewServer(calendartest.NewCalDAV(events))
	b.Cleanup(calendar.Close)
	s.Configure(fmt.Sprintf("tools: {calendar: {url: %q, username: %q, password: %q}}", calendar.URL, calendartest.User, calendartest.Password))
	s.Write(".sven/config.yaml", "model: {max_tokens: 10000000}") // so that the long chat is not compacted
	s.longChat = b.fillDatabase(s)
	b.run(s.World, "sh", "-ec", fmt.Sprintf(`git init -q; git add -A; git commit -qm first
		for i in $(seq 0 %d); do echo '// changed' >>src/part$i/file0.go; done`, size))
	return s
}

// lines joins a format's text for each number below count.
func lines(count int, format string) string {
	return strings.Join(numbered(count, func(i int) string { return fmt.Sprintf(format, i) }), "")
}

func (s stock) writeHome() {
	const logLine = "2026-01-04T09:12:03.114Z INFO  tools [3f2a9c1e-0000-4000-8000-000000000000] call done tool=shell call=c%d\n"
	for _, name := range []string{"agent", "agent-2026-01-01T00-00-00.000", "agent-2026-01-02T00-00-00.000", "agent-2026-01-03T00-00-00.000"} {
		s.Write("~/.local/share/sven/logs/"+name+".log", lines(450*s.size, logLine))
	}
	s.Write("~/.local/share/sven/learnt.jsonl", lines(100*s.size,
		`{"id":"%08x","at":"2026-01-02T03:04:05Z","by":"review","target":"memory","edits":[{"at":0,"new":"The tests of part %[1]d need a database."}]}`+"\n"))
	s.Write("~/.config/sven/scheduler/jobs.yaml", lines(10*s.size, "- {id: job%d, prompt: Go through my mail, schedule: {type: interval, every: 9h}}\n"))
	s.Write("~/.config/helix/languages.toml", lines(40*s.size, "[language-server.server%d]\ncommand = \"server\"\n\n[[language]]\nname = \"l%[1]d\"\nlanguage-servers = [\"server%[1]d\"]\n\n"))
	s.Write("~/.config/zed/settings.json", "{\n"+lines(40*s.size, "  // a remark\n  \"setting%d\": {\"enabled\": true},\n")+"}\n")
	s.Write("~/.gitconfig", "[user]\nname = a\nemail = a@example.com\n[gc]\nauto = 0\n")
	for i := range 5 * s.size {
		s.Write(fmt.Sprintf("~/.akvan/skills/old/old-%d/SKILL.md", i), fmt.Sprintf("---\nname: old-%d\ndescription: Does an old job.\n---\nDo it.\n", i))
		s.Write(fmt.Sprintf("~/.local/share/sven/history/2026-01-02T03-04-05Z_%d.md", i), lines(10, "## User\n\nQuestion %d\n\n## Sven\n\nAn answer\n\n"))
	}
}

func (s stock) writeProject() {
	const function = "// Step%d reads the order's next item, and retries if the store is busy.\nfunc Step%[1]d(order *Order) error {\n\treturn order.Next(%[1]d)\n}\n\n"
	for i := range 300 * s.size {
		s.Write(fmt.Sprintf("src/part%d/file%d.go", i/30, i%30), fmt.Sprintf("package part\n\ntype Order%d struct{}\n\n%s", i, lines(4, function)))
	}
	s.Write("big.go", "package big\n\n"+lines(100*s.size, function))
	s.Write("flow.md", "# Flow\n\n"+lines(3*s.size, "## Step %d\n\nLook at part %[1]d.\n\n"))
}

// fillDatabase makes each chat of copies of one real turn, and returns the longest's id.
func (b *bench) fillDatabase(s stock) string {
	s.Write("notes.txt", lines(20, "line %d of an ordinary text file\n"))
	session := s.Editor("").NewSession()
	session.Prompt("PROSE", at.Reply{Calls: []at.Call{{ID: "CALL", Name: "read_file", Args: `{"path":"notes.txt"}`}}}, at.Say("PROSE PROSE PROSE"))
	session.Close()
	db, say := store.New(s.Path("~/.local/share/sven")), prose()
	defer db.Close()
	events, err := db.Records(session.ID)
	b.must(err)
	opening := slices.IndexFunc(events, func(r store.Record) bool { return r.Kind == "prompted" })
	chat := func(name string, turns int) string {
		records := slices.Concat(events[:opening], slices.Repeat(events[opening:], turns))
		for i := range records {
			r := &records[i]
			r.Seq, r.Parent = int64(i+1), int64(i)
			r.Body = bytes.ReplaceAll(r.Body, []byte("CALL"), fmt.Append(nil, "call", (i-opening)/len(events[opening:])))
			r.Body = bytes.ReplaceAll(r.Body, []byte("PROSE"), []byte(say(15)))
		}
		made, err := db.Import(store.Conversation{Dir: s.Dir, Title: say(5), CreatedAt: time.Now().UnixMicro(), Source: store.Source{Path: name}}, records)
		b.must(err)
		b.must(db.Charge(store.Account{Conversation: made.ID, Project: s.Dir, Model: "openai/scripted", Purpose: "turn"}, store.Spend{Requests: turns, Input: 9000, Cost: 0.1}))
		return made.ID
	}
	for i := range 50 * s.size {
		chat(strconv.Itoa(i), 3)
	}
	for i := range 5 * s.size {
		b.must(db.Project(s.Dir).Grant(fmt.Sprintf("program%d *", i)))
	}
	_, err = db.Remember(numbered(100*s.size, func(int) store.Memory { return store.Memory{Content: say(25)} })...)
	b.must(err)
	return chat("long", 30*s.size)
}

// sample is the wall time and the CPU time of one run.
type sample struct{ wall, cpu time.Duration }

// table times each line of all on each stock, with the function that open gives. It makes several passes, so a row may undo another.
// $RUN is the number of the pass, $LONG the long chat's id, $SIZE the stock's size and $DIR its project.
func table(stocks []stock, all string, open func(stock) func(row string) sample) {
	const passes = 3
	rows := slices.DeleteFunc(strings.Split(all, "\n"), func(row string) bool { return !regexp.MustCompile(*rowPattern).MatchString(row) })
	samples := make([][2][]sample, len(rows))
	for size, s := range stocks {
		measure := open(s)
		for pass := range passes {
			fill := strings.NewReplacer("$RUN", strconv.Itoa(pass), "$LONG", s.longChat, "$SIZE", strconv.Itoa(s.size), "$DIR", s.Dir)
			for i, row := range rows {
				samples[i][size] = append(samples[i][size], measure(fill.Replace(row)))
			}
		}
	}
	for i, row := range rows {
		small, large := samples[i][0], samples[i][1]
		fmt.Printf("    %-64.64s %s %s %s\n", row, ranked(small, passes/2), ranked(large, passes/2), ranked(large, passes-1))
	}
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

// shell times a command line.
func (b *bench) shell(s stock, line string) sample {
	cmd := s.Command("sh", "-c", line)
	var output at.Output
	took := timed(func() { output = s.Start(cmd)() })
	if output.Code != 0 {
		b.Fatalf("%s: exit code %d: %.1000s%.1000s", line, output.Code, output.Stderr, output.Stdout)
	}
	return sample{took, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// served times what a running process does for a client.
func served(pid int, ask func() time.Duration) sample {
	before := processorTime(pid)
	took := ask()
	return sample{took, processorTime(pid) - before}
}
