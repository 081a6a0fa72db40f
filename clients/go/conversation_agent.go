package voxroute

import (
	"context"
	"slices"
	"strings"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

// Commit ends the caller's utterance here. Its transcript follows among the events.
func (c *Conversation) Commit(ctx context.Context) (*voxroutev1.SpeechEnded, error) {
	answer, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_Commit{Commit: &voxroutev1.Commit{}}})
	return answer.GetSpeechEnded(), err
}

// DiscardAudio drops the caller's audio since their last utterance.
func (c *Conversation) DiscardAudio(ctx context.Context) error {
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_DiscardAudio{DiscardAudio: &voxroutev1.DiscardAudio{}}})
	return err
}

// SetListening replaces all of the config's. If it is refused, nothing changes.
func (c *Conversation) SetListening(ctx context.Context, listening *voxroutev1.Listening) error {
	own := &voxroutev1.Listening{}
	proto.Merge(own, listening)
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_Listening{Listening: own}})
	return err
}

// Respond has the language model write a turn now, and returns its id at once. The options may be nil.
func (c *Conversation) Respond(options *voxroutev1.Respond) (string, error) {
	own := &voxroutev1.Respond{}
	proto.Merge(own, options)
	_, t, err := c.begin(&request{Input: &voxroutev1.ConverseRequest_Respond{Respond: own}})
	if err != nil {
		return "", err
	}
	return t.id, nil
}

// SendToolResult answers a ToolCall.
func (c *Conversation) SendToolResult(ctx context.Context, callID, output string) error {
	result := &voxroutev1.ToolResult{CallId: callID, Output: strings.ToValidUTF8(output, "\uFFFD")}
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_ToolResult{ToolResult: result}})
	return err
}

// Remember adds to the language model's history. Nothing is spoken, and no reply begins.
func (c *Conversation) Remember(ctx context.Context, remember *voxroutev1.Remember) error {
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_Remember{Remember: proto.CloneOf(remember)}})
	return err
}

// Forget takes an utterance, a turn or a remembered entry out of the history.
func (c *Conversation) Forget(ctx context.Context, id string) error {
	_, err := c.ask(ctx, &request{Input: &voxroutev1.ConverseRequest_Forget{Forget: &voxroutev1.Forget{Id: id}}})
	return err
}

// A server that never pauses does all that can_pause allows for.
var alwaysHonoured = []string{"encoding", "sample_rate_hz", "transcripts_only", "instructions", "can_pause"}

// checkListening refuses settings that an old server would drop unsaid.
func checkListening(listening *voxroutev1.Listening, opened *voxroutev1.Opened) *Error {
	if opened.Listens || opened.Replies { // A server that knows these says one, or refuses.
		return nil
	}
	var unknown []string
	message := listening.ProtoReflect()
	for fields, i := message.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		name := string(fields.Get(i).Name())
		if message.Has(fields.Get(i)) && !slices.Contains(alwaysHonoured, name) {
			unknown = append(unknown, name)
		}
	}
	if unknown == nil {
		return nil
	}
	return tooOld(strings.Join(unknown, ", "))
}

// explainRejection names the kind of request, if the server did not know it.
func explainRejection(rejected *voxroutev1.Rejected, q *question) {
	if rejected.Failure.GetReason() != "INVALID_FIELD" || rejected.Failure.GetField() != "input" {
		return
	}
	kind := "respond" // Of the requests that an old server lacks, only this awaits no answer.
	if q != nil {
		message := q.request.ProtoReflect()
		kind = string(message.WhichOneof(message.Descriptor().Oneofs().ByName("input")).Name())
	}
	rejected.Failure = tooOld(kind).failure()
}

func tooOld(feature string) *Error {
	return &Error{Code: codes.Unimplemented, Message: "the server is too old for " + feature + "; upgrade it", Reason: "SERVER_TOO_OLD"}
}
