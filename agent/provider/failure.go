package provider

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sven/agent/model"
	"sven/tools/neat"
)

const (
	// patient is the number of retries for a fault that usually passes.
	patient = 5
	// maxQuote bounds, in characters, what an error repeats of a server's words.
	maxQuote = 600
)

// failure is a failed exchange as the user is told of it.
type failure struct {
	cause, remedy string
	// status is 0 unless the server refused.
	status int
	// retries is how many more tries are worth making, each after wait if that is set.
	retries int
	wait    time.Duration
	// kind is an error of package model that this one matches, or nil.
	kind error
	// lasting is true if no other prompt would fare better.
	lasting bool
}

// Lasting reports whether an error will meet every request to the model, such as a bad key or a spent quota.
func Lasting(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && (f.lasting || f.busy()) || errors.Is(err, model.ErrCredentials)
}

// Answered reports whether an error is a server's refusal, and not a failure to reach it.
func Answered(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status != 0
}

// busy is true if the server wants fewer requests for a while.
func (f *failure) busy() bool {
	const overloaded = 529
	return f.retries > 0 && (f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable || f.status == overloaded)
}

func (f *failure) Error() string {
	if f.remedy == "" {
		return f.cause
	}
	return f.cause + ". " + f.remedy + "."
}

func (f *failure) Unwrap() error { return f.kind }

// explain decides what an error of an exchange means.
func (c *client) explain(asked *url.URL, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	at := address(asked)
	if refusal, ok := errors.AsType[*serverError](err); ok {
		return c.explainRefusal(at, refusal)
	}
	err = neat.WithoutURL(err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errStalled):
		return &failure{cause: fmt.Sprintf("%s sent nothing for %s", at, c.IdleTimeout), remedy: "Try again, or choose another model", retries: 1}
	case errors.Is(err, errNotAPI):
		return &failure{
			cause:   at + " answered with a web page or something else that is not a model's reply",
			remedy:  "Check that base_url is the API's address, like " + c.vendor.BaseURL + ", and that no proxy wants a sign-in",
			lasting: true,
		}
	case errors.Is(err, bufio.ErrTooLong):
		return &failure{cause: fmt.Sprintf("%s sent an event of over %d MiB", at, maxEvent>>20), remedy: "Set max_output_tokens, or choose another model"}
	case errors.Is(err, errEndless):
		return &failure{cause: fmt.Sprintf("%s sent %v", at, errEndless), remedy: "Set max_output_tokens, or choose another model"}
	case untrusted || errors.Is(err, http.ErrSchemeMismatch):
		return &failure{
			cause:   fmt.Sprintf("cannot connect securely to %s: %s", at, c.quote(err.Error())),
			remedy:  "Check base_url, or point SSL_CERT_FILE at the certificate that signed the server's",
			lasting: true,
		}
	case network != nil && (network.Op == "dial" || network.Op == "proxyconnect"):
		f := &failure{cause: fmt.Sprintf("cannot reach %s: %s", at, c.quote(err.Error())), remedy: "Check your network, proxy and base_url", retries: 2, lasting: true}
		if c.vendor.start != "" {
			f.remedy = "Start the server (`" + c.vendor.start + "`), or correct base_url"
		}
		return f
	}
	return &failure{cause: fmt.Sprintf("the reply from %s broke off: %s", at, c.quote(err.Error())), remedy: "Check your network and try again", retries: patient}
}

func (c *client) explainRefusal(at string, e *serverError) *failure {
	f := &failure{cause: fmt.Sprintf("%s answered %d: %s", at, e.status, c.quote(e.message)), status: e.status, wait: e.wait, lasting: true}
	if e.status == 0 {
		f.cause = fmt.Sprintf("%s reported an error: %s", at, c.quote(e.message))
	}
	limited := e.status == http.StatusTooManyRequests
	switch {
	case e.status == http.StatusUnauthorized || !limited && e.mentions("api key not valid", "api key expired", "incorrect api key", "invalid api key", "security token"):
		f.remedy, f.kind = cmp.Or(c.signIn, "Put a valid key in "+c.keySource+", or run `sven model`"), model.ErrCredentials
	case e.wait > longestWait:
		f.remedy = fmt.Sprintf("The limit resets at %s, in %s; wait until then or choose another model",
			time.Now().Add(e.wait).Format("15:04 MST on 2 Jan"), e.wait.Round(time.Second))
	case e.status == http.StatusPaymentRequired || e.mentions("insufficient_quota", "credit balance", "insufficient balance", "insufficient credits", "arrearage", "余额不足"):
		f.remedy = "Add credit to the account, or choose another provider"
	case e.overflows():
		f.remedy, f.kind, f.lasting = "", e.overflow(), false
	case limited && e.wait == 0 && e.mentions("quota", "usage limit", "usage_limit", "per-day", "per day", "-hour"):
		f.remedy = "Wait until the quota resets, raise it, or choose another model"
	case e.mentions("support tool", "tools is not supported", "tool use is not", "tool calling", "function calling is not", "tool-call-parser", "--jinja"):
		f.remedy = "sven needs tools: choose a model that can call them, or start the server with tool calls switched on"
	case e.mentions("unable to load model", "more system memory"):
		f.remedy = "Download the model again, or choose a smaller one"
	case limited || e.status == 0 || e.status == http.StatusRequestTimeout || e.status >= http.StatusInternalServerError:
		f.remedy, f.retries, f.lasting = "Try again in a while, or choose another model", patient, false
	case e.status == http.StatusForbidden:
		f.remedy, f.lasting = "Check that the key in "+c.keySource+" may use "+c.Name, false // it may be a filter on content
	case e.status == http.StatusNotFound && strings.HasSuffix(at, "/models"):
		f.remedy = "Check base_url, which for most servers ends in /v1"
	case e.status == http.StatusNotFound || e.mentions("model_not_found", "valid model", "model not exist", "unknown model", "model identifier", "model names"):
		f.remedy = fmt.Sprintf("Check the model's name (%s) against `sven list-models --refresh`, and base_url", c.Name)
	case e.status < http.StatusBadRequest:
		f.remedy = "Set base_url to the API's own address; the key does not follow a redirect to another server"
	default:
		f.remedy, f.lasting = "Check model.name, base_url and the model's other settings, or choose another model", false
	}
	return f
}

// quote makes a server's words fit for an error: one short line, without the key.
func (c *client) quote(text string) string {
	if len(c.key) > len("none") {
		text = strings.ReplaceAll(text, c.key, "[key]")
	}
	return strings.TrimSuffix(fmt.Sprintf("%.*s", maxQuote, strings.Join(strings.Fields(strings.ToValidUTF8(text, "?")), " ")), ".")
}

// address is a URL without the parts that may hold a secret.
func address(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
