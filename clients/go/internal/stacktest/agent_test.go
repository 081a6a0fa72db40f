//go:build stack

package stacktest

import (
	"testing"

	voxroute "github.com/voxroute/voxroute/clients/go"
	pb "github.com/voxroute/voxroute/clients/go/voxroutev1"
)

func TestAToolIsCalledAndAnswered(t *testing.T) {
	ctx, conversation := t.Context(), converse(t, batch())
	check(t, conversation.SetListening(ctx, &pb.Listening{Tools: []*pb.Tool{{Name: "weather"}}, ManualTurns: true, ManualReplies: true}))
	check(t, conversation.Remember(ctx, &pb.Remember{Entry: &pb.HistoryEntry{FromCaller: true, Text: "Is it cold?"}}))
	check(t, conversation.SendAudio(make([]byte, 32000)))
	check(t, conversation.DiscardAudio(ctx))
	check(t, conversation.SendAudio(make([]byte, 32000)))
	ended, err := conversation.Commit(ctx)
	check(t, err)
	equal(t, ended.UtteranceId != "", true)
	asking, err := conversation.Respond(nil)
	check(t, err)
	for event, err := range conversation.Events() {
		check(t, err)
		if call := event.GetToolCall(); call != nil {
			equal(t, event.TurnId, asking)
			check(t, conversation.SendToolResult(ctx, call.CallId, "-3"))
		}
		if event.GetFinished() != nil {
			break
		}
	}
	check(t, conversation.Forget(ctx, ended.UtteranceId))
	answering, err := conversation.Respond(nil)
	check(t, err)
	equal(t, len(hear(t, conversation, answering).words), 3)
}

func TestAReleasedServerIsTooOld(t *testing.T) {
	config := &pb.ConversationConfig{Listening: &pb.Listening{ManualTurns: true, CanPause: true}}
	_, err := connect(t, voxroute.Options{}).Converse(t.Context(), config)
	equal(t, failure(t, err).Message, "the server is too old for manual_turns; upgrade it")
	_, err = converse(t, batch()).Commit(t.Context())
	equal(t, failure(t, err).Message, "the server is too old for commit; upgrade it")
}
