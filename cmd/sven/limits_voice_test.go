//go:build limits

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	at "sven/agent/agenttest"
	"sven/tools/voice/voicetest"
)

func TestLimitSpeech(t *testing.T) {
	server := voicetest.Start(t)
	w := nodeWorld(t, voiceSetup(server))
	takeTurns(t)
	speak := func(path, text string) string {
		return toolSays(w, "voice", "action=synthesize", "output_path="+path, "text="+text)
	}
	for _, size := range []int{64<<20 + 1, 64 << 20} {
		audio := voicetest.MP3 + textOfSize(size-len(voicetest.MP3))
		server.Fail("POST", voicetest.Fault{Status: http.StatusOK, Body: audio})
		equal(t, strings.Contains(speak("long.mp3", "hi"), "over the limit of 64 MiB"), size > 64<<20)
		equal(t, w.Read("long.mp3") == audio, size == 64<<20)
	}
	for i, c := range []struct {
		provider, path, model, ending string
		characters                    int
	}{
		{"elevenlabs", "", "eleven_multilingual_v2", ".mp3", 10_000}, {"elevenlabs", "", "eleven_v3", ".mp3", 5000},
		{"openai", "/v1", "gpt-realtime-2.1-mini", ".wav", 4096}, {"openai", "/v1", "tts-1", ".mp3", 4096},
	} {
		w.Configure(fmt.Sprintf("tools: {voice: {tts_provider: %s, tts_api_url: %q, tts_model: %s, tts_api_key: %s}}", c.provider, server.URL+c.path, c.model, voicetest.Key))
		name, text := fmt.Sprint(i, c.ending), strings.Repeat("é", c.characters)
		at.Contains(t, speak(name, text), "Wrote")
		at.Contains(t, speak(name, text+"é"), fmt.Sprint("takes ", c.characters))
		equal(t, strings.Count(w.Read(name), "é"), c.characters)
	}
}

func TestLimitRecordingsAndCalls(t *testing.T) {
	server := voicetest.Start(t)
	w := nodeWorld(t, voiceSetup(server))
	for size, want := range map[int]string{25<<20 - 1<<10: " final", 25<<20 - 1<<10 + 1: "compress it", 25<<20 + 1: "compress it"} {
		w.Write("a.mp3", voicetest.MP3+textOfSize(size-len(voicetest.MP3)))
		at.Contains(t, toolSays(w, "voice", "action=transcribe", "audio_path=a.mp3"), want)
	}
	call := func(script string) string {
		return toolSays(w, "--allow", "recipient:tel:*", "voice", "action=call", "to=+14155550123", "script="+script)
	}
	longest := "&" + strings.Repeat("é", 4000-len("<Response><Say>&amp;</Say></Response>"))
	at.Contains(t, call(longest+"é"), "too long: Twilio takes 4000")
	at.Contains(t, call(longest), "was answered")
	equal(t, server.Calls()[0].Script, longest)
}

func TestLimitAVoiceNoteThatIsNeverTranscribed(t *testing.T) {
	w, phone, node := ownedNode(t, at.Setup{}, "")
	ended := make(chan struct{})
	w.Model.Handle("/stt/", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		close(ended)
	})
	w.Configure(fmt.Sprintf("tools: {voice: {stt_provider: openai, stt_api_key: %s, stt_api_url: '%s/stt'}}", voicetest.Key, w.Model.URL()))
	node()
	phone.Post("7", voiceNote(phone, "unheard"))
	phone.Say("7", "later")
	select {
	case <-ended:
	case <-time.After(4 * time.Minute):
		t.Fatal("sven never gave up")
	}
	phone.Await("7", "took over two minutes; send a shorter one")
	w.Eventually("the later message", func() bool { return strings.Contains(roomPrompts(w), "later") })
}
