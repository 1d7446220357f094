package main

import (
	"fmt"
	"os"
	"strings"

	"berth/internal/chatgpt"
	"berth/internal/provider"
)

// modelFlags say where the model providers are, and what Agents may ask of them.
type modelFlags struct {
	OpenAIURL      string   `name:"openai-url" default:"${openai}" placeholder:"URL" help:"Where to reach OpenAI, if not at ${default}."`
	AnthropicURL   string   `default:"${anthropic}" placeholder:"URL" help:"Where to reach Anthropic, if not at ${default}."`
	ChatGPTURL     string   `name:"chatgpt-url" default:"${chatgpt}" placeholder:"URL" help:"Where Codex spends a sign-in or a service account token, if not at ${default}."`
	ChatGPTAuthURL string   `name:"chatgpt-auth-url" default:"${chatgptAuth}" placeholder:"URL" help:"Where people sign in to ChatGPT, if not at ${default}."`
	AllowHost      []string `placeholder:"HOST" help:"A private or loopback host that members may use for a model, an MCP server, a repository or a webhook. Repeatable."`
}

func (f modelFlags) checkAddresses() error {
	for flag, address := range map[string]string{
		"--openai-url": f.OpenAIURL, "--anthropic-url": f.AnthropicURL, "--chatgpt-url": f.ChatGPTURL, "--chatgpt-auth-url": f.ChatGPTAuthURL,
	} {
		if _, err := provider.NormalizeBaseURL(address, provider.Responses); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}

func (f modelFlags) chatGPT() chatgpt.Client {
	return chatgpt.Client{AuthURL: f.ChatGPTAuthURL, BackendURL: f.ChatGPTURL}
}

// takeOperatorKeys reads keys that have no flag, since a command line is public.
// It removes them from the environment, so that no installer inherits them.
func takeOperatorKeys() (map[provider.Kind]string, error) {
	keys := map[provider.Kind]string{}
	for _, kind := range []provider.Kind{provider.OpenAI, provider.Anthropic, provider.Compatible} {
		variable := "BERTH_OPERATOR_KEY_" + strings.ToUpper(string(kind))
		keys[kind] = strings.TrimSpace(os.Getenv(variable))
		if err := os.Unsetenv(variable); err != nil {
			return nil, err
		}
	}
	return keys, nil
}
