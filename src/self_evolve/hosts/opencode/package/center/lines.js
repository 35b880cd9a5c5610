// A page is plain data: `lines` to read, `rows` to choose from, and `actions` on keys. A tone names a theme colour.
import { homedir } from "node:os"
import { sep } from "node:path"

export const line = (text = "", tone = "text") => ({ text, tone })
export const muted = (text) => line(text, "textMuted")
export const heading = (text) => [line(), line(text, "primary")]
export const onOff = (isOn) => (isOn ? "On" : "Off")
export const shortPath = (path) => (path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path)

export function ago(moment) {
  const minutes = (Date.now() - Date.parse(moment)) / 60_000
  if (minutes >= 1440) return `${Math.floor(minutes / 1440)} d ago`
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ago`
  return minutes >= 1 ? `${Math.floor(minutes)} min ago` : "just now"
}
