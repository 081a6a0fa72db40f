import { clone, create } from "@bufbuild/protobuf";
import {
  RoutingPreferencesSchema,
  type SynthesisConfig,
  SynthesisConfigSchema,
} from "./gen/voxroute/v1/config_pb.js";
import { type GoingAway, type Update, UpdateSchema } from "./gen/voxroute/v1/conversation_pb.js";
import { positive, refuseUnknown } from "./options.js";

/** What is left out stays as it is, and `null` goes back to the default. */
export interface Changes {
  voice?: string | null | undefined;
  language?: string | null | undefined;
  speed?: number | null | undefined;
  budgetMs?: number | null | undefined;
}

export function buildUpdate({ voice, language, speed, budgetMs, ...unknown }: Changes): Update {
  refuseUnknown(unknown);
  const update = create(UpdateSchema);
  if (voice !== undefined) update.voice = voice ?? "";
  if (language !== undefined) update.language = language ?? "";
  if (speed !== undefined) update.speed = speed ?? 1;
  if (budgetMs !== undefined) update.budgetMs = positive(budgetMs ?? undefined, "budgetMs");
  return update;
}

export function choosesAnew({ voice, language, budgetMs }: Update): boolean {
  return (voice ?? language ?? budgetMs) !== undefined;
}

/** The config with which a conversation goes on in a new call. */
export class CarriedConfig {
  /** The voice and the language that the last server had chosen. */
  chosen: GoingAway | undefined;
  readonly #config: SynthesisConfig;

  constructor(config: SynthesisConfig) {
    this.#config = config;
  }

  get mayChangeVoice(): boolean {
    const { routing, voice, customVoice } = this.#config;
    return routing?.allowVoiceChange ?? !(voice || customVoice.case);
  }

  apply(update: Update): void {
    const config = this.#config;
    config.routing ??= create(RoutingPreferencesSchema);
    if (update.voice !== undefined) {
      config.voice = update.voice;
      config.customVoice = { case: undefined };
      config.routing.engines = [];
    }
    if (update.language !== undefined) config.language = update.language;
    if (update.speed !== undefined) config.speed = update.speed;
    if (update.budgetMs !== undefined) config.routing.budgetMs = update.budgetMs;
  }

  forNextCall(isPinned: boolean): SynthesisConfig {
    const config = clone(SynthesisConfigSchema, this.#config);
    if (isPinned && this.chosen) {
      config.voice = this.chosen.voice;
      config.language ||= this.chosen.language;
      config.routing ??= create(RoutingPreferencesSchema);
      config.routing.allowVoiceChange = this.mayChangeVoice;
      config.routing.strict = false; // As in any turn after the first.
    }
    return config;
  }
}
