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
	"google.golang.org/protobuf/proto"
)

// This file makes one Converse call after another look like a single one. After going_away, open
// turns end where they are, and new ones wait for the next call.

const (
	reopenTime              = 30 * time.Second
	firstRetry, latestRetry = 50 * time.Millisecond, 500 * time.Millisecond
	restoringID             = "restore"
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
	opened *voxroutev1.Opened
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
		// gRPC cancels a call that reaches a server just as it stops.
		mayPass := failure.Code == codes.Unavailable || failure.Code == codes.ResourceExhausted || failure.Code == codes.Canceled
		if !patient || !mayPass || time.Now().After(giveUp) {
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

func (c *Conversation) openOnce(patience time.Duration) (*openCall, *Error) {
	ctx, hangUp := context.WithCancel(c.ctx)
	timer := time.AfterFunc(patience, hangUp)
	var first *response
	stream, err := c.speech.Converse(ctx)
	if err == nil {
		err = stream.Send(&request{Input: &voxroutev1.ConverseRequest_Config{Config: proto.CloneOf(c.config)}})
	}
	if err == nil || err == io.EOF {
		first, err = stream.Recv()
	}
	inTime := timer.Stop()
	if inTime && first.GetOpened() != nil {
		if failure := checkListening(c.config.Listening, first.GetOpened()); failure != nil {
			hangUp()
			return nil, failure
		}
		return &openCall{stream, first.GetOpened(), hangUp}, nil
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
	c.call, c.format = &call{}, stream.opened.Format
	go c.transmit(c.call, stream)
	if !stream.opened.Resumed {
		c.restore()
	}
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

// restore is for a server that predates resume.
func (c *Conversation) restore() {
	send := func(update *voxroutev1.Update) {
		c.call.unsent = append(c.call.unsent, &request{RequestId: restoringID, Input: &voxroutev1.ConverseRequest_Update{Update: update}})
	}
	resume := proto.CloneOf(c.config.Resume)
	if resume.Update != nil {
		send(resume.Update)
	}
	if resume.Voice != "" && c.config.GetSynthesis().GetCustomVoice() == nil {
		send(&voxroutev1.Update{Voice: &resume.Voice})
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
	var moved []*request
	for _, t := range c.turns {
		if t.place != sent {
			continue
		}
		if moves && t.requests != nil {
			moved, t.place, t.requests = append(moved, t.requests...), waiting, nil
			continue
		}
		wasOver := t.isOver
		t.place = past
		t.finish()
		if !wasOver && moves && failure != nil {
			c.deliver(turnFailed(t, failure))
		}
	}
	c.held = append(moved, c.held...)
	var unanswered []*request // A turn that an update followed does not move, so these go first.
	for _, q := range slices.Clone(c.questions) {
		if q.interrupts() {
			c.interrupt(q)
		} else if q.isSent {
			q.isSent, unanswered = false, append(unanswered, q.request)
		}
	}
	c.held = append(unanswered, c.held...)
	c.leaving, c.callerSpeaks, c.awaitsCommit = false, false, false
	if c.pausedID != "" { // The next server knows of no pause to end.
		c.deliver(&response{TurnId: c.pausedID, Event: &voxroutev1.ConverseResponse_Resumed{Resumed: &voxroutev1.Resumed{}}})
	}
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
	isManual := c.config.Listening.GetManualTurns()
	waits := c.leaving && t != nil && t.place == waiting
	switch r.Input.(type) {
	case *voxroutev1.ConverseRequest_Update, *voxroutev1.ConverseRequest_Remember, *voxroutev1.ConverseRequest_Forget:
		waits = len(c.held) > 0
	case *voxroutev1.ConverseRequest_Audio, *voxroutev1.ConverseRequest_Commit,
		*voxroutev1.ConverseRequest_DiscardAudio, *voxroutev1.ConverseRequest_Listening:
		// A manual utterance has no silence to move in, so a new one starts on the next call.
		waits = c.leaving && isManual && !c.awaitsCommit
	}
	if c.call == nil || waits {
		c.held = append(c.held, r)
		return
	}
	if t != nil {
		if t.place == waiting || t.requests != nil && r.GetInterrupt() == nil {
			t.requests = append(t.requests, r)
		}
		t.place = sent
	} else if r.GetAudio() != nil {
		c.awaitsCommit = isManual
	} else if r.GetCommit() != nil || r.GetDiscardAudio() != nil {
		c.awaitsCommit = false
	} else if _, isUpdate := r.Input.(*voxroutev1.ConverseRequest_Update); isUpdate {
		for _, earlier := range c.turns {
			earlier.requests = nil // The next call would speak it with the wrong settings.
		}
	}
	if q := c.question(r.RequestId); q != nil {
		q.isSent = true
	}
	c.call.unsent = append(c.call.unsent, r)
	c.changed.Broadcast()
}

func (c *Conversation) receive(event *response) {
	if event.RequestId == restoringID {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.leaveIfDue()
	t, q := c.turns.note(event), c.question(event.RequestId)
	switch e := event.Event.(type) {
	case *voxroutev1.ConverseResponse_GoingAway:
		c.leaving = true
		if e.GoingAway.Update != nil { // An older server tells only a part.
			c.config.Resume.Reset()
		}
		proto.Merge(c.config.Resume, e.GoingAway)
		return
	case *voxroutev1.ConverseResponse_KeepAlive:
		if c.call != nil { // Proxies time each direction by itself.
			c.route(&request{Input: &voxroutev1.ConverseRequest_KeepAlive{KeepAlive: &voxroutev1.KeepAlive{}}})
		}
		return
	case *voxroutev1.ConverseResponse_Updated:
		if q != nil {
			c.noteAccepted(q.request)
			c.settle(q, event, nil)
		}
		return
	case *voxroutev1.ConverseResponse_Rejected:
		explainRejection(e.Rejected, q)
		if q != nil {
			c.settle(q, nil, failureError(e.Rejected.Failure))
			return
		}
	case *voxroutev1.ConverseResponse_Interrupted:
		if q != nil {
			e.Interrupted.DroppedTurnIds = append(e.Interrupted.DroppedTurnIds, q.alsoDropped...)
			c.settle(q, event, nil)
		}
	case *voxroutev1.ConverseResponse_SpeechEnded:
		if q != nil {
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

func (c *Conversation) noteAccepted(r *request) {
	switch input := r.Input.(type) {
	case *voxroutev1.ConverseRequest_Update:
		resume := c.config.Resume
		proto.Merge(resume, &voxroutev1.GoingAway{Update: input.Update})
		if input.Update != nil && input.Update.Voice != nil {
			resume.Voice, resume.Language = "", ""
		}
	case *voxroutev1.ConverseRequest_Listening:
		if input.Listening.Encoding != c.config.Listening.GetEncoding() {
			c.partialSample = nil
		}
		c.config.Listening = input.Listening
		c.awaitsCommit = c.awaitsCommit && input.Listening.ManualTurns
	case *voxroutev1.ConverseRequest_DiscardAudio:
		c.callerSpeaks = false
	}
}

func (c *Conversation) leaveIfDue() {
	// After a half-close, no interrupt could stop the server.
	if c.ending && !c.hasOpenTurn() || c.leaving && c.isBetweenTurns() {
		c.halfClose()
	}
}

func (c *Conversation) isBetweenTurns() bool {
	return !c.callerSpeaks && !c.awaitsCommit && c.pausedID == "" && !c.hasOpenTurn() &&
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
