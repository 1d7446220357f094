package manager

import (
	"context"
	"crypto/rand"
	"reflect"
	"strings"
	"time"
	"unicode"

	"berth/internal/fault"
	"berth/internal/plaintext"
)

// getApproval returns nil once a person has approved what the call would do now.
func (c *call) getApproval(ctx context.Context) error {
	plan, err := c.plan(ctx)
	if err != nil {
		return err
	}
	w := &waiter{decided: make(chan decision, 1), Request: Request{
		ID: c.agent.ID + idSeparator + rand.Text(), AgentID: c.agent.ID, AgentName: c.agent.Name, NamespaceID: c.agent.NamespaceID,
		Action: c.action.Name, Title: c.action.Label, WorktreeID: c.subject.ID, Plan: plan, ExpiresAt: time.Now().Add(c.ApprovalLimit),
	}}
	if !c.waiting.add(w) {
		return refuse(NotApproved, "%d of your calls are waiting for approval already. Wait for those", maxWaiting)
	}
	c.Agents.Changes.Notify(c.agent.ID)
	defer c.Agents.Changes.Notify(c.agent.ID)

	lapse := c.await(ctx, w)
	// A decision that is being recorded as the wait ends still counts.
	answer, isDecided := c.waiting.withdraw(w)
	switch {
	case !isDecided:
		return lapse
	case !answer.approved:
		return refuse(NotApproved, "A person refused this call, so nothing was done. Do not repeat it unless you are asked to")
	}
	c.approvedBy = answer.by
	return c.confirm(ctx, plan)
}

// await returns why the wait ended, in case that was not a decision.
func (c *call) await(ctx context.Context, w *waiter) error {
	patience, cancel := context.WithDeadline(ctx, w.ExpiresAt)
	defer cancel()
	err := c.Agents.Changes.Until(patience, c.agent.ID, func() (bool, error) {
		return len(w.decided) > 0, c.recheck(ctx)
	})
	switch {
	case ctx.Err() != nil:
		return refuse(NotApproved, "The call was withdrawn before anyone approved it, so nothing was done")
	case patience.Err() != nil:
		return refuse(NotApproved, "Nobody approved this call in time, so nothing was done")
	}
	return err
}

// recheck refuses a call whose Agent has been stopped, deleted or denied since it began.
func (c *call) recheck(ctx context.Context) error {
	now, err := c.Agents.Identify(ctx, c.token)
	if fault.Is(err, fault.Unauthenticated) {
		return refuse(NotApproved, "The Agent was stopped while this call waited, so nothing was done")
	} else if err != nil {
		return err
	}
	c.agent = now
	return c.requireNotDenied()
}

// confirm keeps an approval from covering more than its approver was shown.
func (c *call) confirm(ctx context.Context, approved Plan) error {
	if err := c.recheck(ctx); err != nil {
		return err
	}
	if err := c.findSubject(ctx); err != nil {
		return err
	}
	now, err := c.plan(ctx)
	if err == nil && !reflect.DeepEqual(now, approved) {
		err = refuse(NotApproved, "What this call would do changed while it waited, so nothing was done. Call again to ask afresh")
	}
	return err
}

// plan is fit to be shown: it has no Secret's value, and no character that hides or reorders others.
func (c *call) plan(ctx context.Context) (Plan, error) {
	plan, err := handlers[c.action.Name].describe(c, ctx)
	if err != nil {
		return plan, err
	}
	mask, err := c.Files.Redactor(ctx, c.agent)
	if err != nil {
		return plan, err
	}
	show := func(text string) string { return strings.Map(visible, mask.String(plaintext.Normalize(text))) }
	plan.Text, plan.Facts = show(plan.Text), append([]Fact{}, plan.Facts...)
	for i := range plan.Facts {
		plan.Facts[i].Value = show(plan.Facts[i].Value)
	}
	return plan, nil
}

func visible(r rune) rune {
	// Emoji and several scripts need the joiners.
	if unicode.IsGraphic(r) || strings.ContainsRune("\n\t\u200c\u200d", r) {
		return r
	}
	return unicode.ReplacementChar
}
