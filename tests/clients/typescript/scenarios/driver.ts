// The TypeScript SDK's side of tests/clients/driven.py.
import { createInterface } from "node:readline";
import { type Conversation, connect, type VoxrouteError } from "voxroute";

function report(type: string, fields: object = {}): void {
  console.log(JSON.stringify({ ...fields, type }));
}

async function reportEvents(): Promise<void> {
  for await (const event of call) {
    report(event.type, {
      turn: event.turnId,
      voice: "voice" in event && event.voice,
      unheard: "unheard" in event && event.unheard,
      atSeconds: "atSeconds" in event && event.atSeconds,
      reason: "error" in event && event.error.reason,
    });
  }
}

async function obey(line: string): Promise<object> {
  const { command, voice, text, changes, turn, playedMs, data } = JSON.parse(line);
  if (command === "open") {
    call = await client.converse({ batch: true, voice });
    reportEvents().then(
      () => report("end"),
      ({ code }: VoxrouteError) => report("end", { code }),
    );
  }
  if (command === "say") return { turn: call.say(text) };
  if (command === "update") await call.update(changes);
  if (command === "audio") call.sendAudio(Buffer.from(data, "base64"));
  if (command === "end") call.end();
  if (command !== "interrupt") return {};
  const cut = await call.interrupt(turn, playedMs);
  return { ...cut, dropped: cut.droppedTurnIds };
}

const client = connect(process.env.SERVER);
let call: Conversation;
for await (const line of createInterface(process.stdin)) {
  report("answer", await obey(line).catch(({ code }: VoxrouteError) => ({ code })));
}
client.close();
