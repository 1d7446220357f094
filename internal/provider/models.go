package provider

import "berth/internal/provider/echo"

// Model is a choice in the form's Model field.
type Model struct {
	ID   string
	Name string
}

// Models lists what the pinned OpenClaw knows the provider to serve, in that
// catalog's order and without the models that it has deprecated. A Compatible
// provider has no fixed list: ask it with [Client.ListModels].
func (k Kind) Models() []Model {
	switch k {
	case OpenAI:
		return []Model{
			{"gpt-6-astra", "GPT-6 Astra"},
			{"gpt-5.6-sol", "GPT-5.6 Sol"},
			{"gpt-5.6-terra", "GPT-5.6 Terra"},
			{"gpt-5.6-luna", "GPT-5.6 Luna"},
			{"gpt-5.4", "GPT-5.4"},
			{"gpt-5.4-pro", "GPT-5.4 Pro"},
			{"gpt-5.4-mini", "GPT-5.4 Mini"},
			{"gpt-5.4-nano", "GPT-5.4 Nano"},
		}
	case Anthropic:
		return []Model{
			{"claude-fable-5-1", "Claude Fable 5.1"},
			{"claude-fable-5", "Claude Fable 5"},
			{"claude-opus-5", "Claude Opus 5"},
			{"claude-sonnet-5", "Claude Sonnet 5"},
			{"claude-mythos-5", "Claude Mythos 5"},
			{"claude-haiku-4-5", "Claude Haiku 4.5"},
		}
	case Echo:
		return []Model{{echo.Model, "Echo"}}
	default:
		return nil
	}
}
