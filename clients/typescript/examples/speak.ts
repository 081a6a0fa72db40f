// Speaks a text that arrives in pieces, as a language model's does, into a WAV file.
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, VoxrouteError } from "voxroute";

const [text = "Your table is ready. Please follow me.", file = "speech.wav"] =
  process.argv.slice(2);

async function* deltas(): AsyncGenerator<string> {
  for (let start = 0; start < text.length; start += 4) {
    yield text.slice(start, start + 4);
    await sleep(10);
  }
}

const client = connect();
try {
  const pieces: Uint8Array[] = [];
  for await (const event of client.synthesize(deltas(), { encoding: "wav", batch: true })) {
    if (event.type === "started") console.log(`${event.voice} speaks`);
    if (event.type === "audio") pieces.push(event.data);
    if (event.type === "wordTimes") {
      for (const { startSeconds, textStart, textEnd } of event.words) {
        console.log(`${startSeconds.toFixed(2)} s  ${text.slice(textStart, textEnd)}`);
      }
    }
  }
  await writeFile(file, pieces);
  console.log(`Wrote ${file}`);
} catch (error) {
  if (!(error instanceof VoxrouteError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
} finally {
  client.close();
}
