package voice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime/multipart"
	"strings"

	"sven/tools/whole"
)

// mostAudioBytes leaves room for the form within the 25 MiB that OpenAI takes.
const mostAudioBytes = 25<<20 - 1<<10

var errTooLong = errors.New("the recording is larger than 25 MiB; compress it or cut it into parts, with ffmpeg for example")

// Transcriber turns speech into text, through OpenAI's API.
type Transcriber struct{ Endpoint }

func (t *Transcriber) api() api { return t.openAI("the transcription service", "stt") }

// Transcribe gives the words of a recording. It uploads nothing that is not audio.
func (t *Transcriber) Transcribe(ctx context.Context, audio []byte) (string, error) {
	format := formatOf(audio)
	switch {
	case len(audio) > mostAudioBytes:
		return "", errTooLong
	case format == "":
		return "", errors.New("the file is not a recording in a known format; convert it to MP3, M4A, Ogg, WAV, FLAC or WebM")
	}
	var body bytes.Buffer // which no write can fail on
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", t.Model)
	_ = form.WriteField("response_format", "json")
	// The API goes by the name, and refuses some that chat services give, such as .opus.
	file, _ := form.CreateFormFile("file", "audio."+format)
	_, _ = file.Write(audio)
	_ = form.Close()
	var answer struct {
		Text *string `json:"text"`
	}
	switch err := t.api().ask(ctx, "/audio/transcriptions", form.FormDataContentType(), body.Bytes(), &answer); {
	case err != nil:
		return "", err
	case answer.Text == nil:
		return "", t.api().strange("a transcript")
	case strings.TrimSpace(*answer.Text) == "":
		return "", errors.New("no speech was heard in the recording")
	}
	return strings.TrimSpace(*answer.Text), nil
}

func readRecording(path string) ([]byte, error) {
	audio, err := whole.Read(path, 25<<20) // Transcribe holds it to the byte
	if errors.Is(err, whole.ErrTooLarge) {
		return nil, errTooLong
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return audio, nil
}

// formatOf gives the file ending that suits audio, or "". net/http's sniffing misses FLAC, most M4A, and MP3 without a tag.
func formatOf(audio []byte) string {
	var head [12]byte
	copy(head[:], audio)
	switch magic := string(head[:4]); {
	case magic == "OggS":
		return "ogg"
	case magic == "fLaC":
		return "flac"
	case magic == "RIFF" && string(head[8:]) == "WAVE":
		return "wav"
	case magic == "\x1a\x45\xdf\xa3":
		return "webm"
	case string(head[4:8]) == "ftyp":
		return "m4a"
	case magic[:3] == "ID3", head[0] == 0xff && head[1]&0xe6 == 0xe2:
		return "mp3"
	case head[0] == 0xff && head[1]&0xf6 == 0xf0:
		return "aac"
	}
	return ""
}
