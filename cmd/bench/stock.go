package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

// stock is a user's home and project after some use. Each unit of its size stands for 50 chats, 30 turns of
// the long chat, 300 source files, 200 KB of logs, 5 skills, 50 mails, 500 messages from a peer, and so on.
type stock struct {
	*at.World
	b         *bench
	size, run int
	// names has what rows may use: the $SIZE, the project's $DIR, the $LONG chat's id, the stand-ins' $SITE, and Google's $CLIENT.
	names      map[string]string
	self, peer *at.MeshNode
	phone      *at.Telegram
}

func (b *bench) stock(size int) *stock {
	self := at.NewMeshNode(b, "home", at.Setup{Files: manySkillFiles(5*size, size), Sandbox: true, Unchecked: true})
	s := &stock{World: self.World, b: b, size: size, run: 1000, self: self, peer: at.NewMeshNode(b, "lab", at.Setup{Sandbox: true})}
	s.names = map[string]string{"SIZE": strconv.Itoa(size), "DIR": s.Dir}
	s.Env = append(s.Env, "PATH="+filepath.Dir(at.Binary)+":"+s.Path("../bin")+":"+os.Getenv("PATH"))
	s.startServices()
	s.writeHome()
	s.writeProject()
	s.Write(".sven/config.yaml", "model: {max_tokens: 10000000}") // so that the long chat is not compacted
	s.names["LONG"] = s.fillDatabase()
	b.run(s.World, "sh", "-ec", fmt.Sprintf(`git init -q; git add -A; git commit -qm first
		for i in $(seq 0 %d); do echo '// changed' >>src/part$i/file0.go; done`, size))
	s.reportFindings()
	return s
}

// lines joins a format's text for each number below count.
func lines(count int, format string) string {
	return strings.Join(numbered(count, func(i int) string { return fmt.Sprintf(format, i) }), "")
}

func (s *stock) writeHome() {
	const logLine = "2026-01-04T09:12:03.114Z INFO  tools [3f2a9c1e-0000-4000-8000-000000000000] call done tool=shell call=c%d\n"
	for _, name := range []string{"agent", "agent-2026-01-01T00-00-00.000", "agent-2026-01-02T00-00-00.000", "agent-2026-01-03T00-00-00.000"} {
		s.Write("~/.local/share/sven/logs/"+name+".log", lines(450*s.size, logLine))
	}
	s.Write("~/.local/share/sven/learnt.jsonl", lines(100*s.size,
		`{"id":"%08x","at":"2026-01-02T03:04:05Z","by":"review","target":"memory","edits":[{"at":0,"new":"The tests of part %[1]d need a database."}]}`+"\n"))
	s.Write("~/.config/sven/scheduler/jobs.yaml", lines(10*s.size, "- {id: job%d, prompt: Go through my mail, schedule: {type: interval, every: 9h}}\n"))
	s.Write("~/.config/helix/languages.toml", lines(40*s.size, "[language-server.server%d]\ncommand = \"server\"\n\n[[language]]\nname = \"l%[1]d\"\nlanguage-servers = [\"server%[1]d\"]\n\n"))
	s.Write("~/.config/zed/settings.json", "{\n"+lines(40*s.size, "  // a remark\n  \"setting%d\": {\"enabled\": true},\n")+"}\n")
	learnt := numbered(s.size, func(i int) string { return fmt.Sprintf(`"job-%d":{"created_by":"agent","state":"active"}`, 1+4*i) })
	s.Write("~/.config/sven/skills/.usage.json", "{"+strings.Join(learnt, ",")+"}")
	s.Write("~/.gitconfig", "[user]\nname = a\nemail = a@example.com\n[gc]\nauto = 0\n")
	for i := range 5 * s.size {
		s.Write(fmt.Sprintf("~/.akvan/skills/old/old-%d/SKILL.md", i), fmt.Sprintf("---\nname: old-%d\ndescription: Does an old job.\n---\nDo it.\n", i))
		s.Write(fmt.Sprintf("~/.local/share/sven/history/2026-01-02T03-04-05Z_%d.md", i), lines(10, "## User\n\nQuestion %d\n\n## Sven\n\nAn answer\n\n"))
	}
}

func (s *stock) writeProject() {
	const function = "// Step%d reads the order's next item, and retries if the store is busy.\nfunc Step%[1]d(order *Order) error {\n\treturn order.Next(%[1]d)\n}\n\n"
	for i := range 300 * s.size {
		s.Write(fmt.Sprintf("src/part%d/file%d.go", i/30, i%30), fmt.Sprintf("package part\n\ntype Order%d struct{}\n\n%s", i, lines(4, function)))
	}
	s.Write("big.go", "package big\n\n"+lines(100*s.size, function))
	s.Write("lint/go.mod", "module lint\n\ngo 1.26\n")
	s.Write("lint/a.go", "package lint\n\ntype Order struct{ Next func(int) error }\n\n"+lines(10*s.size, function)+"var _ int = \"text\"\n")
	s.Write("p.c", lines(50*s.size, "int step%d(int n) { return n + %[1]d; }\n")+"#include <unistd.h>\nint main(void) { for (int n = 0;; n = step7(n)) usleep(1000); }\n")
	s.Write("../board.yaml", "tasks:\n"+lines(3*s.size, "- {title: Task %d, description: Look at part %[1]d.}\n"))
	s.Write("flow.md", "# Flow\n\n"+lines(3*s.size, "## Step %d\n\nLook at part %[1]d.\n\n"))
}

// fillDatabase makes each chat of copies of one real turn, and returns the longest's id.
func (s *stock) fillDatabase() string {
	b := s.b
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
	yesterday := time.Now().AddDate(0, 0, -1).UnixMicro()
	for i := range 1000 * s.size {
		message := store.PeerMessage{At: yesterday, Room: []string{"", "default"}[i%2], Peer: s.peer.ID, ID: strconv.Itoa(i), Text: say(25)}
		b.must(db.AddPeerMessage(&message))
	}
	return chat("long", 30*s.size)
}

// reportFindings leaves some in the big file, and more all over the project.
func (s *stock) reportFindings() {
	const finding = `{"path":%q,"line":%d,"severity":"info","message":"It is not retried."}`
	h := s.Host(at.OldEra, "")
	defer h.Close()
	for i := range s.size {
		h.Use("report_finding", fmt.Sprintf(finding, "big.go", 5+500*i))
		for file := range 5 {
			h.Use("report_finding", fmt.Sprintf(finding, fmt.Sprintf("src/part%d/file%d.go", i, file), 7))
		}
	}
}
