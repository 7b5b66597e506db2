package provider

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"sven/agent/agenttest"
	"sven/agent/model"
)

const bedrockClaude = "aws/us.anthropic.claude-sonnet-4-6"

// The AWS packages read the process's own environment too. No test may get the
// developer's credentials from it, or ask a metadata service for any.
func init() {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

// linesAsFrames leaves each event's kind open, as the decoder does not ask for it.
func linesAsFrames(lines string) (frames string) {
	for line := range strings.Lines(lines) {
		frames += agenttest.BedrockFrame("event", "any", line)
	}
	return frames
}

const bedrockThoughts = `{"contentBlockIndex":0,"delta":{"reasoningContent":{"redactedContent":"c2VjcmV0"}}}
{"contentBlockIndex":0}
{"contentBlockIndex":1,"delta":{"reasoningContent":{"text":"unsigned"}}}
{"contentBlockIndex":1}
{"contentBlockIndex":2,"start":{"toolUse":{"toolUseId":"a","name":"read"}}}
{"contentBlockIndex":2}
{"stopReason":"tool_use"}
{"usage":{"inputTokens":5,"outputTokens":9,"cacheReadInputTokens":80,"cacheWriteInputTokens":5}}`

func TestBedrockStreams(t *testing.T) {
	half := linesAsFrames(`{"contentBlockIndex":0,"delta":{"text":"half"}}`)
	failing := func(kind, message string) string {
		return half + agenttest.BedrockFrame("exception", kind, `{"message":"`+message+`"}`)
	}
	checkRecorded(t, bedrockClaude, map[string]recorded{
		"thoughts":     {body: linesAsFrames(bedrockThoughts), want: "unsigned||a:read{} finished", usage: "90 9 80 5"},
		"guardrail":    {body: half + linesAsFrames(`{"stopReason":"guardrail_intervened"}`), want: "|half|refused"},
		"malformed":    {body: linesAsFrames(`{"stopReason":"malformed_tool_use"}`), want: "|ok|finished"},
		"throttled":    {body: failing("throttlingException", "Too many tokens, please wait before trying again."), want: "|ok|finished"},
		"model failed": {body: failing("modelStreamErrorException", "oops"), want: "|ok|finished"},
		"overflow":     {body: failing("validationException", "Input is too long for requested model."), is: model.ErrOverflow},
		"cut frame":    {body: half + half[:30], want: "|ok|finished"},
		"bad checksum": {body: half + strings.Replace(half, "half", "hale", 1), want: "|ok|finished"},
		"huge frame":   {body: linesAsFrames(strings.Repeat(" ", maxEvent)), want: "over 32 MiB"},
	})
}

func FuzzBedrock(f *testing.F) {
	f.Add(bedrockThoughts)
	f.Add(linesAsFrames(bedrockThoughts))
	f.Add(agenttest.BedrockFrame("exception", "throttlingException", "{}"))
	fuzzDecoder(f, bedrockClaude, linesAsFrames)
}

func TestBedrockHandsBackOnlySealedThoughts(t *testing.T) {
	f := reach(t, bedrockClaude, Settings{})
	f.server.Play(agenttest.Reply{Raw: linesAsFrames(bedrockThoughts)})
	answer := assistant(collect(t, f, request()).parts...)
	contains(t, f.sent(t, request(user(text("hi")), answer, user(result("a", "seen")))).Raw, `[{"reasoningContent":{"redactedContent":"c2VjcmV0"}},{"toolUse"`)
}

func TestBedrockFieldsByFamily(t *testing.T) {
	for name, c := range map[string]struct {
		marks int
		want  string
	}{
		"us.anthropic.claude-sonnet-4-6":               {4, `"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"high"}`},
		"us.anthropic.claude-haiku-4-5-20251001-v1:0":  {4, `{"cachePoint":{"type":"default","ttl":"1h"}}`},
		"us.anthropic.claude-opus-4-1-20250805-v1:0":   {4, `{"cachePoint":{"type":"default"}}]},"additionalModelRequestFields":{"thinking":{"type":"enabled","budget_tokens":16384}}`},
		"anthropic.claude-3-haiku-20240307-v1:0":       {0, `"inferenceConfig":{"temperature":0.5}`},
		"us.amazon.nova-2-lite-v1:0":                   {2, `"reasoningConfig":{"type":"enabled","maxReasoningEffort":"high"}`},
		"openai.gpt-oss-120b-1:0":                      {0, `"reasoning_effort":"high"`},
		"arn:aws:bedrock:us-east-1:1:imported-model/x": {0, `}}}}]},"messages"`},
	} {
		f := reach(t, "aws/"+name, Settings{Effort: "high", Temperature: new(0.5), Cache: Cache{true, true, true, true}})
		got := f.sent(t, f.round(t, f.round(t, request())))
		contains(t, got.Raw, c.want)
		equal(t, fmt.Sprint(got.Model, " ", strings.Count(string(got.Raw), "cachePoint"), f.server.Rejected()), fmt.Sprint(name, " ", c.marks, " []"))
	}
}

func TestBedrockRegion(t *testing.T) {
	home := t.TempDir()
	saveUnder(t, home, ".aws/config", "[default]\nregion = eu-north-1\n[profile work]\nregion = eu-west-3\n")
	for want, s := range map[string]Settings{
		"us-east-1.amazonaws.com": {Getenv: environment()},
		"eu-north-1":              {Getenv: environment("HOME", home)},
		"eu-west-3":               {Getenv: environment("HOME", home, "AWS_PROFILE", "work")},
		"us-west-1":               {Getenv: environment("HOME", home, "AWS_DEFAULT_REGION", "us-west-1")},
		"us-west-2":               {Getenv: environment("AWS_DEFAULT_REGION", "us-west-1", "AWS_REGION", "us-west-2")},
		"ca-central-1":            {Getenv: environment("AWS_REGION", "us-west-2"), AWSRegion: " CA-central-1"},
	} {
		s.Provider = "aws"
		p, err := New(s)
		equal(t, err, nil)
		contains(t, p.(*client).url, "https://bedrock-runtime."+want)
	}
	_, err := New(Settings{Provider: "aws", AWSRegion: "x.example/", Getenv: environment()})
	contains(t, err, "is not an AWS region")
}

func TestBedrockSignsWithTheEnvironmentsKeys(t *testing.T) {
	const arn = "aws/arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-4-6"
	keys := []string{"AWS_ACCESS_KEY_ID", "ASIATEST", "AWS_SECRET_ACCESS_KEY", agenttest.Key, "AWS_SESSION_TOKEN", "session"}
	_, got := reach(t, arn, Settings{AWSRegion: "eu-west-1", Getenv: environment(keys...)}).busyRound(t)
	contains(t, got.Header.Get("Authorization"), "Credential=ASIATEST/", "/eu-west-1/bedrock/")

	f := reach(t, arn, Settings{Getenv: environment(append(keys, "AWS_BEARER_TOKEN_BEDROCK", "token")...)})
	equal(t, f.sent(t, request()).Header.Get("Authorization"), "Bearer token")

	f = reach(t, arn, Settings{Getenv: environment("AWS_ACCESS_KEY_ID", "AKIATEST", "AWS_SECRET_ACCESS_KEY", "wrong")})
	contains(t, collect(t, f, request()).err, "does not match")
}

func TestBedrockFollowsTheCredentialsFile(t *testing.T) {
	home := t.TempDir()
	f := reach(t, bedrockClaude, Settings{Getenv: environment("HOME", home)})
	err := collect(t, f, request()).err
	contains(t, err, "aws sso login", "AWS_BEARER_TOKEN_BEDROCK")
	equal(t, errors.Is(err, model.ErrCredentials), true)
	for _, id := range []string{"AKIAFIRST", "AKIASECOND"} {
		saveUnder(t, home, ".aws/credentials", "[default]\r\naws_access_key_id = "+id+"\r\naws_secret_access_key = "+agenttest.Key+"\r\n")
		contains(t, f.sent(t, request()).Header.Get("Authorization"), id)
	}
}

func TestBedrockRolesAndSingleSignOn(t *testing.T) {
	home, asked, later := t.TempDir(), make(chan string, 9), time.Now().Add(time.Hour).UTC()
	issuer := agenttest.StartModel()
	defer issuer.Close()
	issuer.Handle("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		asked <- r.FormValue("RoleArn")
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>`+
			`<SessionToken>s</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, agenttest.Key, later.Format(time.RFC3339))
	})
	issuer.Handle("GET /federation/credentials", func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header.Get("X-Amz-Sso_bearer_token")
		fmt.Fprintf(w, `{"roleCredentials":{"accessKeyId":"ASIASSO","secretAccessKey":%q,"sessionToken":"s","expiration":%d}}`, agenttest.Key, later.UnixMilli())
	})
	for _, service := range []string{"STS", "SSO", "SSO_OIDC"} { // AWS_ENDPOINT_URL alone does not apply to credentials
		t.Setenv("AWS_ENDPOINT_URL_"+service, issuer.URL())
	}
	t.Setenv("HOME", home)
	saveUnder(t, home, fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("company"))), fmt.Sprintf(`{"accessToken":"signed-in","expiresAt":%q}`, later.Format(time.RFC3339)))
	saveUnder(t, home, ".aws/config", `[default]
aws_access_key_id = AKIABASE
aws_secret_access_key = base
[profile role]
role_arn = arn:aws:iam::123456789012:role/sven
source_profile = default
[profile sso]
sso_session = company
sso_account_id = 123456789012
sso_role_name = sven
[sso-session company]
sso_region = us-east-1
sso_start_url = https://start.invalid
`)
	for profile, want := range map[string]string{"role": "arn:aws:iam::123456789012:role/sven", "sso": "signed-in"} {
		f := reach(t, bedrockClaude, Settings{Getenv: environment("HOME", home, "AWS_PROFILE", profile)})
		_, got := f.busyRound(t)
		contains(t, got.Header.Get("Authorization"), "ASIA"+strings.ToUpper(profile))
		equal(t, len(asked), 1)
		equal(t, <-asked, want)
	}
}

func TestBedrockModels(t *testing.T) {
	f := reach(t, bedrockClaude, Settings{})
	f.server.Handle("GET /foundation-models", servesJSON(`{"modelSummaries":[
		{"modelId":"a.direct","responseStreamingSupported":true,"inferenceTypesSupported":["ON_DEMAND"]},
		{"modelId":"a.routed","responseStreamingSupported":true,"inferenceTypesSupported":["INFERENCE_PROFILE"]},
		{"modelId":"a.rerank","inferenceTypesSupported":["ON_DEMAND"]}]}`))
	f.server.Handle("GET /inference-profiles", servesJSON(`{"inferenceProfileSummaries":[{"inferenceProfileId":"us.a.routed"},{"inferenceProfileId":"us.a.painter"}]}`))
	equal(t, f.listed(t), "a.direct=0 us.a.routed=0 ")
}
