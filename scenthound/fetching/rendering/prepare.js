// Runs in every frame before the page's own scripts. It keeps track of timers, which show that more may come.
(() => {
  const delays = new Map();
  for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
    const start = window[name].bind(window);
    window[name] = (work, delay, ...values) => {
      const run = function (...given) {
        if (!repeats) delays.delete(id);
        return typeof work === "function" ? work.apply(this, given) : (0, eval)(String(work));
      };
      const id = start(run, delay, ...values);
      delays.set(id, Number(delay) || 0);
      return id;
    };
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    const stop = window[name].bind(window);
    window[name] = (id) => (delays.delete(id), stop(id));
  }
  Object.defineProperty(window, Symbol.for("longest timer"), {
    value: (within) => [...delays.values()].reduce((most, one) => (one <= within && one > most ? one : most), 0),
  });

  // The browser's flags leave WebRTC no way out, but it would still look at the machine's routes.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  // A navigation to anything but the web makes no request, so only this can stop it.
  window.navigation?.addEventListener("navigate", (event) => {
    if (!event.destination.sameDocument && !/^https?:/.test(event.destination.url)) event.preventDefault();
  });
  // Each visit begins afresh, in a tab that earlier pages have used.
  if (window === top && location.protocol.startsWith("http")) {
    sessionStorage.clear();
    window.name = "";
  }
})();
