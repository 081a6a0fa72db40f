import { create } from "@bufbuild/protobuf";
import {
  AudioEncoding,
  Hardware,
  Priority,
  type SynthesisConfig,
  SynthesisConfigSchema,
} from "./gen/voxroute/v1/config_pb.js";
import { Gender } from "./gen/voxroute/v1/voice_pb.js";

const MAX_UINT32 = 2 ** 32 - 1;
const MAX_PAUSE_MS = 10_000;

export type Names<Enum> = Lowercase<Exclude<keyof Enum & string, "UNSPECIFIED">>;

/** Milliseconds of silence after each kind of text, at speed 1. Each is at most 10,000. */
export interface Pauses {
  sentenceMs?: number | undefined;
  paragraphMs?: number | undefined;
  headingMs?: number | undefined;
  listItemMs?: number | undefined;
}

/** What to speak with, and how soon. */
export interface Options {
  /** A voice id, such as `kokoro/af_heart`. */
  voice?: string | undefined;
  /** Speak like this recording: the content of a WAV, FLAC, MP3, M4A or Ogg file. */
  clone?: Uint8Array | undefined;
  /** What that recording says. Some engines need it. */
  cloneTranscript?: string | undefined;
  /** Speak in a voice so described. */
  design?: string | undefined;
  /** BCP 47 tag of the text. */
  language?: string | undefined;
  /** Of a voice that the server chooses. */
  gender?: Names<typeof Gender> | undefined;
  /** From 0.25 to 4. */
  speed?: number | undefined;
  /** Take no shortcut that changes the sound. First audio comes later. */
  exact?: boolean | undefined;
  /** Time allowed until the first audible sample. */
  budgetMs?: number | undefined;
  /** Fail instead of speaking late. */
  strict?: boolean | undefined;
  /** The engine, or engines, that may speak. */
  backend?: string | readonly string[] | undefined;
  hardware?: Names<typeof Hardware> | readonly Names<typeof Hardware>[] | undefined;
  /** Go on in another voice if this one is lost. By default only if the server chose it. */
  allowVoiceChange?: boolean | undefined;
  /** Nobody is listening live: take any speed, and give way to live streams. */
  batch?: boolean | undefined;
  /** From 8000 to 48000 Hz; by default 8000 for `mulaw` and `alaw`, else 24000. */
  sampleRate?: number | undefined;
  /** `pcm_s16le` by default. */
  encoding?: Names<typeof AudioEncoding> | undefined;
  /** Audio comes in frames of this length. */
  frameMs?: number | undefined;
  /** Audio comes no faster than it plays. */
  paced?: boolean | undefined;
  /** How far paced audio runs ahead; 200 by default. Implies `paced`. */
  leadMs?: number | undefined;
  /** The text is SSML, not plain text or markdown. */
  ssml?: boolean | undefined;
  /** Write out numbers, dates and the like. True by default. */
  normalize?: boolean | undefined;
  /** From what is written to what is said: other words, or IPA between slashes. */
  lexicon?: Readonly<Record<string, string>> | undefined;
  pauses?: Pauses | undefined;
  /** Cancels the call, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export function buildConfig(options: Omit<Options, "signal">): SynthesisConfig {
  const {
    voice = "",
    clone,
    cloneTranscript = "",
    design,
    language = "",
    gender,
    speed = 1,
    exact = false,
    budgetMs,
    strict = false,
    backend = [],
    hardware = [],
    allowVoiceChange,
    batch = false,
    sampleRate,
    encoding = "pcm_s16le",
    frameMs,
    paced = false,
    leadMs,
    ssml = false,
    normalize = true,
    lexicon = {},
    pauses,
    ...unknown
  } = options;
  refuseUnknown(unknown);
  if (clone && design !== undefined) {
    throw new TypeError("a voice is either cloned or designed, not both");
  }
  if (cloneTranscript && !clone) throw new TypeError("a transcript needs the recording to clone");
  const pacing = leadMs === undefined ? paced && {} : { leadMs: positive(leadMs, "leadMs") };
  return create(SynthesisConfigSchema, {
    voice,
    language,
    gender: gender === undefined ? Gender.UNSPECIFIED : member(Gender, gender, "gender"),
    speed,
    exact,
    routing: {
      budgetMs: positive(budgetMs, "budgetMs"),
      strict,
      engines: [backend].flat(),
      hardware: [hardware].flat().map((name) => member(Hardware, name, "hardware")),
      priority: batch ? Priority.BATCH : Priority.LIVE,
      ...(allowVoiceChange !== undefined && { allowVoiceChange }),
    },
    format: {
      encoding: member(AudioEncoding, encoding, "encoding"),
      sampleRateHz: positive(sampleRate, "sampleRate"),
      frameMs: positive(frameMs, "frameMs"),
    },
    text: {
      ssml,
      skipNormalization: !normalize,
      lexicon: Object.entries(lexicon).map(([written, said]) => ({
        written,
        pronunciation: /^\/.*\/$/.test(said)
          ? { case: "phonemes" as const, value: said.slice(1, -1) }
          : { case: "spoken" as const, value: said },
      })),
      ...(pauses && { pauses: checkedPauses(pauses) }),
    },
    ...(clone && {
      customVoice: { case: "clone", value: { audio: clone, transcript: cloneTranscript } },
    }),
    ...(design !== undefined && {
      customVoice: { case: "design", value: { description: design } },
    }),
    ...(pacing && { pacing }),
  });
}

function checkedPauses(pauses: Pauses): Record<string, number> {
  const { sentenceMs, paragraphMs, headingMs, listItemMs, ...unknown } = pauses;
  refuseUnknown(unknown);
  const checked: Record<string, number> = {};
  for (const [name, ms] of Object.entries({ sentenceMs, paragraphMs, headingMs, listItemMs })) {
    if (ms === undefined) continue;
    if (!(ms >= 0 && ms <= MAX_PAUSE_MS)) {
      throw new RangeError(`the pause ${name} must be from 0 to ${MAX_PAUSE_MS}, not ${ms}`);
    }
    checked[name] = Math.round(ms);
  }
  return checked;
}

export function refuseUnknown(options: object): void {
  const names = Object.keys(options);
  if (names.length) throw new TypeError(`unknown option: ${names.join(", ")}`);
}

/** The value as the protocol carries it, where 0 stands for the default. */
export function positive(value: number | undefined, option: string): number {
  if (value === undefined) return 0;
  if (!(value > 0 && value <= MAX_UINT32)) {
    throw new RangeError(`${option} must be above 0 and at most ${MAX_UINT32}, not ${value}`);
  }
  return Math.ceil(value);
}

export function member(
  members: Record<string, string | number>,
  name: string,
  option: string,
): number {
  const number = members[name.toUpperCase()];
  if (typeof number !== "number" || !number) throw new RangeError(`unknown ${option}: ${name}`);
  return number;
}
