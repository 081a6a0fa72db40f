package voxroute

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/grpc/codes"
)

// This file makes one Converse call after another look like a single one. After going_away, open
// turns end where they are, and new ones wait for the next call.

const (
	reopenTime              = 30 * time.Second
	firstRetry, latestRetry = 50 * time.Millisecond, 500 * time.Millisecond
)

// call has the requests that one call is yet to write. The conversation's lock guards it.
type call struct {
	unsent       []*request
	isHalfClosed bool
}

func (c *Conversation) run() {
	var failure *Error
	for patient := false; ; patient = true {
		var stream *openCall
		if stream, failure = c.open(patient); stream == nil {
			break
		}
		failure = c.serve(stream)
		var goesOn bool
		if goesOn, failure = c.afterCall(failure); !goesOn {
			break
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		c.events = nil
	}
	if failure != nil && context.Cause(c.ctx) != ErrEnded {
		c.err = failure
	}
	c.closed = true
	for len(c.questions) > 0 {
		c.settle(c.questions[0], nil, c.refusal())
	}
	c.cancel(ErrEnded)
	c.changed.Broadcast()
}

type openCall struct {
	voxroutev1.SpeechService_ConverseClient
	format *voxroutev1.AudioFormat
	hangUp context.CancelFunc
}

// open tries again for a while if it is patient, or if the server that it reaches is draining.
// It returns neither a call nor an error if no call is needed any more.
func (c *Conversation) open(patient bool) (*openCall, *Error) {
	giveUp := time.Now().Add(reopenTime)
	for wait := firstRetry; ; wait = min(2*wait, latestRetry) {
		stream, failure := c.openOnce(max(time.Until(giveUp), time.Second))
		if failure == nil {
			return stream, nil
		}
		if c.ctx.Err() == nil && c.needsNoCall() {
			return nil, nil
		}
		patient = patient || failure.Reason == "DRAINING"
		if !patient || time.Now().After(giveUp) || !c.mayPass(failure) {
			return nil, failure
		}
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-c.ctx.Done():
			return nil, callError(c.ctx, nil)
		}
	}
}

func (c *Conversation) needsNoCall() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ending && len(c.held) == 0
}

func (c *Conversation) mayPass(failure *Error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failure.Code == codes.Unavailable || failure.Code == codes.ResourceExhausted {
		return true
	}
	if c.config.isPinned && c.config.mayChangeVoice() {
		c.config.chosen = nil
		return true
	}
	return false
}

func (c *Conversation) openOnce(patience time.Duration) (*openCall, *Error) {
	c.mu.Lock()
	config := c.config.forNextCall(c.held)
	c.mu.Unlock()
	ctx, hangUp := context.WithCancel(c.ctx)
	timer := time.AfterFunc(patience, hangUp)
	var first *response
	stream, err := c.speech.Converse(ctx)
	if err == nil {
		err = stream.Send(&request{Input: &voxroutev1.ConverseRequest_Config{Config: config}})
	}
	if err == nil || err == io.EOF {
		first, err = stream.Recv()
	}
	inTime := timer.Stop()
	if inTime && first.GetOpened() != nil {
		return &openCall{stream, first.GetOpened().GetFormat(), hangUp}, nil
	}
	hangUp()
	switch {
	case !inTime:
		return nil, &Error{Code: codes.Unavailable, Message: fmt.Sprintf("no call opened within %v", reopenTime)}
	case first.GetFailure() != nil:
		return nil, failureError(first.GetFailure())
	case err == nil || err == io.EOF:
		return nil, &Error{Code: codes.Internal, Message: "the server did not open the conversation"}
	}
	return nil, callError(c.ctx, err)
}

// serve returns when the call has ended.
func (c *Conversation) serve(stream *openCall) *Error {
	defer stream.hangUp()
	c.mu.Lock()
	c.call, c.format = &call{}, stream.format
	go c.transmit(c.call, stream)
	c.routeHeld()
	c.leaveIfDue()
	c.changed.Broadcast()
	c.mu.Unlock()
	for {
		event, err := stream.Recv()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return callError(c.ctx, err)
		case event.GetFailure() != nil:
			return failureError(event.GetFailure())
		}
		c.receive(event)
	}
}

// transmit leaves errors to the reader, which gets the call's status.
func (c *Conversation) transmit(call *call, stream *openCall) {
	for isLast := false; !isLast; {
		c.mu.Lock()
		for len(call.unsent) == 0 && !call.isHalfClosed {
			c.changed.Wait()
		}
		requests := call.unsent
		call.unsent, isLast = nil, call.isHalfClosed
		c.mu.Unlock()
		for _, r := range requests {
			if stream.Send(r) != nil {
				return
			}
		}
	}
	_ = stream.CloseSend()
}

// afterCall says whether another call follows, and if not, with what error the conversation ends.
func (c *Conversation) afterCall(failure *Error) (bool, *Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.halfClose()
	moves := c.leaving && failure == nil ||
		failure != nil && failure.Code == codes.Unavailable && (c.leaving || failure.Reason == "DRAINING")
	for _, t := range c.turns {
		if t.place != sent {
			continue
		}
		wasOver := t.isOver
		t.place = past
		t.finish()
		if !wasOver && moves && failure != nil {
			c.deliver(turnFailed(t, failure))
		}
	}
	var updates []*request
	for _, q := range slices.Clone(c.questions) {
		if q.interrupts() {
			c.interrupt(q)
		} else if q.isSent {
			q.isSent, updates = false, append(updates, q.request)
		}
	}
	c.held = append(updates, c.held...)
	c.leaving, c.callerSpeaks = false, false
	if !moves {
		return false, failure
	}
	return !c.ending || len(c.held) > 0, nil
}

func (c *Conversation) serverHas(t *turn) bool {
	return c.call != nil && t.place == sent && !t.isMuted
}

func (c *Conversation) routeHeld() {
	held := c.held
	c.held = nil
	for _, r := range held {
		c.route(r)
	}
}

// route gives a request to the present call, or holds it for the next.
func (c *Conversation) route(r *request) {
	t := c.turns.find(r.TurnId)
	waits := (c.leaving || c.config.onTrial) && t != nil && t.place == waiting
	if _, isUpdate := r.Input.(*voxroutev1.ConverseRequest_Update); isUpdate {
		// This server would keep the voice, since it was named to it. The next is not told it.
		mustLeave := c.call != nil && c.config.isPinned && choosesAnew(r.GetUpdate())
		c.leaving = c.leaving || mustLeave
		waits = mustLeave || len(c.held) > 0
	}
	if c.call == nil || waits {
		c.held = append(c.held, r)
		return
	}
	if t != nil {
		t.place = sent
	}
	if q := c.question(r.RequestId); q != nil {
		q.isSent = true
	}
	c.call.unsent = append(c.call.unsent, r)
	c.changed.Broadcast()
}

func (c *Conversation) receive(event *response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.leaveIfDue()
	t, q := c.turns.note(event), c.question(event.RequestId)
	switch e := event.Event.(type) {
	case *voxroutev1.ConverseResponse_GoingAway:
		c.leaving = true
		if e.GoingAway.Voice != "" || !(c.config.isPinned || c.config.onTrial) {
			c.config.chosen = e.GoingAway
		}
		return
	case *voxroutev1.ConverseResponse_KeepAlive:
		if c.call != nil { // Proxies time each direction by itself.
			c.route(&request{Input: &voxroutev1.ConverseRequest_KeepAlive{KeepAlive: &voxroutev1.KeepAlive{}}})
		}
		return
	case *voxroutev1.ConverseResponse_Updated:
		if q != nil {
			c.config.apply(q.request.GetUpdate())
			if c.isTrying(q) {
				c.config.chosen, c.config.onTrial = nil, false
				c.routeHeld()
			}
			c.settle(q, event, nil)
		}
		return
	case *voxroutev1.ConverseResponse_Rejected:
		if q != nil {
			c.leaving = c.leaving || c.isTrying(q) // For a call that is told the voice.
			c.settle(q, nil, failureError(e.Rejected.Failure))
			return
		}
	case *voxroutev1.ConverseResponse_Interrupted:
		if q != nil {
			e.Interrupted.DroppedTurnIds = append(e.Interrupted.DroppedTurnIds, q.alsoDropped...)
			c.settle(q, event, nil)
		}
	case *voxroutev1.ConverseResponse_SpeechStarted:
		c.callerSpeaks = true
	case *voxroutev1.ConverseResponse_Transcript, *voxroutev1.ConverseResponse_TurnFailed:
		c.callerSpeaks = false
	}
	if t == nil || !t.isMuted {
		c.deliver(event)
	}
}

// isTrying says whether the answer decides if the chosen voice is given up.
func (c *Conversation) isTrying(q *question) bool {
	return c.config.onTrial && choosesAnew(q.request.GetUpdate())
}

func (c *Conversation) leaveIfDue() {
	// After a half-close, no interrupt could stop the server.
	if c.ending && !c.hasOpenTurn() && !c.config.onTrial || c.leaving && c.isBetweenTurns() {
		c.halfClose()
	}
}

func (c *Conversation) isBetweenTurns() bool {
	return !c.callerSpeaks && !c.hasOpenTurn() &&
		!slices.ContainsFunc(c.questions, func(q *question) bool { return q.isSent })
}

func (c *Conversation) hasOpenTurn() bool {
	return slices.ContainsFunc(c.turns, func(t *turn) bool { return t.place == sent && !t.isOver })
}

func (c *Conversation) halfClose() {
	if c.call != nil {
		c.call.isHalfClosed, c.call = true, nil
		c.changed.Broadcast()
	}
}
