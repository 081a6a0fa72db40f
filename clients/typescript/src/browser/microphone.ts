import { refuseUnknown } from "../options.js";
import { loadWorklet } from "./worklet-loader.js";

export interface MicrophoneOptions {
  /** Over the defaults: echo cancellation, noise suppression and gain control. */
  constraints?: MediaTrackConstraints | undefined;
  /** Listen to this in place of a microphone. Its tracks are left running afterwards. */
  stream?: MediaStream | undefined;
}

/** Sends 16-bit frames at `CAPTURE_RATE` until the signal aborts. Resolves once it has begun. */
export async function capture(
  { constraints, stream, ...unknown }: MicrophoneOptions,
  workletUrl: string | URL,
  signal: AbortSignal,
  send: (frame: Uint8Array) => void,
): Promise<void> {
  refuseUnknown(unknown);
  if (!isSecureContext) throw new Error("a microphone needs a page on HTTPS or on localhost");
  const onAbort = (release: () => void) => {
    if (signal.aborted) release();
    else signal.addEventListener("abort", release);
    signal.throwIfAborted();
  };
  const audio = {
    echoCancellation: true,
    noiseSuppression: true,
    autoGainControl: true,
    ...constraints,
  };
  const source = stream ?? (await navigator.mediaDevices.getUserMedia({ audio }));
  onAbort(() => {
    if (!stream) for (const track of source.getTracks()) track.stop();
  });
  // Firefox connects a microphone only to a context at the device's own rate.
  const context = new AudioContext();
  onAbort(() => void context.close());
  await loadWorklet(context, workletUrl);
  signal.throwIfAborted();
  const node = new AudioWorkletNode(context, "voxroute-capture", {
    channelCount: 1,
    channelCountMode: "explicit",
  });
  node.port.onmessage = ({ data }: MessageEvent<Int16Array>) => {
    if (!signal.aborted) send(new Uint8Array(data.buffer));
  };
  // Its output is silent, and keeps it running.
  context.createMediaStreamSource(source).connect(node).connect(context.destination);
}
