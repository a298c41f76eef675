// nexus-wiki for OpenCode, which has no hooks: this hands each of its events to `nexus-wiki hook`.
// `nexus-wiki setup opencode` writes this file, and writes it anew each time.
import { execFile } from "node:child_process"

const [program, ...options] = ["nexus-wiki"]
const TIMEOUT_MS = 30_000
const FILE_TOOLS = ["read", "edit", "write", "apply_patch"]

// A hook that fails must never stop the agent, so every failure is an empty answer.
function runHook(event) {
  const words = [...options, "hook", "--host", "opencode", ...(event.hook_event_name === "end" ? ["--detach"] : [])]
  return new Promise((resolve) => {
    const child = execFile(program, words, { timeout: TIMEOUT_MS }, (_, output) => resolve(output))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

export const NexusWiki = async ({ client, directory }) => {
  const known = new Map() // for each session, who speaks and who reads in it
  const starts = new Map() // how each session starts; null once it has been given that
  const saving = new Set()

  async function about(id) {
    if (!known.has(id)) {
      const { data } = await client.session.get({ path: { id } }).catch(() => ({}))
      const asksNobody = data?.permission?.some((rule) => rule.permission === "question" && rule.action === "deny")
      const own = { session_id: id, is_headless: Boolean(asksNobody) }
      known.set(id, data?.parentID ? { ...(await about(data.parentID)), agent_id: id } : own)
    }
    return known.get(id)
  }

  async function send(name, id, fields = {}) {
    const answer = await runHook({ hook_event_name: name, cwd: directory, ...(await about(id)), ...fields })
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "warning" } }).catch(() => {})
    }
    return answer.context
  }

  // Context can only be added to a message or to a tool's result, so a start goes with the next of those.
  async function recall(name, id, fields) {
    const source = starts.has(id) ? starts.get(id) : "resume"
    starts.set(id, null)
    const opening = source && (await send("start", id, { source }))
    return [opening, name && (await send(name, id, fields))].filter(Boolean).join("\n")
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") starts.set(properties.info.id, "startup")
      if (type === "session.compacted") starts.set(properties.sessionID, "compact")
      if (type === "session.idle") {
        const saved = send("stop", properties.sessionID).finally(() => saving.delete(saved))
        saving.add(saved)
      }
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
      const text = await recall("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n\n") })
      const id = `${parts.at(-1)?.id ?? message.id.replace("msg", "prt")}m` // parts are ordered by their ids
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool.endsWith("wiki_save_session")) await send("call", sessionID, { tool_name: tool, tool_input: args })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (typeof result?.output !== "string") return
      const name = FILE_TOOLS.includes(tool) ? "file" : tool === "bash" && result.metadata?.exit ? "failure" : null
      const text = await recall(name, sessionID, name === "file" ? { tool_input: args } : { error: result.output })
      if (text) result.output += `\n\n${text}`
    },
    "experimental.session.compacting": async ({ sessionID }) => void (await send("compacting", sessionID)),
    dispose: async () => {
      await Promise.all(saving)
      const own = [...known].filter(([, who]) => !who.agent_id)
      await Promise.all(own.map(([id]) => send("end", id)))
    },
  }
}
