// What the control center knows, and the one path by which it changes anything.
import { createSignal } from "solid-js"
import { mismatchOf } from "../cli.js"
import { dialogs } from "./dialogs.js"
import { SECTIONS } from "./sections.js"

const TICK_MS = 5_000
const QUIET_REFRESH_MS = 60_000
const NEWS_EXPECTED_MS = 60_000

export function createCenter(api, cli) {
  const [views, setViews] = createSignal({})
  const [section, setSection] = createSignal(null)
  const [review, setReview] = createSignal(null)
  const [notice, setNotice] = createSignal(null)
  const [trouble, setTrouble] = createSignal(null)
  const newestRequest = new Map()
  let isBusy = false
  let newsUntil = 0

  async function load(name, ...options) {
    const request = Symbol()
    newestRequest.set(name, request)
    const result = await cli.read(name, ...options).then(
      (value) => ({ value }),
      (error) => ({ error }),
    )
    // A slow answer from before a change must not replace the one from after it.
    const isNew = newestRequest.get(name) === request && JSON.stringify(views()[name]) !== JSON.stringify(result.value)
    if (isNew) setViews({ ...views(), [name]: result.value })
    return result.error
  }

  /** Leaves an open review alone, so that the bytes on screen change only when the person acts. */
  async function refresh() {
    const commands = [["status"], ...(SECTIONS[section()]?.reads ?? [])]
    const errors = await Promise.all(commands.map((command) => load(...command)))
    setTrouble(errors.find(Boolean)?.message ?? null)
  }

  /** Runs one of the person's actions at a time, and shows what went wrong with it. */
  async function perform(action) {
    if (isBusy) return void setNotice({ text: "Still working. Try again when it is done.", tone: "warning" })
    isBusy = true
    setNotice(null)
    try {
      await action()
    } catch (error) {
      setNotice({ text: error.message, tone: "error" })
    } finally {
      isBusy = false
    }
  }

  async function change(command, describe = (result) => result.message ?? "Saved.") {
    setNotice({ text: "Working…", tone: "textMuted" })
    const mismatch = mismatchOf(await cli.read("status"))
    if (mismatch) throw new Error(mismatch)
    try {
      const result = await cli.change(...command)
      await reload()
      setNotice({ text: describe(result), tone: "success" })
    } catch (error) {
      await reload()
      throw error
    }
  }

  async function reload() {
    const id = review()?.id
    const [, again] = await Promise.all([refresh(), id && cli.read("review", id).catch(() => null)])
    if (id && review()?.id === id) setReview(again)
  }

  async function openReview(id) {
    setNotice({ text: "Loading…", tone: "textMuted" })
    const shown = await cli.read("review", id)
    setNotice(null)
    if (section() === "Recommendations") setReview(shown)
  }

  function show(name) {
    setReview(null)
    setNotice(null)
    setSection(name)
    refresh()
  }

  /** Returns the function that stops it. */
  function watch() {
    let refreshed = 0
    let isRefreshing = false
    async function tick() {
      const isLively = section() || Date.now() < newsUntil || views().status?.state === "working"
      if (isRefreshing || !(isLively || Date.now() - refreshed >= QUIET_REFRESH_MS)) return
      isRefreshing = true
      await (SECTIONS[section()]?.isLive || !section() ? refresh() : load("status"))
      isRefreshing = false
      refreshed = Date.now()
    }
    const timer = setInterval(tick, TICK_MS)
    tick()
    return () => clearInterval(timer)
  }

  return {
    views,
    section,
    review,
    notice,
    trouble,
    mismatch: () => views().status && mismatchOf(views().status),
    ask: dialogs(api),
    read: cli.read,
    perform,
    change,
    openReview,
    show,
    hide: () => setSection(null),
    watch,
    expectNews: () => {
      newsUntil = Date.now() + NEWS_EXPECTED_MS
    },
  }
}
