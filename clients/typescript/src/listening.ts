import { create } from "@bufbuild/protobuf";
import { AudioEncoding } from "./gen/voxroute/v1/config_pb.js";
import { HistoryEntrySchema, ListeningSchema } from "./gen/voxroute/v1/conversation_pb.js";
import { member, type Names, positive, refuseUnknown } from "./options.js";

/** A function that the language model may ask for, and that the client runs. */
export interface Tool {
  name: string;
  description?: string | undefined;
  /** A JSON Schema of its arguments. By default it takes none. */
  parameters?: object | undefined;
}

/** How the caller's audio is listened to and answered. */
export interface Listening {
  /** `pcm_s16le` by default. */
  encoding?: Names<typeof AudioEncoding> | undefined;
  /** From 8000 to 48000 Hz; by default 8000 for `mulaw` and `alaw`, else 16000. */
  sampleRate?: number | undefined;
  /** Send transcripts, and leave the replies to the client. */
  transcriptsOnly?: boolean | undefined;
  /** Follows the operator's system prompt. */
  instructions?: string | undefined;
  tools?: readonly Tool[] | undefined;
  /** `auto`, `none`, `required`, or a tool's name. */
  toolChoice?: string | undefined;
  /** Only `commit` ends an utterance, and speech interrupts nothing. */
  manualTurns?: boolean | undefined;
  /** The server replies only to `respond`. */
  manualReplies?: boolean | undefined;
  /** The caller's speech pauses and interrupts turns. True by default. */
  bargeIn?: boolean | undefined;
  /** The silence that ends an utterance. */
  endSilenceMs?: number | undefined;
  /** The probability of speech at which an utterance starts. */
  speechThreshold?: number | undefined;
  /** The player obeys `paused` and `resumed`. */
  canPause?: boolean | undefined;
  /** Send `partialTranscript` while the caller speaks. */
  partialTranscripts?: boolean | undefined;
}

/** A text for the language model's history. */
export interface Memory {
  role: "user" | "assistant" | "system";
  text: string;
  /** For `forget`. */
  id?: string | undefined;
}

export function buildListening(listening: Listening) {
  const {
    encoding = "pcm_s16le",
    sampleRate,
    transcriptsOnly = false,
    instructions = "",
    tools = [],
    toolChoice = "",
    manualTurns = false,
    manualReplies = false,
    bargeIn = true,
    endSilenceMs,
    speechThreshold = 0,
    canPause = false,
    partialTranscripts = false,
    ...unknown
  } = listening;
  refuseUnknown(unknown);
  return create(ListeningSchema, {
    encoding: member(AudioEncoding, encoding, "encoding"),
    sampleRateHz: positive(sampleRate, "sampleRate"),
    transcriptsOnly,
    instructions,
    tools: tools.map(({ name, description = "", parameters, ...unknown }) => {
      refuseUnknown(unknown);
      return { name, description, parameters: parameters ? JSON.stringify(parameters) : "" };
    }),
    toolChoice,
    manualTurns,
    manualReplies,
    noBargeIn: !bargeIn,
    endSilenceMs: positive(endSilenceMs, "endSilenceMs"),
    speechThreshold,
    canPause,
    partialTranscripts,
  });
}

export function historyEntry({ role, text, id = "", ...unknown }: Memory) {
  refuseUnknown(unknown);
  if (!["user", "assistant", "system"].includes(role))
    throw new RangeError(`unknown role: ${role}`);
  return create(HistoryEntrySchema, {
    id,
    text,
    fromCaller: role === "user",
    isInstruction: role === "system",
  });
}
