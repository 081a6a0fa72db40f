// Runs before the page's own scripts, and records what the page plays and lights.

window.probe = { pieces: [], lit: [], peak: () => 0 };

const post = MessagePort.prototype.postMessage;
MessagePort.prototype.postMessage = function (command, ...rest) {
  if (command?.samples) probe.pieces.push(Array.from(command.samples));
  return post.call(this, command, ...rest);
};

const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    const analyser = new AnalyserNode(this.context);
    const samples = new Float32Array(analyser.fftSize);
    connect.call(this, analyser);
    connect.call(analyser, target);
    probe.peak = () => {
      if (this.context.state === "closed") return 0;
      analyser.getFloatTimeDomainData(samples);
      return Math.max(...samples.map(Math.abs));
    };
    return analyser;
  }
  return connect.call(this, target);
};

new MutationObserver((changes) => {
  for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes])) {
    if (node.nodeName === "MARK") probe.lit.push(node.textContent);
  }
}).observe(document, { childList: true, subtree: true });
