// Drives a module's bridge, or its host entry: node bootstrap.mjs MODULE PLUGIN_ID DATA_DIR [worker]
import { mkdtempSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * @typedef {object} Bridge
 * @property {number} experimental_apiVersion
 * @property {(line: string) => unknown} handleLine
 * @property {(context: {pluginId: string, dataDir: string, tempDir: string}) => unknown} [start]
 * @property {() => unknown} [onSigterm]
 * @property {() => unknown} [onSigint]
 * @property {() => unknown} [onClose]
 */

/**
 * @typedef {{value?: unknown, issues?: {message: string}[]}} Validated
 * @typedef {object} HostEntry
 * @property {Record<string, (input: unknown, context: object) => unknown>} handlers
 * @property {Record<string, {input?: {"~standard"?: {validate: (input: unknown) => Validated | Promise<Validated>}}}>} [contract]
 * @property {() => unknown} [dispose]
 */

const MAX_LINE = 64 * 1024 * 1024;
const LF = 0x0a;
const CR = 0x0d;

/**
 * @param {string} reason
 * @returns {never}
 */
function fail(reason) {
  writeSync(2, `${reason.replace(/\s*\n\s*/g, " ")}\n`);
  process.exit(1);
}

/**
 * @param {string} path
 * @param {{experimental_providerBridge?: Bridge}} module
 * @returns {Bridge}
 */
function bridgeOf(path, module) {
  const bridge = module.experimental_providerBridge;
  if (!bridge) fail(`${path} does not export experimental_providerBridge`);
  if (bridge.experimental_apiVersion !== 1) {
    fail(`the bridge has experimental_apiVersion ${bridge.experimental_apiVersion}, and only 1 is supported`);
  }
  if (typeof bridge.handleLine !== "function") fail("the bridge has no handleLine function");
  return bridge;
}

/**
 * Serves a host entry's handlers as JSON-RPC methods.
 * @param {string} path
 * @param {{default?: HostEntry}} module
 * @param {{dataDir: string, tempDir: string}} paths
 * @returns {Bridge}
 */
function workerOf(path, { default: entry }, paths) {
  if (!entry?.handlers) fail(`${path} has no default export with handlers`);
  const life = new AbortController();
  /** @type {(method: string, params: {timeoutMs?: number}) => Promise<unknown>} */
  const call = async (method, params) => {
    if (!Object.hasOwn(entry.handlers, method)) throw new Error("the host entry has no such handler");
    const input = (await entry.contract?.[method]?.input?.["~standard"]?.validate(params)) ?? { value: params };
    if (input.issues) throw new Error(`invalid input: ${input.issues.map((issue) => issue.message).join("; ")}`);
    return entry.handlers[method](input.value, {
      signal: params.timeoutMs ? AbortSignal.any([life.signal, AbortSignal.timeout(params.timeoutMs)]) : life.signal,
      lifecycle: { signal: life.signal },
      experimental_paths: paths,
    });
  };
  const stop = async () => {
    if (life.signal.aborted) return;
    life.abort();
    await entry.dispose?.();
    process.exit(0);
  };
  return {
    experimental_apiVersion: 1,
    async handleLine(line) {
      const { id, method, params } = JSON.parse(line);
      /** @param {object} outcome The first line feed ends whatever the module has half printed. */
      const reply = (outcome) => process.stdout.write(`\n${JSON.stringify({ jsonrpc: "2.0", id, ...outcome })}\n`);
      await call(method, params)
        .then((result) => reply({ result: result ?? null }))
        .catch((error) => reply({ error: { code: -32000, message: String(error) } }));
    },
    onSigterm: stop,
    onClose: stop,
  };
}

/**
 * Splits stdin at line feeds only, as readline would not, and discards lines over the limit.
 * @param {(line: string) => void} onLine
 * @param {() => void} onEnd
 */
function readLines(onLine, onEnd) {
  /** @type {Buffer[]} */
  let pieces = [];
  let length = 0;
  /** @param {Buffer} piece */
  const hold = (piece) => {
    length += piece.length;
    if (length > MAX_LINE) pieces = [];
    else pieces.push(piece);
  };
  const deliver = () => {
    const line = length > MAX_LINE ? null : Buffer.concat(pieces, length);
    pieces = [];
    length = 0;
    if (line) onLine(line.toString("utf8", 0, line.at(-1) === CR ? line.length - 1 : line.length));
  };
  process.stdin.on("data", (/** @type {Buffer} */ chunk) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(LF, start)) >= 0; start = end + 1) {
      hold(chunk.subarray(start, end));
      deliver();
    }
    hold(chunk.subarray(start));
  });
  process.stdin.on("end", () => {
    if (length > 0) deliver();
    onEnd();
  });
}

const [modulePath = "", pluginId = "", dataDir = "", role = "bridge"] = process.argv.slice(2);
if (!isAbsolute(modulePath) || !pluginId || !isAbsolute(dataDir)) {
  fail("usage: node bootstrap.mjs MODULE PLUGIN_ID DATA_DIR, with both paths absolute");
}

// Under the run's own directory, it is cleared even after SIGKILL.
const tempDir = mkdtempSync(join(process.env.BOBBIN_TEMP_DIR || tmpdir(), "bridge-"));
const removeTempDir = () => rmSync(tempDir, { recursive: true, force: true });
process.on("exit", removeTempDir);

const loaded = await import(pathToFileURL(modulePath).href).catch((error) =>
  fail(`cannot import the ${role} ${modulePath}: ${error}`),
);
const bridge = role === "worker" ? workerOf(modulePath, loaded, { dataDir, tempDir }) : bridgeOf(modulePath, loaded);
bridge.start?.({ pluginId, dataDir, tempDir });
if (bridge.onSigterm) process.once("SIGTERM", () => bridge.onSigterm?.());
if (bridge.onSigint) process.once("SIGINT", () => bridge.onSigint?.());
readLines(
  (line) => bridge.handleLine(line),
  () => {
    removeTempDir();
    bridge.onClose?.();
  },
);
