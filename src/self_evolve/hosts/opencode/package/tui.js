// The half that runs in OpenCode's terminal UI: the sidebar entry, and the way in to the control center.
import { createCenter } from "./center/state.js"
import { screen, sidebarEntry } from "./center/screen.js"
import { connect, isInternal } from "./cli.js"

const ROUTE = "self-evolve"

async function tui(api) {
  if (isInternal()) return
  const cli = connect(() => api.state.path.directory || process.cwd())
  const center = createCenter(api, cli)
  let cameFrom = { name: "home" }

  function open() {
    const { name, params } = api.route.current
    if (name !== ROUTE) cameFrom = { name, params: { ...params } }
    api.ui.dialog.clear()
    api.route.navigate(ROUTE)
  }

  const close = () => api.route.navigate(cameFrom.name, cameFrom.params)

  api.route.register([{ name: ROUTE, render: () => screen(api, center, close) }])
  api.slots.register({ order: 50, slots: { sidebar_content: () => sidebarEntry(api, center, open) } })
  const title = "Open the self-evolve control center"
  api.keymap.registerLayer({
    commands: [{ name: "self-evolve.open", title, namespace: "palette", slashName: "evolve-ui", run: open }],
  })
  api.event.on("session.idle", center.expectNews)
  api.lifecycle.onDispose(center.watch())
}

export default { id: "self-evolve", tui }
