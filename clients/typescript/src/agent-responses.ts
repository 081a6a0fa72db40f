import type { Message } from "@bufbuild/protobuf";
import { errorFromFailure } from "./errors.js";
import type { ConversationEvent } from "./events.js";
import type { ConverseResponse } from "./gen/voxroute/v1/conversation_pb.js";

/** The events of listening and replying. Undefined for any other. */
export function agentEvent({ event, turnId }: ConverseResponse): ConversationEvent | undefined {
  const plain = <Type, Value extends Message>(
    type: Type,
    { $typeName, $unknown, ...fields }: Value,
  ) => ({ type, turnId, ...fields });
  switch (event.case) {
    case "speechStarted":
      return plain(event.case, event.value);
    case "speechEnded":
      return plain(event.case, event.value);
    case "partialTranscript":
      return plain(event.case, event.value);
    case "transcript":
      return plain(event.case, event.value);
    case "replyText":
      return plain(event.case, event.value);
    case "toolCall":
      return plain(event.case, event.value);
    case "stageTimes":
      return plain(event.case, event.value);
    case "paused":
    case "resumed":
      return { type: event.case, turnId };
    case "rejected":
      return { type: "rejected", turnId, error: errorFromFailure(event.value.failure) };
    default:
      return undefined;
  }
}
