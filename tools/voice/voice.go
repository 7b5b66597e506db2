// Package voice is the voice tool: speech, transcription and phone calls.
package voice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"sven/tools"
	"sven/tools/files"
	"sven/tools/permission"
)

// Services are those that are set up. The others are nil.
type Services struct {
	Speaker     *Speaker
	Transcriber *Transcriber
	Phone       *Phone
}

// Check tries the address and the key of each service, and spends nothing.
func (s Services) Check(ctx context.Context) error {
	if s == (Services{}) {
		return errors.New("no voice service is set up: set tts_provider, stt_provider or call_provider in tools.voice")
	}
	var faults []error
	if s.Speaker != nil {
		faults = append(faults, s.Speaker.check(ctx))
	}
	if s.Transcriber != nil {
		faults = append(faults, s.Transcriber.api().checkKey(ctx))
	}
	if s.Phone != nil {
		faults = append(faults, s.Phone.check(ctx))
	}
	return errors.Join(faults...)
}

type arguments struct {
	Action     string `json:"action" enum:"synthesize,transcribe,call"`
	Text       string `json:"text,omitzero" doc:"synthesize: plain text, as it is to be spoken"`
	OutputPath string `json:"output_path,omitzero" doc:"synthesize: omit for a new file in the working directory"`
	AudioPath  string `json:"audio_path,omitzero" doc:"transcribe: a recording of up to 25 MiB"`
	To         string `json:"to,omitzero" doc:"call: the number with its country code, as in +14155550123"`
	Script     string `json:"script,omitzero" doc:"call: plain text, which is read out once"`
	Voice      string `json:"voice,omitzero" doc:"Omit unless the user names one of the service's voices"`
}

type tool struct {
	Services
	ws *tools.Workspace
}

// Group returns the group that holds the tool. It tells only of the actions that are set up.
func (s Services) Group(ws *tools.Workspace) tools.Group {
	var uses, actions []string
	if s.Speaker != nil {
		uses = append(uses, "speak text into an audio file")
		actions = append(actions, fmt.Sprintf("synthesize speaks up to %d characters into a %s file.", s.Speaker.mostCharacters(), s.Speaker.ending()))
	}
	if s.Transcriber != nil {
		uses, actions = append(uses, "transcribe a recording"), append(actions, "transcribe gives the words of a recording.")
	}
	if s.Phone != nil {
		uses = append(uses, "phone someone")
		actions = append(actions, "call phones a number, reads a script out, and waits to say how the call ended. It cannot listen. Never repeat a call whose outcome is unknown.")
	}
	return tools.NewGroup("voice", strings.Join(uses, "; ")+".", []tools.Tool{tools.New("voice", strings.Join(actions, " "), tool{s, ws}.prepare)})
}

func (t tool) prepare(_ context.Context, args arguments) (*tools.Action, error) {
	t.ws.Secrets.Refresh()
	switch args.Action {
	case "synthesize":
		return t.synthesize(args)
	case "transcribe":
		return t.transcribe(args)
	}
	return t.call(args)
}

func notSetUp(what, key string) error {
	return fmt.Errorf("%s is not set up; the user can set tools.voice.%s in sven's config", what, key)
}

func (t tool) synthesize(args arguments) (*tools.Action, error) {
	if t.Speaker == nil {
		return nil, notSetUp("speech", "tts_provider")
	}
	text, ending := t.ws.Secrets.Mask(strings.TrimSpace(args.Text)), t.Speaker.ending()
	if args.OutputPath == "" {
		args.OutputPath = "speech-" + time.Now().Format("20060102-150405.000") + ending
	}
	path := t.ws.Abs(args.OutputPath)
	name := t.ws.Show(path)
	old, missing := os.Stat(path)
	switch length, most := utf8.RuneCountInString(text), t.Speaker.mostCharacters(); {
	case length == 0:
		return nil, errors.New("give the text to speak")
	case length > most:
		return nil, fmt.Errorf("the text has %d characters, and %s takes %d; shorten it, or make several files", length, t.Speaker.Model, most)
	case !strings.EqualFold(filepath.Ext(path), ending):
		return nil, fmt.Errorf("output_path must end in %s, which is what %s makes", ending, t.Speaker.Model)
	case missing == nil && (!old.Mode().IsRegular() || old.Mode()&0o222 == 0):
		return nil, fmt.Errorf("%s is read-only, or is no regular file; choose another output_path", name)
	}
	return &tools.Action{
		Effect: tools.Writes,
		View: tools.View{
			Title: "Speak into " + name, Kind: tools.KindEdit, Paths: []string{path}, Arguments: text,
			Changes: []tools.Change{{Path: path, Created: missing != nil}},
		},
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			audio, err := t.Speaker.speak(ctx, text, args.Voice)
			if err == nil {
				err = files.Put(path, audio, 0o666)
			}
			return tools.Result{Text: fmt.Sprintf("Wrote %s (%d bytes).", name, len(audio))}, err
		},
	}, nil
}

func (t tool) transcribe(args arguments) (*tools.Action, error) {
	switch {
	case t.Transcriber == nil:
		return nil, notSetUp("transcription", "stt_provider")
	case args.AudioPath == "":
		return nil, errors.New("give audio_path")
	}
	path := t.ws.Abs(args.AudioPath)
	return &tools.Action{
		Effect: tools.Reads,
		View:   tools.View{Title: "Transcribe " + t.ws.Show(path), Kind: tools.KindRead, Paths: []string{path}},
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			audio, err := readRecording(path)
			if err != nil {
				return tools.Result{}, err
			}
			words, err := t.Transcriber.Transcribe(ctx, audio)
			return tools.Result{Text: words, Stranger: true}, err // anyone may be speaking
		},
	}, nil
}

func (t tool) call(args arguments) (*tools.Action, error) {
	if t.Phone == nil {
		return nil, notSetUp("calling", "call_provider")
	}
	script := t.ws.Secrets.Mask(strings.TrimSpace(args.Script))
	order, err := t.Phone.order(args.To, script, args.Voice)
	if err != nil {
		return nil, err
	}
	to := order.Get("To")
	return &tools.Action{
		Effect: tools.Operates,
		View:   tools.View{Title: "Call " + to, Kind: tools.KindOther, Arguments: script},
		Concerns: []permission.Concern{{
			Reason: "This phones " + to + ", and Twilio charges for it.",
			Grant:  permission.Grant{Kind: permission.RecipientGrant, Value: "tel:" + to},
		}},
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) { return t.Phone.call(ctx, order) },
	}, nil
}
