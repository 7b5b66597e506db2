package voice

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/tools"
	"sven/tools/backoff"
	"sven/tools/neat"
)

const (
	requestLimit    = 10 * time.Minute // a local server may transcribe slowly
	mostAnswerBytes = 64 << 20
)

// Endpoint is where a model is served. Key may be empty for a local server.
type Endpoint struct{ URL, Key, Model string }

// api makes requests to one service, each of them once.
type api struct {
	name, base string
	header     http.Header
	secret     string
	// keySetting and urlSetting are the keys of tools.voice that an error may point to.
	keySetting, urlSetting string
}

// openAI speaks to OpenAI, or a server like it. role is how its settings begin.
func (e Endpoint) openAI(name, role string) api {
	header := http.Header{}
	if e.Key != "" {
		header.Set("Authorization", "Bearer "+e.Key)
	}
	return api{name, e.URL, header, e.Key, role + "_api_key", role + "_api_url"}
}

// checkKey lists OpenAI's models. A compatible server need not have that list.
func (a api) checkKey(ctx context.Context) error {
	_, err := a.send(ctx, "/models", "", nil)
	if refused, ok := errors.AsType[refusal](err); ok && refused.status == http.StatusNotFound {
		return nil
	}
	return err
}

// client follows no redirect, which would carry a key elsewhere or repeat an order.
func client() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (a api) address(path string) string { return strings.TrimRight(a.base, "/") + path }

// send posts a body, or without one makes a GET.
func (a api) send(ctx context.Context, path, mediaType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.address(path), bytes.NewReader(body))
	if err != nil {
		return nil, a.unreachable(err)
	}
	maps.Copy(request.Header, a.header)
	if body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", mediaType)
	}
	response, err := client().Do(request)
	if err != nil {
		return nil, a.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, a.refused(response)
	}
	answer, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, mostAnswerBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, fmt.Errorf("the answer of %s is over the limit of %d MiB; check tools.voice.%s", a.name, mostAnswerBytes>>20, a.urlSetting)
	} else if err != nil {
		return nil, a.brokeOff(err)
	}
	return answer, nil
}

// ask is send, for an answer in JSON.
func (a api) ask(ctx context.Context, path, mediaType string, body []byte, into any) error {
	answer, err := a.send(ctx, path, mediaType, body)
	if err == nil && json.Unmarshal(answer, into, jsontext.AllowInvalidUTF8(true)) != nil {
		return a.strange("the JSON that it should be")
	}
	return err
}

func (a api) unreachable(err error) error {
	return fmt.Errorf("no answer from %s: %w; check the network and tools.voice.%s", a.name, neat.WithoutURL(err), a.urlSetting)
}

func (a api) brokeOff(err error) error {
	return fmt.Errorf("the answer of %s broke off: %w", a.name, err)
}

func (a api) strange(expected string) error {
	return fmt.Errorf("the answer of %s is not %s; check tools.voice.%s", a.name, expected, a.urlSetting)
}

// refusal is an answer whose status is not 2xx.
type refusal struct {
	error
	status int
}

func (a api) refused(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough if this fails
	status := response.StatusCode
	remedy := ""
	switch wait, asked := backoff.Asked(response.Header); {
	case status == http.StatusUnauthorized:
		remedy = "; check tools.voice." + a.keySetting
	case status == http.StatusTooManyRequests && asked:
		remedy = fmt.Sprintf("; it asks for a pause of %.0f seconds", math.Ceil(wait.Seconds()))
	case status == http.StatusTooManyRequests:
		remedy = "; try again later, or check the account's limits"
	case status/100 == 3:
		remedy = "; check tools.voice." + a.urlSetting
	}
	return refusal{fmt.Errorf("%s answered HTTP %d: %s%s", a.name, status, cmp.Or(a.reason(body), http.StatusText(status)), remedy), status}
}

// reason gives the service's own words for an error, without the key that they may repeat.
func (a api) reason(body []byte) string {
	reason := reasonIn(body)
	if a.secret != "" {
		reason = strings.ReplaceAll(reason, a.secret, "(the key)")
	}
	return strings.TrimRight(tools.Clip(reason, 1000), ". ")
}

// reasonIn finds the words of an error: Twilio's are at the top, OpenAI's under error and ElevenLabs' under detail.
func reasonIn(body jsontext.Value) string {
	var text string
	var fault struct {
		Message string         `json:"message"`
		Error   jsontext.Value `json:"error"`
		Detail  jsontext.Value `json:"detail"`
	}
	switch {
	case body.Kind() == '[': // of the fields that are invalid
		return string(body)
	case json.Unmarshal(body, &text) == nil, json.Unmarshal(body, &fault) != nil:
		return text
	}
	return cmp.Or(fault.Message, reasonIn(fault.Error), reasonIn(fault.Detail))
}
