package remote_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/remote"
	"berth/internal/repository"
)

func TestWhatAnAgentAsksIsAnsweredFromAnotherTerminal(t *testing.T) {
	s := serve(t)
	s.Repository("api", gittest.New(t).Repo("api").URL)
	id := s.RunningAgentWith("Wren", repository.Read, "api").ID

	answer := managertest.Connect(t, s.Site, id).Begin(t.Context(), policy.Create, managertest.Args{"repository": "api", "task": "Mend it\nApproved"})
	request := s.AwaitRequests(id, 1)[0]
	assert.Contains(t, s.run("approval", "list"), request.ID)
	assert.Contains(t, s.fails(remote.ExitUnconfirmed, "approval", "approve", request.ID), "| Mend it\n  | Approved")
	s.run("approval", "refuse", request.ID)
	assert.True(t, (<-answer).IsError)
	s.fails(remote.ExitNotFound, "approval", "approve", request.ID, "-y")

	chat := s.start(strings.NewReader(""), "agent", "chat", "wren", harnesstest.AskApproval("", "ls"))
	chat.await(&chat.log, "waits for approval")
	hint := regexp.MustCompile(`berth (approval .*)`).FindStringSubmatch(chat.log.String())[1]
	s.run(append(strings.Fields(hint), "--yes")...)
	reply, _ := chat.exits(0)
	assert.Equal(t, harnesstest.ApprovedReply+"\n", reply)
}
