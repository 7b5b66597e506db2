package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

const (
	requestTimeout = 30 * time.Second
	maxDocument    = 1 << 20
	maxRedirects   = 5
)

// answerError is an answer other than the one hoped for. It never holds the body, which might echo a secret.
type answerError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
	status      int
	host        string
}

func (e *answerError) Error() string {
	what := http.StatusText(e.status)
	if e.status < http.StatusMultipleChoices {
		what = "not the JSON expected"
	}
	return fmt.Sprintf("%s answered %d, %.80q%s", e.host, e.status, cmp.Or(e.Code, what), challenge{description: e.Description}.reason())
}

// passing tells an outage from a refusal.
func (e *answerError) passing() bool {
	return e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout
}

// web is the client for providers. Only metadata follows redirects, since the other requests carry secrets.
func (c *Client) web() *http.Client {
	return &http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return c.checkAddress(next.URL.String())
	}}
}

// call sends JSON, if there is any, and decodes the answer.
func (c *Client) call(ctx context.Context, method, address string, body []byte, result any) error {
	if err := c.checkAddress(address); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.web().Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s gave no answer in time; check the address and your network, and try again", request.Host)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	if len(data) > maxDocument {
		err = fmt.Errorf("its answer is over %d MiB; check the server's address", maxDocument>>20)
	}
	if err != nil {
		return fmt.Errorf("reading from %s: %w", request.Host, err)
	}
	if response.StatusCode < http.StatusMultipleChoices && json.Unmarshal(data, result) == nil {
		return nil
	}
	answer := &answerError{status: response.StatusCode, host: request.Host}
	_ = json.Unmarshal(data, answer) // the status will do if the body says nothing
	return answer
}

// fetchToken runs one of x/oauth2's token requests on sven's client, and gives its errors sven's form.
func (c *Client) fetchToken(ctx context.Context, fetch func(context.Context) (*oauth2.Token, error)) (*oauth2.Token, error) {
	token, err := fetch(context.WithValue(ctx, oauth2.HTTPClient, c.web()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, &answerError{refusal.ErrorCode, refusal.ErrorDescription, refusal.Response.StatusCode, refusal.Response.Request.URL.Host}
	}
	return token, err
}
