// The half that also runs headless. It imports nothing from the terminal UI.
import { existsSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { AGENT_MARKER, connect, isInternal } from "./cli.js"
import { guardHooks } from "./guards.js"
import { runTyped } from "./typed.js"

const COMMAND = "self-evolve"
// `self-evolve install` puts the skill here, unless the person declines it.
const SKILL = fileURLToPath(new URL("./skills/self-evolve", import.meta.url))

async function server({ client, directory }) {
  if (isInternal()) return {}
  const cli = connect(() => directory)
  return {
    ...guardHooks(directory),
    config: async (config) => {
      config.command ??= {}
      config.command[COMMAND] = { template: COMMAND, description: "Run a self-evolve command, with no model call" }
      if (existsSync(SKILL)) config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), SKILL] }
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") cli.startWorker()
    },
    "shell.env": async (_, output) => {
      output.env[AGENT_MARKER] = "1"
    },
    "command.execute.before": async (input) => {
      if (input.command !== COMMAND) return
      const text = await runTyped(cli, input.arguments ?? "")
      // An ignored part is shown to the person and never sent to the model.
      const parts = [{ type: "text", text, ignored: true }]
      await client.session.prompt({ path: { id: input.sessionID }, body: { noReply: true, parts } })
      // Only an error keeps OpenCode from calling the model. Its terminal UI does not show it.
      throw new Error("self-evolve has handled this command.")
    },
  }
}

export default { id: "self-evolve", server }
