package voxroute

import (
	"context"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func messagesOf(t *testing.T, text Text) ([]string, error) {
	var messages []string
	w := &TextWriter{ctx: t.Context(), send: func(piece string) error {
		if !utf8.ValidString(piece) || len(piece) > bytesPerMessage {
			t.Errorf("a message of %d bytes cannot be sent", len(piece))
		}
		messages = append(messages, piece)
		return nil
	}}
	err := w.run(text)
	return messages, err
}

func TestTextCutAnywhereArrivesWhole(t *testing.T) {
	const text = "aé€😀\uFFFD😀z"
	for i := range len(text) {
		for j := i; j <= len(text); j++ {
			messages, err := messagesOf(t, Deltas(slices.Values([]string{text[:i], text[i:j], text[j:]})))
			if err != nil || strings.Join(messages, "") != text {
				t.Errorf("cut at %d and %d: %q, %v", i, j, messages, err)
			}
		}
	}
}

func TestLongTextIsSplitBetweenCharacters(t *testing.T) {
	text := strings.Repeat("€", bytesPerMessage)
	messages, err := messagesOf(t, String(text))
	if err != nil || strings.Join(messages, "") != text {
		t.Errorf("%d messages, %v", len(messages), err)
	}
}

func TestTextThatIsNotUTF8Fails(t *testing.T) {
	for name, text := range map[string]Text{
		"stray byte":    String("a\xffb"),
		"cut short":     String("a\xe2\x82"),
		"not continued": Deltas(slices.Values([]string{"a\xe2", "b"})),
		"ignored": func(_ context.Context, w *TextWriter) error {
			_, _ = w.WriteString("\xff")
			return nil
		},
	} {
		if _, err := messagesOf(t, text); err == nil || !strings.Contains(err.Error(), "UTF-8") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSpanCountsCodePoints(t *testing.T) {
	for want, span := range map[string][2]uint64{"😀": {0, 1}, "café": {2, 6}, "é!": {5, 99}, "": {4, 2}} {
		if got := Span("😀 café!", span[0], span[1]); got != want {
			t.Errorf("%v: got %q, want %q", span, got, want)
		}
	}
}
