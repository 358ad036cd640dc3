// Drawing is queued, so that a quick second choice cannot be overtaken by the first.
import { $ } from "./dom.js";

let last = Promise.resolve();
let waiting = 0;

/** Between jobs the browser gets its turn, so the page answers while charts are drawn. */
function pause() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}

export function enqueue(job) {
  waiting += 1;
  $("main").ariaBusy = true;
  last = last
    .then(pause)
    .then(job)
    .catch(reportError)
    .then(() => {
      waiting -= 1;
      $("main").ariaBusy = waiting > 0;
    });
}
