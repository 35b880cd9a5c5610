// Asks self-evolve's hook about each command and edit. With no guard, no program is started.
import { spawn } from "node:child_process"
import { readFileSync } from "node:fs"
import { HAS_SCRIPTS, script } from "./cli.js"

const EDIT_TOOLS = ["edit", "multiedit", "write", "patch", "apply_patch"]
const PATIENCE_MS = 5000

/** Resolves to what the hook printed. Whatever goes wrong gives "", so that the call goes ahead. */
function ask(event, payload) {
  return new Promise((resolve) => {
    if (!HAS_SCRIPTS || !readFileSync(script("tool-hooks"), "utf8").includes(event)) return resolve("")
    const child = spawn(script("hook"), ["opencode", event], { stdio: ["pipe", "pipe", "ignore"] })
    let printed = ""
    const timer = setTimeout(() => (child.kill("SIGKILL"), resolve("")), PATIENCE_MS)
    const end = () => (clearTimeout(timer), resolve(printed))
    child.on("error", end).on("close", end)
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  }).catch(() => "")
}

export function guardHooks(directory) {
  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash" && !EDIT_TOOLS.includes(tool)) return
      const answer = await ask("before-tool", { tool, session: sessionID, directory, args })
        .then(JSON.parse)
        .catch(() => null)
      if (answer?.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash") return
      await ask("after-tool", { tool, session: sessionID, directory, args, exit: result?.metadata?.exit })
    },
  }
}
