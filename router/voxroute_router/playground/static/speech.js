// Speaks a request, and shows it in a view.

import { call, takeOver } from "./calls.js";

/**
 * Resolves to false if the speech was interrupted. With `mayWait`, what is refused as live speech
 * is computed as batch work and played when it is whole.
 */
export function speak({ text, options }, view, { onRouting = () => {}, mayWait = false } = {}) {
  return takeOver(async (signal) => {
    view.begin(text);
    const speech = new Speech(text, view, onRouting, signal);
    let failure = await speech.play(options);
    if (mayWait && failure?.reason === "NO_CAPACITY" && !speech.heardSeconds && !signal.aborted) {
      view.note("Too busy or too slow for live speech, so it is computed first and then played.");
      failure = await speech.play({ ...options, batch: true });
    }
    if (signal.aborted) return false;
    if (failure) view.failed(failure, speech.heardSeconds, { engine: options.backend });
    else view.finished(speech.heardSeconds);
    return true;
  });
}

class Speech {
  heardSeconds = 0;
  #text;
  #view;
  #onRouting;
  #signal;
  #conversation = null;
  #sentAt = null;
  #failure;

  constructor(text, view, onRouting, signal) {
    this.#text = text;
    this.#view = view;
    this.#onRouting = onRouting;
    this.#signal = signal;
    signal.addEventListener("abort", () => {
      this.#follow();
      view.interrupted(this.heardSeconds);
    });
  }

  /** Resolves once all its audio has been played: to its failure, if it had one. */
  async play(options) {
    this.#failure = undefined;
    const onOpen = (conversation) => {
      this.#conversation = conversation;
      if (options.batch) conversation.pause();
      this.#sentAt = performance.now();
      conversation.say(this.#text);
      conversation.end();
      this.#animate();
    };
    const onEvent = (event) => this.#receive(event);
    const lost = await call(options, this.#signal, { onOpen, onEvent }).catch((error) => error);
    this.#conversation = null;
    return this.#failure ?? lost;
  }

  #receive(event) {
    const view = this.#view;
    switch (event.type) {
      case "started":
        view.started(event);
        if (event.decision) this.#onRouting(event);
        break;
      case "wordTimes":
        view.transcript.addWords(event.words);
        break;
      case "audio":
        if (this.#sentAt !== null) view.firstAudio(performance.now() - this.#sentAt);
        this.#sentAt = null;
        break;
      case "switched":
        view.switched(event);
        break;
      case "rerouted":
        view.rerouted(event);
        this.#onRouting(event);
        break;
      case "finished":
        view.measured(event);
        this.#conversation.resume();
        break;
      case "turnFailed":
        this.#failure = event.error;
        this.#conversation.resume(); // Audio that came before a failure is still good.
        break;
      case "word": // A hidden tab gets no animation frames.
        this.#follow();
        break;
      case "playbackEnded":
        this.heardSeconds = event.playedMs / 1000;
        break;
    }
  }

  #animate() {
    if (!this.#conversation || this.#signal.aborted) return;
    this.#follow();
    requestAnimationFrame(() => this.#animate());
  }

  #follow() {
    const playedMs = this.#conversation?.position?.playedMs ?? 0;
    this.heardSeconds = Math.max(this.heardSeconds, playedMs / 1000);
    this.#view.playing(this.heardSeconds);
  }
}
