export async function loadWorklet(context: AudioContext, url: string | URL): Promise<void> {
  try {
    await context.audioWorklet.addModule(url);
  } catch (cause) {
    const advice = "serve voxroute-worklet.js there, or give its place as workletUrl";
    throw new Error(`could not load ${url}: ${advice}`, { cause });
  }
}
