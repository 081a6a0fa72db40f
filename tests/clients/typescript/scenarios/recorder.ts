// A worklet that hands the page every block that it is given.
declare const AudioWorkletProcessor: new () => { port: MessagePort };
declare function registerProcessor(name: string, processor: unknown): void;

registerProcessor(
  "recorder",
  class extends AudioWorkletProcessor {
    process(inputs: Float32Array[][]): boolean {
      this.port.postMessage(inputs[0]?.[0] ?? new Float32Array(128));
      return true;
    }
  },
);
