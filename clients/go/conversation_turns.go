package voxroute

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/grpc/codes"
)

const (
	turnsKept    = 512
	closingMarks = ".,:;?!…‽\"'*_`。，、：；？！．،؛؟۔।॥"
)

type place int

const (
	waiting place = iota // For the next call.
	sent
	past // No server knows it any more.
)

// turn is what the client remembers of one, so that it outlives the call that it began on.
type turn struct {
	id       string
	place    place
	requests []*request // Those that wrote it, for as long as another call could take it from the start.
	text     strings.Builder
	words    []timedWord
	finished *voxroutev1.Finished
	stopText func()
	textErr  error

	isOver, isInterrupted bool
	isMuted               bool // The client has answered its interrupt, so the server's events are dropped.
}

type timedWord struct {
	middleSeconds float64
	textEnd       uint64
}

func (t *turn) finish() {
	t.isOver, t.requests = true, nil
	t.stopText()
}

// cut splits the text as a server would: a word is heard if at least half of it was played.
func (t *turn) cut(playedMs uint32) *voxroutev1.Interrupted {
	t.finish()
	t.isInterrupted, t.isMuted = true, true
	if t.place == waiting {
		t.place = past
	}
	if t.finished != nil {
		length := time.Duration(t.finished.AudioSeconds * float64(time.Second))
		playedMs = min(playedMs, milliseconds(length.Round(time.Millisecond)))
	}
	text, count, end := []rune(t.text.String()), 0, 0
	for playedMs > 0 && count < len(t.words) && t.words[count].middleSeconds <= float64(playedMs)/1000 {
		end = min(int(t.words[count].textEnd), len(text))
		count++
	}
	for end > 0 && end < len(text) && closesAWord(text[end]) {
		end++
	}
	if playedMs > 0 && t.finished != nil && count == len(t.words) {
		end = len(text)
	}
	return &voxroutev1.Interrupted{
		Heard:    &voxroutev1.TextSpan{End: uint32(end), Text: string(text[:end])},
		Unheard:  &voxroutev1.TextSpan{Start: uint32(end), End: uint32(len(text)), Text: string(text[end:])},
		PlayedMs: playedMs,
	}
}

func closesAWord(mark rune) bool {
	return unicode.In(mark, unicode.Pe, unicode.Pf) || strings.ContainsRune(closingMarks, mark)
}

func turnFailed(t *turn, err *Error) *response {
	failed := &voxroutev1.TurnFailed{Failure: err.failure()}
	return &response{TurnId: t.id, Event: &voxroutev1.ConverseResponse_TurnFailed{TurnFailed: failed}}
}

func unknownTurn(id string) *Error {
	message := fmt.Sprintf("turn %q was never begun, or ended too long ago", id)
	return &Error{Code: codes.NotFound, Message: message, Reason: "UNKNOWN_TURN", Field: "turn_id"}
}

// turns are in the order in which they began.
type turns []*turn

// find gives the latest of that id, because an older server starts reply ids again.
func (ts turns) find(id string) *turn {
	if id == "" {
		return nil
	}
	for _, t := range slices.Backward(ts) {
		if t.id == id {
			return t
		}
	}
	return nil
}

func (ts *turns) add(id string, place place) *turn {
	if i := slices.IndexFunc(*ts, func(t *turn) bool { return t.isOver }); i >= 0 && len(*ts) >= turnsKept {
		*ts = slices.Delete(*ts, i, i+1)
	}
	t := &turn{id: id, place: place, stopText: func() {}}
	*ts = append(*ts, t)
	return t
}

// droppedWith gives none for a repeated interrupt, which must spare the turns begun in answer to the first.
func (ts turns) droppedWith(t *turn) []*turn {
	if t.isInterrupted {
		return nil
	}
	later := slices.Clone(ts[slices.Index(ts, t)+1:])
	return slices.DeleteFunc(later, func(other *turn) bool { return other.isInterrupted })
}

// note records an event of the present call, and returns its turn if it has one.
func (ts *turns) note(event *response) *turn {
	t := ts.find(event.TurnId)
	if (event.GetReplyText() != nil || event.GetToolCall() != nil) && (t == nil || t.place == past) {
		t = ts.add(event.TurnId, sent)
	}
	if t == nil || t.place != sent {
		return nil
	}
	t.requests = nil
	switch e := event.Event.(type) {
	case *voxroutev1.ConverseResponse_ReplyText:
		t.text.WriteString(e.ReplyText.Text)
	case *voxroutev1.ConverseResponse_WordTimes:
		for _, word := range e.WordTimes.Words {
			t.words = append(t.words, timedWord{(word.StartSeconds + word.EndSeconds) / 2, word.TextEnd})
		}
	case *voxroutev1.ConverseResponse_Finished:
		t.finished = e.Finished
		t.finish()
	case *voxroutev1.ConverseResponse_Interrupted:
		t.isInterrupted = true
		t.finish()
	case *voxroutev1.ConverseResponse_TurnFailed, *voxroutev1.ConverseResponse_Rejected:
		t.finish()
	}
	return t
}
