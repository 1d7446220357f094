package providertest

import (
	"cmp"
	"strconv"

	"berth/internal/provider/internal/wire"
)

// listModels gives OpenAI's whole list, or the first page of Anthropic's.
func (c call) listModels(ids []string) {
	const usualPage = 20
	length := len(ids)
	if c.isAnthropic() {
		asked, _ := strconv.Atoi(c.r.URL.Query().Get("limit"))
		length = min(length, cmp.Or(asked, usualPage))
	}
	wire.Models(c.w, ids[:length], length < len(ids))
}
