package voxroute

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

type (
	request  = voxroutev1.ConverseRequest
	response = voxroutev1.ConverseResponse
)

// Conversation speaks turns in order, and can be interrupted. When its server shuts down, it goes
// on in a new call with the same voice. Its methods may be called from any goroutine.
type Conversation struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	speech voxroutev1.SpeechServiceClient

	mu      sync.Mutex
	changed sync.Cond
	format  *voxroutev1.AudioFormat
	config  *voxroutev1.ConversationConfig // That of the next call.
	turns   turns
	events  []*response

	call      *call      // From when it has opened until it is half-closed.
	held      []*request // These wait for the next call.
	questions []*question

	turnCount, requestCount int
	partialSample           []byte
	leaving, callerSpeaks   bool
	awaitsCommit            bool // The call has audio that only a commit will make an utterance of.
	pausedID                string
	ending, closed          bool
	err                     error
}

// Converse opens a conversation, which lasts no longer than ctx. The config may be nil.
func (c *Client) Converse(ctx context.Context, config *voxroutev1.ConversationConfig) (*Conversation, error) {
	conv := &Conversation{speech: c.speech, config: &voxroutev1.ConversationConfig{Resume: &voxroutev1.GoingAway{}}}
	proto.Merge(conv.config, config)
	conv.ctx, conv.cancel = context.WithCancelCause(ctx)
	conv.changed.L = &conv.mu
	go conv.run()
	conv.mu.Lock()
	defer conv.mu.Unlock()
	for conv.format == nil && !conv.closed {
		conv.changed.Wait()
	}
	if conv.format == nil {
		return nil, conv.refusal()
	}
	return conv, nil
}

// Format is that of every turn's audio, with defaults filled in.
func (c *Conversation) Format() *voxroutev1.AudioFormat {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.format
}

// Events gives the events of all turns, to one loop at a time. Leaving the loop does not hang up.
// Only the failure of the whole conversation is an error, and it comes last.
func (c *Conversation) Events() iter.Seq2[*voxroutev1.ConverseResponse, error] {
	return func(yield func(*response, error) bool) {
		for {
			event, err := c.nextEvent()
			if event == nil && err == nil || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// Say queues a turn, and returns its id at once. If the text fails, what it wrote is spoken, and
// the turn ends with a TurnFailed whose reason is TEXT_FAILED.
func (c *Conversation) Say(text Text) (string, error) {
	ctx, t, err := c.begin(&request{Input: &voxroutev1.ConverseRequest_Begin{Begin: &voxroutev1.Begin{}}})
	if err != nil {
		return "", err
	}
	if text.isComplete() {
		c.write(ctx, t, text) // Now, so that an interrupt that follows at once finds all of it.
	} else {
		go c.write(ctx, t, text)
	}
	return t.id, nil
}

func (c *Conversation) begin(first *request) (context.Context, *turn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refusal(); err != nil {
		return nil, nil, err
	}
	c.turnCount++
	t := c.turns.add(fmt.Sprintf("turn-%d", c.turnCount), waiting)
	ctx, cancel := context.WithCancel(c.ctx)
	t.stopText = cancel
	first.TurnId = t.id
	c.route(first)
	return ctx, t, nil
}

// Interrupt stops a turn of which so much was played, drops the later ones, and says what was
// heard. Once it is called, Events gives no more of their audio.
func (c *Conversation) Interrupt(ctx context.Context, turnID string, played time.Duration) (*voxroutev1.Interrupted, error) {
	interrupt := &voxroutev1.Interrupt{PlayedMs: proto.Uint32(milliseconds(played))}
	answer, err := c.ask(ctx, &request{TurnId: turnID, Input: &voxroutev1.ConverseRequest_Interrupt{Interrupt: interrupt}})
	return answer.GetInterrupted(), err
}

// Update changes settings for the turns that begin after it. If it is refused, nothing changes.
func (c *Conversation) Update(ctx context.Context, update *voxroutev1.Update) error {
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_Update{Update: proto.CloneOf(update)}})
	return err
}

// SendAudio sends the next piece of the caller's own speech, cut anywhere. It copies the data.
func (c *Conversation) SendAudio(data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refusal(); err != nil {
		return err
	}
	// A sample that was split between two calls would turn all later audio into noise.
	data = slices.Concat(c.partialSample, data)
	whole := len(data) - len(data)%sampleBytes(c.config.GetListening().GetEncoding())
	c.partialSample = bytes.Clone(data[whole:])
	for piece := range slices.Chunk(data[:whole], bytesPerMessage) {
		c.route(&request{Input: &voxroutev1.ConverseRequest_Audio{Audio: &voxroutev1.Audio{Data: piece}}})
	}
	return nil
}

// Mark says how far playback is, for when the caller's speech interrupts a turn.
func (c *Conversation) Mark(turnID string, played time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.turns.find(turnID); t != nil && c.serverHas(t) {
		mark := &voxroutev1.Mark{PlayedMs: milliseconds(played)}
		c.route(&request{TurnId: turnID, Input: &voxroutev1.ConverseRequest_Mark{Mark: mark}})
	}
}

// End says that no more turns will come. The events end once those that are queued are spoken.
func (c *Conversation) End() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ending = true
	c.leaveIfDue()
}

// Close hangs up at once.
func (c *Conversation) Close() {
	c.cancel(ErrEnded)
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed {
		c.changed.Wait()
	}
	c.events = nil
}

func (c *Conversation) nextEvent() (*response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Until an interrupt is answered, it is not known which of the waiting audio it drops.
	for !c.closed && (len(c.events) == 0 || slices.ContainsFunc(c.questions, (*question).interrupts)) {
		c.changed.Wait()
	}
	if len(c.events) == 0 {
		return nil, c.err
	}
	event := c.events[0]
	c.events[0], c.events = nil, c.events[1:]
	return event, nil
}

func (c *Conversation) deliver(event *response) {
	if event.GetPaused() != nil {
		c.pausedID = event.TurnId
	} else if event.GetResumed() != nil || event.GetInterrupted() != nil && event.TurnId == c.pausedID {
		c.pausedID = ""
	}
	if event.GetInterrupted() != nil {
		c.events = slices.DeleteFunc(c.events, func(unread *response) bool {
			return unread.TurnId == event.TurnId && (unread.GetAudio() != nil || unread.GetWordTimes() != nil || unread.GetMarked() != nil)
		})
	}
	if t := c.turns.find(event.TurnId); t != nil && t.isOver && t.textErr != nil {
		failed := turnFailed(t, &Error{Code: codes.Unknown, Message: "the turn's text failed: " + t.textErr.Error(), Reason: "TEXT_FAILED"})
		c.events, t.textErr = append(c.events, failed), nil
		if event.GetFinished() != nil {
			event = nil
		}
	}
	if event != nil {
		c.events = append(c.events, event)
	}
	c.changed.Broadcast()
}

func (c *Conversation) write(ctx context.Context, t *turn, text Text) {
	send := func(r *request) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if ctx.Err() == nil {
			t.text.WriteString(r.GetText())
			c.route(r)
		}
		return ctx.Err()
	}
	w := &TextWriter{
		ctx: ctx,
		send: func(piece string) error {
			return send(&request{TurnId: t.id, Input: &voxroutev1.ConverseRequest_Text{Text: piece}})
		},
		flush: func() error {
			return send(&request{TurnId: t.id, Input: &voxroutev1.ConverseRequest_Flush{Flush: &voxroutev1.Flush{}}})
		},
	}
	err := w.run(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		t.textErr = err
		c.route(&request{TurnId: t.id, Input: &voxroutev1.ConverseRequest_End{End: &voxroutev1.End{}}})
		t.stopText()
	}
}

// refusal is why nothing more can be sent, or nil.
func (c *Conversation) refusal() error {
	if c.err == nil && (c.ending || c.closed) {
		return ErrEnded
	}
	return c.err
}

func sampleBytes(encoding voxroutev1.AudioEncoding) int {
	switch encoding {
	case voxroutev1.AudioEncoding_AUDIO_ENCODING_PCM_F32LE:
		return 4
	case voxroutev1.AudioEncoding_AUDIO_ENCODING_MULAW, voxroutev1.AudioEncoding_AUDIO_ENCODING_ALAW:
		return 1
	}
	return 2
}

func milliseconds(d time.Duration) uint32 {
	return uint32(min(max(d.Milliseconds(), 0), math.MaxUint32))
}
