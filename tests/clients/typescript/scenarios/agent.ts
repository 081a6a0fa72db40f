import assert from "node:assert/strict";
import { Capture, PlaybackQueue, type Progress } from "voxroute/browser/voxroute-worklet.js";
import { only, runOne, until, wordsOf } from "./support.js";

/** A second of a tone, as the microphone's worklet sends it. */
function captured(rate: number, hertz: number): number[] {
  const samples: number[] = [];
  const capture = new Capture(rate, (frame) => samples.push(...frame));
  for (let start = 0; start < rate; start += 128) {
    const wave = (_: unknown, index: number) =>
      Math.sin((2 * Math.PI * hertz * (start + index)) / rate) / 2;
    capture.take(Float32Array.from({ length: 128 }, wave));
  }
  return samples;
}

await runOne({
  async runsATool(client) {
    const tools = [{ name: "capital", parameters: { type: "object" } }];
    const call = await client.converse({
      listening: { tools, manualTurns: true, manualReplies: true },
    });
    assert(call.listens && call.replies);
    await call.remember({ role: "system", text: "Forgotten.", id: "note" });
    await call.forget("note");
    call.sendAudio(new Uint8Array(Int16Array.from(captured(16_000, 300)).buffer));
    await call.commit();
    const asking = await until(call, call.respond());
    assert.deepEqual(
      only(asking, "transcript").map(({ text }) => text),
      ["Question 1."],
    );
    const [tool] = only(asking, "toolCall");
    assert.deepEqual([tool?.name, tool?.arguments], ["capital", "{}"]);
    await assert.rejects(call.sendToolResult("unasked", ""), { name: "VoxrouteError" });
    await call.sendToolResult(tool?.callId ?? "", { city: "Paris" });
    const reply = await until(call, call.respond());
    const text = only(reply, "replyText")
      .map((piece) => piece.text)
      .join("");
    assert.deepEqual(
      wordsOf(reply)
        .map((word) => text.slice(word.textStart, word.textEnd))
        .slice(-2),
      ["is", "Paris"],
    );
    assert.equal(only(reply, "finished")[0]?.fromCache, false);
  },

  async resamples() {
    for (const rate of [8000, 16_000, 44_100, 48_000, 96_000]) {
      const samples = captured(rate, 1000);
      assert(Math.abs(samples.length - 16_000) <= 320);
      const errors = samples.map(
        (sample, index) => sample - 16_384 * Math.sin((Math.PI * index) / 8),
      );
      assert(Math.max(...errors.slice(50).map(Math.abs)) < 50, `a tone at ${rate} Hz is changed`);
    }
    assert(Math.max(...captured(48_000, 10_000).slice(50)) < 50, "a high tone is folded down");
  },

  async countsGaps() {
    const reports: Progress[] = [];
    const queue = new PlaybackQueue(24_000, (progress) => reports.push(progress));
    const render = (blocks: number) => {
      for (let block = 0; block < blocks; block++) queue.render(new Float32Array(128), 0);
    };
    const append = () => queue.obey({ type: "append", turnId: "a", samples: new Int16Array(1000) });
    append();
    render(40);
    append();
    append();
    render(4);
    queue.obey({ type: "pause", isPaused: true });
    render(40);
    assert.deepEqual([reports.at(-1)?.state, reports.at(-1)?.played], ["waiting", 1512]);
    queue.obey({ type: "pause", isPaused: false });
    queue.obey({ type: "append", turnId: "a" });
    render(40);
    const { state, played, gaps } = reports.at(-1) ?? {};
    assert.deepEqual([state, played, gaps], ["ended", 3000, 1]);
  },
});
