package voxroute

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"unicode/utf8"
)

// Far below the server's limit on one message, so that a text of any length goes through.
const bytesPerMessage = 1 << 16

// Text writes what is to be spoken, and returns when there is no more. It may wait, since it runs
// on a goroutine of its own. Its context ends when the speech fails, is interrupted or is cancelled.
type Text func(ctx context.Context, w *TextWriter) error

// String is a text that is already complete.
func String(text string) Text {
	return complete(text).write
}

type complete string

func (text complete) write(_ context.Context, w *TextWriter) error {
	_, err := w.WriteString(string(text))
	return err
}

// isComplete says whether String made it. Functions can be compared only by their code.
func (text Text) isComplete() bool {
	return reflect.ValueOf(text).Pointer() == reflect.ValueOf(String("")).Pointer()
}

// Deltas is a text whose pieces are sent as they come. They may be cut anywhere.
func Deltas(deltas iter.Seq[string]) Text {
	return func(_ context.Context, w *TextWriter) error {
		for delta := range deltas {
			if _, err := w.WriteString(delta); err != nil {
				return err
			}
		}
		return nil
	}
}

// Span returns the part of text that the protocol means by start and end, which count code points.
func Span(text string, start, end uint64) string {
	return text[byteOffset(text, min(start, end)):byteOffset(text, end)]
}

func byteOffset(text string, codePoints uint64) int {
	for offset := range text {
		if codePoints == 0 {
			return offset
		}
		codePoints--
	}
	return len(text)
}

// TextWriter takes UTF-8 that is cut anywhere, even inside a character. It is for one goroutine.
type TextWriter struct {
	ctx     context.Context
	send    func(string) error
	flush   func() error
	partial string // The start of a character whose other bytes are yet to come.
	err     error
}

// Write sends p at once, but for an incomplete character at its end.
func (w *TextWriter) Write(p []byte) (int, error) {
	return w.WriteString(string(p))
}

// WriteString is Write for a string.
func (w *TextWriter) WriteString(s string) (int, error) {
	text := w.partial + s
	for w.usable() {
		piece := wholeCharacters(text[:min(len(text), bytesPerMessage)])
		if piece == "" {
			w.partial = text
			return len(s), nil
		}
		if utf8.ValidString(piece) {
			text, w.err = text[len(piece):], w.send(piece)
		} else {
			w.err = errors.New("voxroute: the text is not valid UTF-8")
		}
	}
	return max(0, len(s)-len(text)), w.err
}

// Flush has the text so far spoken without waiting for its sentence to end.
func (w *TextWriter) Flush() error {
	if w.usable() {
		w.err = w.flush()
	}
	return w.err
}

func (w *TextWriter) usable() bool {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	return w.err == nil
}

// run also reports a failed write that the text itself ignored.
func (w *TextWriter) run(text Text) error {
	if err := text(w.ctx, w); err != nil {
		return err
	}
	if w.err == nil && w.partial != "" {
		return errors.New("voxroute: the text ends inside a UTF-8 character")
	}
	return w.err
}

func wholeCharacters(text string) string {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return text
}
