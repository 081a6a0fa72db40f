package voxroute

import (
	"context"
	"slices"
	"strconv"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/protobuf/proto"
)

// question is a request that waits for its answer.
type question struct {
	request     *request
	isSent      bool
	alsoDropped []string // Turns that the server never saw.

	done   chan struct{}
	answer *response
	err    error
}

func (q *question) interrupts() bool {
	return q.request.GetInterrupt() != nil
}

func (c *Conversation) ask(ctx context.Context, r *request) (*response, error) {
	q := &question{request: r, done: make(chan struct{})}
	c.mu.Lock()
	c.requestCount++
	r.RequestId = strconv.Itoa(c.requestCount)
	c.questions = append(c.questions, q)
	if q.interrupts() {
		c.interrupt(q)
	} else if err := c.refusal(); err != nil {
		c.settle(q, nil, err)
	} else {
		c.route(r)
	}
	c.leaveIfDue()
	c.mu.Unlock()
	select {
	case <-q.done:
		return q.answer, q.err
	case <-ctx.Done():
		return nil, callError(ctx, nil)
	}
}

func (c *Conversation) question(requestID string) *question {
	for _, q := range c.questions {
		if q.request.RequestId == requestID {
			return q
		}
	}
	return nil
}

func (c *Conversation) settle(q *question, answer *response, err error) {
	c.questions = slices.DeleteFunc(c.questions, func(other *question) bool { return other == q })
	q.answer, q.err = answer, err
	close(q.done)
	c.changed.Broadcast()
}

// interrupt does the part of it that the present server cannot.
func (c *Conversation) interrupt(q *question) {
	t := c.turns.find(q.request.TurnId)
	if t == nil {
		c.settle(q, nil, unknownTurn(q.request.TurnId))
		return
	}
	later := c.turns.droppedWith(t)
	if c.serverHas(t) {
		later = slices.DeleteFunc(later, c.serverHas)
		c.route(q.request)
	} else if i := slices.IndexFunc(later, c.serverHas); i >= 0 {
		stop := &voxroutev1.Interrupt{PlayedMs: proto.Uint32(0)}
		c.route(&request{TurnId: later[i].id, Input: &voxroutev1.ConverseRequest_Interrupt{Interrupt: stop}})
	}
	for _, dropped := range later {
		q.alsoDropped = append(q.alsoDropped, dropped.id)
		c.deliver(c.cut(dropped, 0))
	}
	if !c.serverHas(t) {
		answer := c.cut(t, q.request.GetInterrupt().GetPlayedMs())
		answer.GetInterrupted().DroppedTurnIds = q.alsoDropped
		c.deliver(answer)
		c.settle(q, answer, nil)
	}
}

func (c *Conversation) cut(t *turn, playedMs uint32) *response {
	c.held = slices.DeleteFunc(c.held, func(r *request) bool { return r.TurnId == t.id })
	return &response{TurnId: t.id, Event: &voxroutev1.ConverseResponse_Interrupted{Interrupted: t.cut(playedMs)}}
}
