// A bridge in the form of a bb plugin's dist/host.js. It keeps every rule, unless FAULT names a way
// to break one. The prompt "hold" keeps a turn open, "ask" needs an approval, and "" is no work.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const fault = process.env.FAULT;
/** @type {Map<string, string>} The open turn of each thread. */
const open = new Map();
/** @type {Set<string>} */
const archived = new Set();
/** @type {(response: any) => void} */
let onDecision = () => {};
let serial = 0;
let plugin = "";

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
/** @type {(threadId: string, ...deltas: object[]) => void} */
const emit = (threadId, ...deltas) => send({ method: "thread/delta", params: { threadId, deltas } });
/** @type {(code: number, message: string, data?: object) => never} */
const refuse = (code, message, data) => {
  throw { code, message, data };
};

/** @type {(kind: string, threadId: string, providerThreadId: string) => object} */
function construct(kind, threadId, providerThreadId) {
  if (fault === `${kind}-unannounced`) providerThreadId += "-unheard";
  else if (kind === "fork") emit(threadId, { kind: "thread.identity", providerThreadId });
  else send({ method: "thread/identity", params: { threadId, providerThreadId } });
  if (!fault?.startsWith("repeats-")) emit(threadId, { kind: "session.reset" });
  return fault === `${kind}-anonymous` ? {} : { providerThreadId };
}

/** @type {(threadId: string, status: string, message?: string) => void} */
function end(threadId, status, message) {
  emit(threadId, { kind: "turn.boundary", providerTurnId: open.get(threadId), status, error: message && { message } });
  open.delete(threadId);
}

/** @type {(threadId: string, providerTurnId: string) => void} */
function work(threadId, providerTurnId) {
  const key = { providerItemId: fault === "repeats-item" ? "same" : `item-${++serial}` };
  const item = { type: "command", command: "true", cwd: "/" };
  const glyph = { "foreign-icon": "other/rocket", "undeclared-icon": `${plugin}/comet` }[fault ?? ""] ?? `${plugin}/rocket`;
  /** @param {string} glyph */
  const shown = (glyph) => ({ label: { pending: "Working", completed: "Worked" }, icon: { glyph } });
  const opening = { kind: "item.open", providerTurnId, key, item, presentation: shown(glyph) };
  const output = { kind: "item.outputDelta", providerTurnId, key, channel: "command", text: "ok" };
  const closing = { kind: "item.close", providerTurnId, key, item, status: "completed" };
  emit(threadId, ...(fault === "output-first" ? [output, opening] : [opening, output]), closing);
  const tool = { type: "tool", tool: "lookup", server: "bb" };
  emit(threadId, { ...closing, key: { providerItemId: `tool-${++serial}` }, item: tool, presentation: shown("other/desk") });
  if (fault === "missing-field") emit(threadId, { kind: "item.open", providerTurnId, key });
  if (fault === "empty-name") emit(threadId, { kind: "thread.name", name: "" });
  if (fault === "unknown-status") emit(threadId, { ...closing, key: { providerItemId: `odd-${++serial}` }, status: "done" });
}

/** @param {any} params */
function startTurn({ threadId, providerThreadId, input, clientRequestId }) {
  const prompt = input[0].text;
  if (fault === "one-at-a-time" && open.size > 0) refuse(-32000, "busy");
  if (fault === "preempts") for (const other of open.keys()) end(other, "interrupted");
  if (fault === "no-work-hangs" && prompt === "") return;
  const providerTurnId = fault === "repeats-turn" && prompt === "hello" ? "same" : `turn-${++serial}`;
  open.set(threadId, providerTurnId);
  emit(threadId, { kind: "input.accepted", providerTurnId, clientRequestId }, { kind: "turn.open", providerTurnId });
  if (prompt === "hold") return;
  if (fault === "turn-fails") return end(threadId, "failed", "\x1b]0;title\x07no model");
  if (prompt === "ask") {
    onDecision = ({ result }) => end(threadId, result.decision === "deny" ? "failed" : "completed", result.decision);
    const subject = { kind: "file_change", itemId: "edit", writeScope: null, sessionGrant: null };
    const payload = { kind: "approval", subject, reason: null, availableDecisions: ["allow_once", "deny"] };
    return send({ id: "ask", method: "interaction/request", params: { threadId, providerThreadId, turnId: providerTurnId, payload } });
  }
  if (prompt !== "") work(threadId, providerTurnId);
  end(threadId, "completed");
}

/** Plays a recording's deltas: those of its one turn. @param {any} params */
function replay({ threadId, options }) {
  const lines = readFileSync(options.providerOptions.recording, "utf8").trim().split("\n");
  const deltas = lines.flatMap((line) => JSON.parse(line).params?.deltas ?? []);
  /** @type {Record<string, object[]>} */
  const faulty = {
    "replay-stalls": deltas.slice(0, -1),
    "replay-invalid": [...deltas, { kind: "usage" }],
    "replay-ungrammatical": [...deltas, { kind: "turn.boundary", providerTurnId: "never", status: "completed" }],
    "replay-twice": [...deltas, ...deltas],
  };
  if (fault === "replay-refused") refuse(-32000, "no");
  emit(threadId, ...(faulty[fault ?? ""] ?? deltas));
}

/** @type {Record<string, (params: any) => object | void>} */
const methods = {
  initialize: () => ({
    protocolVersion: fault === "version-1" ? 1 : 2,
    capabilities: { grammarVersions: fault === "grammar-2" ? [2, 2] : [3, 3], fork: "tip", threadArchive: true, skills: { configure: true } },
  }),
  "skills/configure": () => (fault === "skills-missing" ? refuse(-32601, "no skills") : {}),
  "commands/list": () => (fault === "commands-undeclared" ? { commands: [] } : refuse(-32601, "no commands")),
  "thread/start": ({ threadId }) => construct("start", threadId, `session-${++serial}`),
  "thread/fork": ({ threadId }) => construct("fork", threadId, `session-${++serial}`),
  "thread/resume"({ threadId, providerThreadId }) {
    const recovery = { kind: "sessionArchived", message: "archived", retryable: true };
    if (archived.has(providerThreadId)) refuse(-32000, "archived", fault === "archived-unhinted" ? undefined : { recovery });
    return construct("resume", threadId, providerThreadId);
  },
  "thread/archive": ({ providerThreadId }) => void archived.add(providerThreadId),
  "thread/unarchive": ({ providerThreadId }) => void (fault === "archived-forever" || archived.delete(providerThreadId)),
  "turn/start": (params) => (params.options.providerOptions?.recording ? replay(params) : startTurn(params)),
  "thread/stop"({ threadId, intent, activeTurnId }) {
    if (!threadId && fault !== "lax-params") refuse(-32602, "threadId is required");
    if (intent === "release" && fault === "release-interrupts") emit(threadId, { kind: "turn.open" }, { kind: "session.ended" });
    if (intent !== "interrupt" || activeTurnId !== open.get(threadId)) return;
    if (fault === "settles-late") setImmediate(end, threadId, "interrupted");
    else end(threadId, "interrupted");
  },
};

export const experimental_providerBridge = {
  experimental_apiVersion: 1,
  /** @param {{pluginId: string}} context */
  start({ pluginId }) {
    plugin = pluginId;
    console.error("\x1b[2Jstarted");
    if (fault !== "lingers") return;
    // It will not stop, and has a daemon that is no descendant of its own.
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    const { PIDS = "", BOBBIN_DATA_DIR, BOBBIN_TEMP_DIR } = process.env;
    writeFileSync(PIDS, `${BOBBIN_DATA_DIR}\n${BOBBIN_TEMP_DIR}\n/proc/${process.pid}\n`);
    spawn("sh", ["-c", 'sleep 60 & echo /proc/$! >>"$PIDS"'], { detached: true, stdio: "ignore" });
  },
  /** @param {string} line */
  handleLine(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      if (fault === "dies-of-garbage") process.exit(3);
      return;
    }
    const { id, method, params } = message;
    if (id === "ask") return onDecision(message);
    if (!method && fault !== "answers-responses") return;
    try {
      const handler = methods[method] ?? refuse(fault === "wrong-code" ? -32000 : -32601, "unknown method");
      send({ id, result: handler(params) ?? {} });
    } catch (error) {
      send({ id, error });
    }
  },
};
