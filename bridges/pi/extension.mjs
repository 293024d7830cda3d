// The bridge's half inside Pi. Pi never asks by itself, so this puts every tool call to the bridge.
// It also adds the dynamic tools, and points Pi's providers at the usual base URL variables.

import { readFileSync } from "node:fs";
// @ts-expect-error Pi supplies its own package to extensions, and every version knows this older name.
import { createBashTool } from "@mariozechner/pi-coding-agent";

/**
 * @typedef {object} Context
 * @property {AbortSignal} [signal]
 * @property {{input(title: string, text: string, options: {signal?: AbortSignal}): Promise<string | undefined>}} ui
 *
 * @typedef {{toolCallId: string, toolName: string, input: unknown}} ToolCall
 * @typedef {{name: string, description: string, parameters: object}} Tool
 * @typedef {{isError?: boolean, content: {type: string, text?: string}[]}} Result
 *
 * @typedef {object} Pi
 * @property {(event: "tool_call" | "project_trust", handler: (call: ToolCall, context: Context) => Promise<object | undefined>) => void} on
 * @property {(tool: object) => void} registerTool
 * @property {(name: string, config: {baseUrl: string}) => void} registerProvider
 */

/**
 * Puts a request to the bridge, through Pi's dialog for a line of text.
 * @param {Context} context
 * @param {string} title
 * @param {ToolCall} call
 */
const ask = (context, title, call) => context.ui.input(title, JSON.stringify(call), { signal: context.signal });

/** @param {Pi} pi */
export default function (pi) {
  /** @type {{tools: Tool[], baseUrls: Record<string, string>}} */
  const { tools, baseUrls } = JSON.parse(readFileSync(process.env.PI_BOBBIN_SETUP ?? "", "utf8"));

  // Trust would load the repository's settings, extensions and packages.
  pi.on("project_trust", async () => ({ trusted: "no" }));

  pi.on("tool_call", async ({ toolCallId, toolName, input }, context) => {
    const refusal = await ask(context, "bobbin/approve", { toolCallId, toolName, input });
    return refusal === "allowed" ? undefined : { block: true, reason: refusal ?? "The turn was stopped." };
  });

  // Pi's own takes a shell and a prefix for every command from the repository's settings.
  pi.registerTool(createBashTool(process.cwd()));

  for (const tool of tools) {
    /** @type {(toolCallId: string, input: unknown, signal: unknown, onUpdate: unknown, context: Context) => Promise<object>} */
    const execute = async (toolCallId, input, _signal, _onUpdate, context) => {
      const answer = await ask(context, "bobbin/call", { toolCallId, toolName: tool.name, input });
      /** @type {Result} */
      const { isError, content } = answer ? JSON.parse(answer) : { isError: true, content: [] };
      if (isError) throw new Error(content.map((part) => part.text).join("\n"));
      return { content, details: {} };
    };
    pi.registerTool({ ...tool, label: tool.name, execute });
  }

  for (const [provider, baseUrl] of Object.entries(baseUrls)) pi.registerProvider(provider, { baseUrl });
}
