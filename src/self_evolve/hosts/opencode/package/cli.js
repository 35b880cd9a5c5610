// Runs the self-evolve CLI, always with an argument list and never through a shell.
import { spawn } from "node:child_process"
import { fileURLToPath } from "node:url"

/** The version of the CLI's JSON that this package understands. */
export const PROTOCOL = 1

/**
 * Set in the agent's shell and never removed here. It is how the CLI still knows an agent that starts a second OpenCode
 * and sends it `/self-evolve …`.
 */
export const AGENT_MARKER = "SELF_EVOLVE_AGENT_SHELL"

/** OpenCode sets these on its own process, so they reach what the person does as well. */
const HOST_VARIABLES = ["OPENCODE", "OPENCODE_PID"]

// `self-evolve install` fills this in, and puts two shell scripts beside its copy. Without them, PATH has the CLI.
export const HAS_SCRIPTS = "@COPIED@" === "yes" && process.platform !== "win32"
export const script = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url))
const PROGRAM = HAS_SCRIPTS ? script("self-evolve") : "self-evolve"
const WORKER = HAS_SCRIPTS ? [script("hook"), ["opencode", "turn-end"]] : [PROGRAM, ["work"]]
const NOT_FOUND = 127
const MISSING = "self-evolve could not be started. Install it again, or remove its plugin."

/** True inside an OpenCode that self-evolve itself has started, as a model or for a replay. */
export const isInternal = () => process.env.SELF_EVOLVE_INTERNAL === "1"

export function mismatchOf(status) {
  if (status.protocol === PROTOCOL) return null
  return (
    `Read-only: this plugin speaks protocol ${PROTOCOL} and the CLI ${status.protocol ?? "none"}. ` +
    "Run `self-evolve install opencode` in a terminal, then restart OpenCode."
  )
}

export function connect(directory) {
  function run(words, { byPerson = false } = {}) {
    const env = { ...process.env, PWD: directory() }
    for (const name of ["FORCE_COLOR", "TTY_COMPATIBLE", ...(byPerson ? HOST_VARIABLES : [])]) delete env[name]
    return new Promise((resolve, reject) => {
      const missing = () => reject(new Error(MISSING))
      const stdio = ["ignore", "pipe", "pipe"]
      const child = spawn(PROGRAM, words, { cwd: directory(), env, stdio, windowsHide: true })
      const printed = { stdout: "", stderr: "" }
      child.on("error", missing)
      child.on("close", (code) => (code === NOT_FOUND ? missing() : resolve({ code, ...printed })))
      for (const name in printed) child[name]?.setEncoding("utf8").on("data", (text) => (printed[name] += text))
    })
  }

  async function json(words, options) {
    const { code, stdout } = await run(["--json", ...words], options)
    let value
    try {
      value = JSON.parse(stdout)
    } catch {
      throw new Error("self-evolve did not answer. Run `self-evolve health` in a terminal.")
    }
    if (code !== 0) throw new Error(`${value?.error?.message} Next: ${value?.error?.suggestion}`)
    return value
  }

  function startWorker() {
    const env = { ...process.env, SELF_EVOLVE_PLUGIN_PROTOCOL: String(PROTOCOL) }
    try {
      spawn(...WORKER, { env, detached: true, stdio: "ignore", windowsHide: true })
        .on("error", () => {})
        .unref()
    } catch {
      // A product that is broken or gone must not disturb the session.
    }
  }

  return {
    run,
    startWorker,
    read: (...words) => json(words),
    /** Only for what the person has just done in the control center. */
    change: (...words) => json(words, { byPerson: true }),
  }
}
