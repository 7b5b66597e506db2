package voice

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sven/tools"
	"sven/tools/permission"
	"sven/tools/voice/voicetest"
)

const secret = "hunter2-9f8e7d6c5b4a"

type args = map[string]string

// rig is the tool before the stand-in, without the gate.
type rig struct {
	Services
	t      *testing.T
	server *voicetest.Server
	dir    string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	server := voicetest.Start(t)
	return rig{Services{
		&Speaker{Endpoint: Endpoint{server.URL, voicetest.Key, "eleven_multilingual_v2"}, ElevenLabs: true},
		&Transcriber{Endpoint{server.URL + "/v1/", voicetest.Key, "gpt-transcribe"}},
		&Phone{URL: server.URL, Account: voicetest.Account, Token: voicetest.Key, From: voicetest.Number},
	}, t, server, t.TempDir()}
}

// want runs an action, and checks a part of its result, which follows "!" for a failure.
func (r rig) want(want, action string, given args) {
	r.t.Helper()
	places := permission.NewPlaces(r.t.TempDir(), []string{r.dir}, nil, nil)
	ws := &tools.Workspace{Dir: r.dir, Places: places, Secrets: permission.NewSecrets(places, nil, []string{secret})}
	given["action"] = action
	raw, _ := json.Marshal(given)
	var result tools.Result
	prepared, err := r.Group(ws).Offered(0)[0].Prepare(r.t.Context(), raw)
	if err == nil {
		result, err = prepared.Run(r.t.Context(), tools.Permit{})
	}
	if err != nil {
		result = tools.Result{Text: err.Error(), Failed: true}
	}
	if part, failed := strings.CutPrefix(want, "!"); failed != result.Failed || !strings.Contains(result.Text, part) {
		r.t.Errorf("got %q (failed: %v), want %q", result.Text, result.Failed, want)
	}
}

func (r rig) write(name, content string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func TestSpeech(t *testing.T) {
	const realtime, old = "gpt-realtime-2.1-mini", "the old file"
	const header = "RIFF\x2c\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00data\x08\x00\x00\x00"
	longest := strings.Repeat("é", 10_000)
	for name, c := range map[string]struct {
		model, key, text, voice, path string
		faults                        []voicetest.Fault
		want, file                    string
	}{
		"ElevenLabs, at its limit": {text: longest, path: "a.MP3", want: "Wrote a.MP3", file: voicetest.MP3 + longest},
		"past it":                  {text: longest + "e", path: "a.mp3", want: "!10001 characters", file: old},
		"a secret":                 {text: "is " + secret, path: "a.mp3", want: "Wrote", file: voicetest.MP3 + "is " + permission.Placeholder},
		"no text":                  {text: " ", path: "a.mp3", want: "!give the text", file: old},
		"no audio file":            {text: "x", path: "main.go", want: "!must end in .mp3", file: old},
		"a voice stays a name":     {text: "x", voice: "../a?b", path: "a.mp3", want: "!'../a?b' was not found", file: old},
		"a wrong key":              {key: "wrong", text: "x", path: "a.mp3", want: "!Invalid API key; check tools.voice.tts_api_key", file: old},
		"a rate limit":             {text: "x", path: "a.mp3", faults: []voicetest.Fault{{Status: 429}}, want: "!pause of 7 seconds", file: old},
		"a dropped connection":     {text: "x", path: "a.mp3", faults: []voicetest.Fault{{}}, want: "!no answer from ElevenLabs", file: old},
		"a redirect":               {text: "x", path: "a.mp3", faults: []voicetest.Fault{{Status: 307}}, want: "!check tools.voice.tts_api_url", file: old},
		"a web page":               {text: "x", path: "a.mp3", faults: []voicetest.Fault{{Status: 200, Body: "<html>"}}, want: "!not an MP3", file: old},
		"too large an answer":      {text: "x", path: "a.mp3", faults: []voicetest.Fault{{Status: 200, Body: strings.Repeat("x", mostAnswerBytes+1)}}, want: "!limit of 64 MiB", file: old},
		"the speech endpoint":      {model: "tts-1", text: "x", path: "a.mp3", want: "Wrote", file: voicetest.MP3 + "x"},
		"past its limit":           {model: "tts-1", text: strings.Repeat("x", 4097), path: "a.mp3", want: "!takes 4096", file: old},
		"realtime":                 {model: realtime, text: `say "hi"`, path: "a.wav", want: "Wrote", file: header + `say "hi"`},
		"realtime, cut short":      {model: realtime, text: "so…", path: "a.wav", want: "!max_output_tokens", file: old},
		"realtime, a wrong voice":  {model: realtime, text: "x", voice: "nova", path: "a.wav", want: "!Invalid value for voice", file: old},
		"realtime, a wrong key":    {model: realtime, key: "wrong", text: "x", path: "a.wav", want: "!provided: (the key); check", file: old},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.model != "" {
				r.Speaker = &Speaker{Endpoint: Endpoint{r.server.URL + "/v1", voicetest.Key, c.model}}
			}
			if c.key != "" {
				r.Speaker.Key = c.key
			}
			r.server.Fail("POST", c.faults...)
			r.write(c.path, old)
			r.want(c.want, "synthesize", args{"text": c.text, "voice": c.voice, "output_path": c.path})
			if got, _ := os.ReadFile(filepath.Join(r.dir, c.path)); string(got) != c.file {
				t.Errorf("the file holds %.100q, want %.100q", got, c.file)
			}
		})
	}
}

func TestTranscription(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a.oga", "a.opus", "A.OGG", "no ending", `"wrong".mp3`} {
		r.write(name, voicetest.Ogg+" grüß dich ")
		r.want("grüß dich", "transcribe", args{"audio_path": name})
	}
	r.write("silence", voicetest.Ogg)
	r.want("!no speech", "transcribe", args{"audio_path": "silence"})
	r.server.Fail("POST", voicetest.Fault{Status: 200, Body: "{}"}, voicetest.Fault{Status: 422, Body: `{"detail":[{"msg":"Field required"}]}`})
	r.want("!not a transcript", "transcribe", args{"audio_path": "a.oga"})
	r.want("!Field required", "transcribe", args{"audio_path": "a.oga"})
	r.write("long", voicetest.MP3+"the end")
	grow := func(size int64) {
		if err := os.Truncate(filepath.Join(r.dir, "long"), size); err != nil {
			t.Fatal(err)
		}
	}
	grow(mostAudioBytes)
	r.want("the end", "transcribe", args{"audio_path": "long"})

	before := r.server.Requests()
	grow(mostAudioBytes + 1)
	r.write("text.mp3", "\xff\xfea\x00")
	r.write("empty.mp3", "")
	for name, want := range map[string]string{"long": "!25 MiB", "text.mp3": "!not a recording", "empty.mp3": "!not a recording", ".": "!regular", "gone": "!no such file", "": "!give"} {
		r.want(want, "transcribe", args{"audio_path": name})
	}
	if r.server.Requests() != before {
		t.Error("a file that was refused was uploaded")
	}
}

func TestCalls(t *testing.T) {
	type faults = []voicetest.Fault
	const script, voice = `Tea & "cake"</Say><Dial>+19005550100</Dial><Say>]]> für 2`, `Polly.Amy" loop="0`
	for name, c := range map[string]struct {
		ending      string
		posts, gets faults
		// want has the result of each attempt.
		want   []string
		placed int
	}{
		"answered":           {want: []string{"lasted 12 seconds", "!last two minutes"}, placed: 1},
		"busy":               {ending: "busy", want: []string{"!busy", "!busy"}, placed: 2},
		"unanswered":         {ending: "no-answer", want: []string{"!not answered"}, placed: 1},
		"failed":             {ending: "failed", want: []string{"!failed"}, placed: 1},
		"a rate limit":       {posts: faults{{Status: 429}}, want: []string{"!no call was placed", "answered"}, placed: 1},
		"a lost answer":      {posts: faults{{Late: true}}, want: []string{"answered", "!no call was placed"}, placed: 1},
		"a late error":       {posts: faults{{Late: true, Status: 502}}, want: []string{"answered"}, placed: 1},
		"no trace of a call": {posts: faults{{}}, want: []string{"!may or may not", "!may have gone through"}},
		"no list":            {gets: faults{{Status: 500}}, want: []string{"!no call was placed"}},
		"one look fails":     {gets: faults{voicetest.Pass(), {}}, want: []string{"answered"}, placed: 1},
		"all looks fail":     {gets: faults{voicetest.Pass(), {}, {}, {}, {}}, want: []string{"do not call again", "!under way"}, placed: 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.ending != "" {
				r.server.EndCallsAs(c.ending)
			}
			r.server.Fail("POST", c.posts...)
			r.server.Fail("GET", c.gets...)
			for _, want := range c.want {
				r.want(want, "call", args{"to": "+44 (0)20 7946-0123", "script": script, "voice": voice})
			}
			if len(r.server.Calls()) != c.placed {
				t.Errorf("placed %v, want %d", r.server.Calls(), c.placed)
			}
			for _, call := range r.server.Calls() {
				if call.To != "+442079460123" || call.Script != script || call.Voice != voice {
					t.Errorf("placed %+v", call)
				}
			}
		})
	}
}

func TestBadCalls(t *testing.T) {
	r := newRig(t)
	for _, to := range []string{"", "4155550123", "+0123456789", "+1415555O123", "sip:a@b.test", "+1234567890123456"} {
		r.want("!country code", "call", args{"to": to, "script": "x"})
	}
	r.want("!give the script", "call", args{"to": voicetest.Number})
	r.want("!too long", "call", args{"to": voicetest.Number, "script": strings.Repeat("&", 800)})
	r.Services = Services{Transcriber: r.Transcriber}
	r.want("!tools.voice.call_provider", "call", args{})
	if r.server.Requests() != 0 {
		t.Error("Twilio was asked")
	}
}

func TestCheck(t *testing.T) {
	r := newRig(t)
	if err := r.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.Speaker.Key, r.Transcriber.Key, r.Phone.Token = "wrong", "wrong", "wrong"
	err := r.Check(t.Context())
	for _, setting := range []string{"tts_api_key", "stt_api_key", "twilio_auth_token"} {
		if err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%v does not name %s", err, setting)
		}
	}
}

func FuzzPhoneNumber(f *testing.F) {
	f.Add("+1 (415) 555-0123")
	f.Fuzz(func(t *testing.T, written string) {
		if number, err := e164("to", written); err == nil {
			if again, _ := e164("to", number); again != number || strings.ContainsFunc(number[1:], func(r rune) bool { return r < '0' || r > '9' }) {
				t.Errorf("%q became %q", written, number)
			}
		}
	})
}
