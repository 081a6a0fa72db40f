package voxroute

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ErrEnded is returned for what is sent to a conversation after its End or Close.
var ErrEnded = errors.New("voxroute: the conversation has ended")

// Error is a failed call or a refused request. It works with [errors.As] and [status.Code].
type Error struct {
	// Code is the gRPC status code.
	Code codes.Code
	// Message is the cause, for people.
	Message string
	// Reason is the cause, for programs, such as UNKNOWN_VOICE. It is empty for transport errors.
	Reason string
	// Field is the request field at fault, such as config.speed, or empty.
	Field string
	// Metadata has figures that go with the reason, such as retry_after_ms.
	Metadata map[string]string
}

func (e *Error) Error() string {
	return fmt.Sprintf("voxroute: %s: %s", e.Code, e.Message)
}

// GRPCStatus gives the code and the message to package [status].
func (e *Error) GRPCStatus() *status.Status {
	return status.New(e.Code, e.Message)
}

// Is matches the errors of package [context] when no server gave a reason of its own.
func (e *Error) Is(target error) bool {
	return e.Reason == "" && (e.Code == codes.Canceled && target == context.Canceled ||
		e.Code == codes.DeadlineExceeded && target == context.DeadlineExceeded)
}

func (e *Error) failure() *voxroutev1.Failure {
	return &voxroutev1.Failure{Code: uint32(e.Code), Message: e.Message, Reason: e.Reason, Field: e.Field, Metadata: e.Metadata}
}

func failureError(f *voxroutev1.Failure) *Error {
	return &Error{codes.Code(f.GetCode()), f.GetMessage(), f.GetReason(), f.GetField(), f.GetMetadata()}
}

func callError(ctx context.Context, err error) *Error {
	st := status.Convert(err)
	if ctx.Err() != nil {
		st = status.FromContextError(ctx.Err())
	}
	result := &Error{Code: st.Code(), Message: st.Message()}
	for _, detail := range st.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			result.Reason, result.Metadata = detail.Reason, detail.Metadata
		case *errdetails.BadRequest:
			if len(detail.FieldViolations) > 0 {
				result.Field = detail.FieldViolations[0].Field
			}
		}
	}
	return result
}
