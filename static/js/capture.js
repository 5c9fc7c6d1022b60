// An audio worklet that hands the page what the microphone hears, a tenth of a second at a time.
registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];

    process([[channel = new Float32Array(128)]]) {
      this.samples.push(...channel);
      if (this.samples.length >= sampleRate / 10) this.port.postMessage(Float32Array.from(this.samples.splice(0)));
      return true;
    }
  },
);
