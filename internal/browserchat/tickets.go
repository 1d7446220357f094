package browserchat

import (
	"crypto/rand"
	"sync"
	"time"
)

// ticketLifetime has to cover one redirect.
const ticketLifetime = 30 * time.Second

// tickets holds each pass until it is collected. The zero value is ready.
type tickets struct{ passes sync.Map }

type ticket struct{ agentID, code string }

func (t *tickets) issue(agentID, pass string) (code string) {
	key := ticket{agentID, rand.Text()}
	t.passes.Store(key, pass)
	time.AfterFunc(ticketLifetime, func() { t.passes.Delete(key) })
	return key.code
}

func (t *tickets) take(agentID, code string) (pass string, found bool) {
	stored, _ := t.passes.LoadAndDelete(ticket{agentID, code})
	pass, found = stored.(string)
	return pass, found
}
