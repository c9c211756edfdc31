// @ts-check
// Joins xterm.js to a shell. The first byte of each message names its stream, as Kubernetes has it.

const [STDIN, STDOUT, STATUS, RESIZE] = [0, 1, 3, 4];

const place = document.querySelector("#terminal");
if (place instanceof HTMLElement) {
  const [{ Terminal }, { FitAddon }] = await Promise.all(["xterm", "addon-fit"].map((name) => import(`/assets/xterm/${name}.mjs`)));
  const [terminal, fit] = [new Terminal({ fontSize: 14, scrollback: 5000, screenReaderMode: true }), new FitAddon()];
  terminal.loadAddon(fit);
  terminal.open(place);

  const address = new URL(place.dataset.socket ?? "", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address, "v5.channel.k8s.io");
  socket.binaryType = "arraybuffer";

  /** @type {(stream: number, text: string) => void} */
  const send = (stream, text) => {
    const bytes = new TextEncoder().encode(`\0${text}`);
    bytes[0] = stream;
    if (socket.readyState === WebSocket.OPEN) socket.send(bytes);
  };
  const resize = () => {
    fit.fit();
    send(RESIZE, JSON.stringify({ Width: terminal.cols, Height: terminal.rows }));
  };
  terminal.onData((/** @type {string} */ text) => send(STDIN, text));
  new ResizeObserver(resize).observe(place);
  socket.addEventListener("open", () => {
    resize();
    terminal.focus();
  });
  socket.addEventListener("message", ({ data }) => {
    const bytes = new Uint8Array(data);
    if (bytes[0] === STDOUT) terminal.write(bytes.subarray(1));
    if (bytes[0] !== STATUS || bytes.length === 1) return;
    const { reason, message } = JSON.parse(new TextDecoder().decode(bytes.subarray(1)));
    if (message && reason !== "NonZeroExitCode") terminal.writeln(message);
  });
  socket.addEventListener("close", () => document.querySelector("#ended")?.removeAttribute("hidden"));
}

export {};
