// Draws the sidebar entry and the control center, and turns keys and clicks into the page's actions.
import { createElement, effect, insert, setProp, useKeyboard, useTerminalDimensions } from "@opentui/solid"
import { createEffect, createMemo, createSignal, on, onCleanup, onMount } from "solid-js"
import { visible } from "../visible.js"
import { line, muted } from "./lines.js"
import { reviewPage } from "./review.js"
import { SECTIONS } from "./sections.js"

const NAMES = Object.keys(SECTIONS)
/** The lines around a list: padding, tabs, notices and the footer. */
const FRAME_HEIGHT = 10
const STEPS = { up: -1, k: -1, down: 1, j: 1, pageup: -10, pagedown: 10, home: -1e6, end: 1e6 }

function element(tag, props, ...children) {
  const node = createElement(tag)
  for (const [name, value] of Object.entries(props)) setProp(node, name, value)
  for (const child of children) insert(node, child, null)
  return node
}

/** Every string reaches the screen through here, as plain text. `shown` gives the line as it is now. */
function label(api, shown, props = {}) {
  const node = element("text", { flexShrink: 0, ...props }, () => visible(shown().text))
  effect(() => setProp(node, "fg", api.theme.current[shown().tone]))
  return node
}

export function sidebarEntry(api, center, open) {
  function summary() {
    const { status } = center.views()
    if (center.mismatch()) return line("read-only: versions differ", "warning")
    if (!status) return center.trouble() ? line("unavailable", "warning") : muted("…")
    const state = status.state === "breaker" ? "stopped" : status.state
    return line(`${state}, ${status.awaiting_decision} to review`, status.awaiting_decision ? "accent" : "text")
  }
  const lines = [() => line("Self-evolve"), summary, () => muted("Click, or type /evolve-ui")]
  return element("box", { onMouseUp: open }, ...lines.map((shown) => label(api, shown, { selectable: false })))
}

export function screen(api, center, close) {
  onMount(() => center.show("Home"))
  onCleanup(center.hide)
  const size = useTerminalDimensions()
  const page = createMemo(() => ({ lines: [], rows: [], actions: [], ...currentPage(center) }))
  // Kept by id, so that a refresh that adds or reorders rows does not move it.
  const [chosenId, setChosenId] = createSignal(null)
  const chosen = () => Math.max(0, page().rows.findIndex((row) => row.id === chosenId()))
  createEffect(() => setChosenId(page().rows[chosen()]?.id ?? chosenId()))

  const draw = (shown, props) => label(api, () => shown, props)
  const button = (shown, onMouseUp) => draw(shown, { onMouseUp, selectable: false, wrapMode: "none" })
  const back = () => (center.review() ? center.show("Recommendations") : close())
  const act = (action) =>
    center.perform(() => {
      if (action.unavailable) throw new Error(`${action.label} is unavailable: ${action.unavailable}`)
      return action.run()
    })

  const tabs = NAMES.map((name, index) => {
    const text = `${index + 1} ${name}`
    const shown = () => (name === center.section() ? line(`[${text}]`, "accent") : muted(` ${text} `))
    return label(api, shown, { onMouseUp: () => center.show(name), selectable: false, wrapMode: "none" })
  })

  const lines = () => page().lines.map((shown) => draw(shown))
  const scrolling = element("scrollbox", { flexGrow: 1, flexShrink: 1, minHeight: 0 }, lines, visibleRows)
  const place = createMemo(() => `${center.section()} ${center.review()?.id}`)
  createEffect(on(place, () => scrolling.scrollTo(0)))

  function visibleRows() {
    const room = Math.max(3, size().height - FRAME_HEIGHT - page().lines.length)
    const first = Math.max(0, Math.min(chosen() - Math.floor(room / 2), page().rows.length - room))
    const rows = page().rows.slice(first, first + room)
    const drawn = rows.map((row, index) => {
      const shown = first + index === chosen() ? line(`> ${row.text}`, "accent") : line(`  ${row.text}`)
      return button(shown, () => {
        setChosenId(row.id)
        act(row)
      })
    })
    const gap = rows.length && page().lines.length ? [draw(line(" "))] : []
    const count = rows.length < page().rows.length ? [draw(muted(`  ${chosen() + 1} of ${page().rows.length}`))] : []
    return [...gap, ...drawn, ...count]
  }

  const notices = () =>
    [center.mismatch() && line(center.mismatch(), "warning"), center.trouble() && line(center.trouble(), "error")]
      .concat(center.notice())
      .filter(Boolean)
      .map((shown) => draw(shown))

  const footer = () => [
    ...page().actions.map((action) =>
      button(line(`${action.key} ${action.label}`, action.unavailable ? "textMuted" : "accent"), () => act(action)),
    ),
    draw(muted(page().rows.length ? "↑↓ move  enter choose  ←→ section" : "↑↓ scroll")),
    button(muted("esc back"), back),
  ]

  function move(step) {
    const { rows } = page()
    if (rows.length) setChosenId(rows[Math.max(0, Math.min(rows.length - 1, chosen() + step))].id)
    else scrolling.scrollBy(step)
  }

  useKeyboard((key) => {
    if (api.ui.dialog.open || key.defaultPrevented || key.ctrl || key.meta) return
    const turn = { left: NAMES.length - 1, right: 1 }[key.name]
    const action = key.name === "return" ? page().rows[chosen()] : page().actions.find((one) => one.key === key.name)
    if (action) act(action)
    else if (key.name === "escape" || key.name === "q") back()
    else if (key.name in STEPS) move(STEPS[key.name])
    else if (turn) center.show(NAMES[(NAMES.indexOf(center.section()) + turn) % NAMES.length])
    else if (NAMES[Number(key.name) - 1]) center.show(NAMES[Number(key.name) - 1])
    else return
    // Otherwise the key would also be typed into the dialog that it has just opened.
    key.preventDefault()
  })

  const bar = (...children) => element("box", { flexDirection: "row", columnGap: 2, flexShrink: 0 }, ...children)
  return element(
    "box",
    { flexGrow: 1, minHeight: 0, paddingLeft: 2, paddingRight: 2, paddingTop: 1, paddingBottom: 1, gap: 1 },
    bar(draw(line("Self-evolve")), ...tabs),
    scrolling,
    element("box", { flexShrink: 0 }, notices, bar(footer)),
  )
}

function currentPage(center) {
  try {
    const page = center.review()
      ? reviewPage(center.review(), center)
      : SECTIONS[center.section()]?.page(center.views(), center)
    return page ?? { lines: center.trouble() ? [] : [muted("Loading…")] }
  } catch {
    // JSON of another protocol version may have any shape, and an error while drawing would take OpenCode down.
    return { lines: [line("This view cannot be drawn. Run `self-evolve install opencode` to update it.", "error")] }
  }
}
