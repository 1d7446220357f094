package provider_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"berth/internal/fault"
	"berth/internal/provider"
)

func TestBaseURLIsFoundInWhateverWasPasted(t *testing.T) {
	for want, pasted := range map[string][]string{
		"https://llm.test/v1": {
			"llm.test", "llm.test/v1", "//llm.test", " https://llm.test/\r\n", "HTTPS://LLM.test/v1/",
			"https://llm.test/v1/chat/completions", "https://llm.test/v1/models/", "https://llm.test/v1/responses",
			"https://llm.test/responses", "https://llm.test//v1/v1", "https://llm.test/v1#usage",
		},
		"https://llm.test/api/v1":        {"llm.test/api/v1/chat/completions"},
		"https://llm.test/v1beta/openai": {"https://llm.test/v1beta/openai/"},
		"https://llm.test/a%2Fb/v1":      {"https://llm.test/a%2Fb/v1"},
		"https://llm.test:8000/v1":       {"llm.test:8000"},
		"http://llm.test/v1":             {"http://llm.test"},
		"http://localhost:11434/v1":      {"localhost:11434"},
		"http://192.168.1.9:8000/v1":     {"192.168.1.9:8000/v1"},
		"http://[::1]:8080/v1":           {"[::1]:8080"},
		"http://studio.local:1234/v1":    {"studio.local:1234"},
		"https://gpu:8443/v1":            {"gpu:8443"},
	} {
		for _, typed := range pasted {
			got, err := provider.NormalizeBaseURL(typed, provider.ChatCompletions)
			require.NoError(t, err, typed)
			assert.Equal(t, want, got, typed)
		}
	}
}

func TestBaseURLForMessagesLeavesTheVersionToTheClient(t *testing.T) {
	for typed, want := range map[string]string{
		"llm.test":                       "https://llm.test",
		"llm.test/v1/":                   "https://llm.test",
		"llm.test/anthropic/v1/messages": "https://llm.test/anthropic",
	} {
		got, err := provider.NormalizeBaseURL(typed, provider.Messages)
		require.NoError(t, err, typed)
		assert.Equal(t, want, got, typed)
	}
}

func TestUnusableBaseURLIsRefusedWithoutRepeatingIt(t *testing.T) {
	for typed, fix := range map[string]string{
		" ":                               "Enter a base URL",
		"https://ada:hunter2@llm.test":    "Remove the user name and password",
		"hunter2@llm.test":                "Remove the user name and password",
		"https://llm.test/v1?key=hunter2": "Remove the ?",
		"https://llm.test:hunter2":        "in the form",
		"https://llm.test:99999":          "in the form",
		"http:/llm.test":                  "in the form",
		"https://":                        "in the form",
		"ftp://llm.test":                  "must start with https://",
		"https://llm.test/v1 hunter2":     "spaces",
		"https://llm\u200b.test":          "invisible",
	} {
		_, err := provider.NormalizeBaseURL(typed, provider.ChatCompletions)
		require.ErrorContains(t, err, fix, typed)
		assert.True(t, fault.Is(err, fault.InvalidRequest), typed)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNormalizingTwiceChangesNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"/", "/v1", "/api", "/models", "/chat/completions", "/messages", "/..", "%2F", "é", "#", "?", ":80"})
	apis := rapid.SampledFrom([]provider.API{provider.ChatCompletions, provider.Responses, provider.Messages, "ollama"})
	rapid.Check(t, func(t *rapid.T) {
		api := apis.Draw(t, "api")
		once, err := provider.NormalizeBaseURL("llm.test"+strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "rest"), ""), api)
		if err != nil {
			t.Skip("refused")
		}
		twice, err := provider.NormalizeBaseURL(once, api)
		require.NoError(t, err)
		assert.Equal(t, once, twice)
		assert.False(t, strings.HasSuffix(once, "/v1/v1"), once)
	})
}
