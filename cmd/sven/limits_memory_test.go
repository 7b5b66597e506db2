//go:build limits

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	at "sven/agent/agenttest"
	"sven/agent/store"
)

func TestLimitsOfMemoryFiles(t *testing.T) {
	add := func(target string, characters int) at.Reply {
		return memoryCall(target, "add", strings.Repeat("é", characters), "")
	}
	sized := func(size int) at.Setup {
		return at.Setup{Unchecked: true, Files: files{notesFile: paddedTo(size, "stale\n§\n", "A fact.\n§\n", "last")}}
	}
	remove := replies{memoryCall("memory", "remove", "", "stale")}
	check(t, map[string]at.Scenario{
		"characters": {
			Model:   replies{add("user", 1376), add("user", 1375), add("memory", 2201), add("memory", 2200)},
			Results: list{"!its limit is 1375. Shorten", "success", "!its limit is 2200. Shorten", "success"},
		},
		"4 MiB":       {Setup: sized(4 << 20), Model: remove, Results: list{"success"}, Wire: list{"only the first 64 KiB"}},
		"a byte more": {Setup: sized(4<<20 + 1), Model: remove, Results: list{"!4 MiB"}, Wire: list{"A memory file was left out"}},
	})
}

func TestLimitOfThePersona(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	for size, whole := range map[int]bool{64 << 10: true, 64<<10 + 1: false} {
		w.Write(soulFile, paddedTo(size, "", "Be kind. ", "FINIS"))
		equal(t, strings.Contains(w.Run("", "go").Stderr, "only the first 64 KiB"), !whole)
		equal(t, strings.Contains(w.Last().System, "FINIS"), whole)
	}
}

func TestLimitsOfTheBackgroundReview(t *testing.T) {
	t.Parallel()
	t.Run("ten turns", func(t *testing.T) {
		w, s := start(t, at.Setup{Config: "skills: {creation_nudge_interval: 0}"})
		for turn := range 10 {
			s.Prompt(fmt.Sprintf("turn %d. %s", turn+1, strings.Repeat("word ", 1500)))
		}
		record := awaitLearning(w, 1).Messages[0].Text
		at.Contains(t, record, "turn 10.")
		equal(t, len(record) > 36<<10 && len(record) < 50<<10, true)
	})
	t.Run("ten rounds", func(t *testing.T) {
		w, s := start(t, at.Setup{Config: "memory: {nudge_interval: 0}", Files: files{"f": ""}})
		s.Prompt("go", slices.Repeat(replies{read("f")}, 10)...)
		equal(t, slices.Contains(awaitLearning(w, 1).Tools, "skill_manage"), true)
	})
}

func rememberAll(t *testing.T, w *at.World, lines string) {
	t.Helper()
	var memories []store.Memory
	for line := range strings.Lines(lines) {
		memories = append(memories, store.Memory{Content: strings.TrimSpace(line)})
	}
	if _, err := worldStore(t, w).Remember(memories...); err != nil {
		t.Fatal(err)
	}
}

func TestLimitsOfRecallByWords(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "recall: {embedding_model: none}"})
	// The shortest match ranks first, if it is ranked at all.
	rememberAll(t, w, "walrus\nzebra\nred green blue yak\n"+seriesOf(999, "walrus zebra fact %d\n")+"zebra, once more\n"+seriesOf(6000, "common usual fact %d\n"))
	h := w.Host(at.OldEra, "")
	recallsFirst(t, h, "walrus", "#1")
	recallsFirst(t, h, "zebra", "#1003")
	recallsFirst(t, h, seriesOf(31, "absent%dx ")+"yak", "#3")
	at.Contains(t, useMemory(h, "recall", "query", seriesOf(32, "absent%dx ")+"yak"), "No memory")
	equal(t, strings.Count(useMemory(h, "recall", "query", "red green blue common"), "#"), 1)
	recallsFirst(t, h, "common usual", "#7003")
	equal(t, strings.Count(h.Use("semantic_memory", `{"action":"recall","query":"fact","limit":51}`).Text(), "#"), 50)

	fact := paddedTo(12<<10, "", "word ", "end")
	at.Contains(t, useMemory(h, "remember", "content", fact+"s"), "at most 12 KiB; save each fact on its own")
	useMemory(h, "remember", "content", fact)
	at.Contains(t, useMemory(h, "get", "id", 7004), fact)
}

func TestLimitsOfEmbedding(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Config: "recall: {embedding_model: openai/plain}"})
	var mutex sync.Mutex
	var mostTexts, longestText, mostBytes int
	w.Model.Handle("POST /v1/embeddings", func(out http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		if slices.Contains(request.Input, "silence") {
			_, _ = io.Copy(io.Discard, r.Body) // or the server does not notice the hang-up
			<-r.Context().Done()
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		mostTexts, mostBytes = max(mostTexts, len(request.Input)), max(mostBytes, len(strings.Join(request.Input, "")))
		var data list
		for i, text := range request.Input {
			longestText = max(longestText, len(text))
			vector := "[-1,1]"
			if strings.Contains(text, "dog") || text == "puppy" {
				vector = "[1,-1]"
			}
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, vector))
		}
		fmt.Fprintf(out, `{"data":[%s]}`, strings.Join(data, ","))
	})
	rememberAll(t, w, seriesOf(300, "tea %d\n")+strings.Repeat("long ", 2000)+"dog\n"+seriesOf(300, "more tea %d\n")+seriesOf(9, "%d"+strings.Repeat(" long", 2000)+"\n")+"silence is golden\n")
	h := w.Host(at.OldEra, "")
	w.Eventually("all are embedded", func() bool { return strings.HasSuffix(useMemory(h, "recall", "query", "tea"), "may be unrelated.") })
	recallsFirst(t, h, "puppy", "#301") // by its last word, among more vectors than are compared
	at.Contains(t, recallsFirst(t, h, "silence", "#611"), "words alone", "no answer within 15s")
	mutex.Lock()
	defer mutex.Unlock()
	if mostTexts != 32 || longestText > 4000 || longestText < 3900 || mostBytes > 16_000 {
		t.Errorf("requests had up to %d texts and %d bytes, and a text %d", mostTexts, mostBytes, longestText)
	}
}

func TestLimitsOfSessionSearch(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{})
	db := worldStore(t, w)
	say := func(text string) {
		id, _ := db.Create(w.Dir)
		appendEvents(t, db, id, "prompted", `{"blocks":[{"text":`+at.JSON(text)+`}]}`)
	}
	half := strings.Repeat("word ", 128<<10/5-1)
	say(half + "walrus " + half)
	say("zebra " + half + " quagga " + half + " yak")
	for range 100 { // more than one search may have time to index
		say(half + half)
	}
	for range 51 {
		say("gecko")
	}
	h := w.Host(at.OldEra, "")
	found := func(args string) (count int) {
		w.Eventually("the index", func() bool {
			result := h.Use("session_search", args).Text()
			count = strings.Count(result, `"content":`)
			return !strings.Contains(result, `"incomplete"`)
		})
		return count
	}
	for args, want := range map[string]int{`"walrus"`: 1, `"zebra"`: 1, `"yak"`: 1, `"quagga"`: 0, `"gecko"`: 5, `"gecko","limit":51`: 50} {
		equal(t, found(`{"query":`+args+`}`), want)
	}
}
