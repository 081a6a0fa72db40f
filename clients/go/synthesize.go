package voxroute

import (
	"context"
	"io"
	"iter"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
)

type synthesizeStream = voxroutev1.SpeechService_SynthesizeClient

// Synthesize speaks a text. The config may be nil. The call starts with the loop over its events,
// and leaving the loop stops the server's work.
//
// An error comes last. It is an [*Error], or the one with which the text failed.
func (c *Client) Synthesize(ctx context.Context, config *voxroutev1.SynthesisConfig, text Text) iter.Seq2[*voxroutev1.SynthesizeResponse, error] {
	return func(yield func(*voxroutev1.SynthesizeResponse, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := c.speech.Synthesize(ctx)
		if err != nil {
			yield(nil, callError(ctx, err))
			return
		}
		textFailed := make(chan error, 1)
		go func() {
			if err := sendText(ctx, stream, config, text); err != nil && ctx.Err() == nil {
				textFailed <- err
				cancel()
			}
		}()
		for {
			event, err := stream.Recv()
			switch {
			case len(textFailed) > 0:
				yield(nil, <-textFailed)
			case err == io.EOF:
			case err != nil || ctx.Err() != nil:
				yield(nil, callError(ctx, err))
			case event.GetFailure() != nil:
				yield(nil, failureError(event.GetFailure()))
			case yield(event, nil):
				continue
			}
			return
		}
	}
}

// sendText returns no error if the call ended first, because the reader then has the true cause.
func sendText(ctx context.Context, stream synthesizeStream, config *voxroutev1.SynthesisConfig, text Text) error {
	var sendErr error
	send := func(request *voxroutev1.SynthesizeRequest) error {
		sendErr = stream.Send(request)
		return sendErr
	}
	w := &TextWriter{
		ctx: ctx,
		send: func(piece string) error {
			return send(&voxroutev1.SynthesizeRequest{Input: &voxroutev1.SynthesizeRequest_Text{Text: piece}})
		},
		flush: func() error {
			return send(&voxroutev1.SynthesizeRequest{Input: &voxroutev1.SynthesizeRequest_Flush{Flush: &voxroutev1.Flush{}}})
		},
	}
	err := send(&voxroutev1.SynthesizeRequest{Input: &voxroutev1.SynthesizeRequest_Config{Config: config}})
	if err == nil {
		err = w.run(text)
	}
	switch {
	case sendErr == io.EOF:
		return nil
	case sendErr != nil:
		return callError(ctx, sendErr)
	case err != nil:
		return err
	}
	return stream.CloseSend()
}
