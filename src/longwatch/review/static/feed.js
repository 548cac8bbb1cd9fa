// Feeding the <video> with footage that the server encodes as it is needed. Its time is that of the source.
import { address, request } from "./api.js";

const FORMAT = 'video/mp4; codecs="avc1.42C028"';
const STRETCH_SECONDS = 20;
const AHEAD_SECONDS = 5;
const SLACK_SECONDS = 0.05;

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

export class Feed {
  #element;
  #key;
  #buffer;
  #loading = null;

  static async open(element, key, durationSeconds) {
    if (!window.MediaSource?.isTypeSupported(FORMAT)) throw new Error("This browser cannot play H.264 video.");
    const source = new MediaSource();
    element.src = URL.createObjectURL(source);
    await once(source, "sourceopen");
    URL.revokeObjectURL(element.src);
    source.duration = durationSeconds + 1;
    const feed = new Feed();
    [feed.#element, feed.#key, feed.#buffer] = [element, key, source.addSourceBuffer(FORMAT)];
    return feed;
  }

  /** Where the footage at hand from a time on ends. */
  reach(seconds) {
    const { buffered } = this.#element;
    for (let range = 0; range < buffered.length; range += 1) {
      if (buffered.start(range) <= seconds + SLACK_SECONDS && seconds < buffered.end(range)) return buffered.end(range);
    }
    return seconds;
  }

  /** To be called often. It fetches what playing from `seconds` to `lastSeconds` needs next, if anything. */
  async supply(seconds, lastSeconds) {
    const reach = this.reach(seconds);
    if (reach > seconds + AHEAD_SECONDS || reach > lastSeconds - SLACK_SECONDS) return;
    const last = this.#loading;
    // Also after it has ended: a stretch that gave nothing is not asked for again.
    if (last && last.start <= seconds + AHEAD_SECONDS && last.start <= reach && reach < last.end - SLACK_SECONDS) {
      if (last.ended || this.reach(last.start) > seconds - 1) return;
    }
    if (last && !last.ended && reach > seconds) return;
    this.close();
    const end = Math.min(reach + STRETCH_SECONDS, lastSeconds);
    const loading = (this.#loading = { start: reach, end, control: new AbortController() });
    try {
      await this.#load(loading);
    } finally {
      loading.ended = true;
    }
  }

  async #load({ start, end, control: { signal } }) {
    const response = await request(address("stream", { video: this.#key, start, end }), { signal });
    signal.throwIfAborted();
    this.#buffer.abort();
    this.#buffer.timestampOffset = start;
    for (const reader = response.body.getReader(); ; ) {
      const { done, value } = await reader.read();
      signal.throwIfAborted();
      if (done) return;
      this.#buffer.appendBuffer(value);
      await once(this.#buffer, "updateend");
    }
  }

  close() {
    this.#loading?.control.abort();
  }
}
