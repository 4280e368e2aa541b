// The small pieces that every view is made of.

import { Failure, me, roleOf } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { entityUrl } from "./router.js";
import { capital, counted, day, kindOf, shortened, typeOf } from "./words.js";

const HUES = { who: 290, source: 235, decision: 165, commitment: 70, topic: 345, reason: 120, event: 25, period: 200 };
const STATUSES = { superseded: "Replaced" };

const hueOf = (name) => [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
export const typeHue = (type) => HUES[roleOf(type)] ?? hueOf(type);

export function avatar(name) {
  const initials = name.trim().split(/\s+/).map((word) => word.match(/[\p{L}\p{N}]/u)?.[0] ?? "");
  return h("span.avatar", { "--hue": hueOf(name), "aria-hidden": "true" }, initials.slice(0, 2).join("").toUpperCase());
}

export const person = (name) => h("span.person", avatar(name), h("bdi", name));
export const glyph = (type) => h("span.glyph", { "--hue": typeHue(type) }, icon(roleOf(type)));
export const badge = (status) =>
  !["current", "open"].includes(status) && h("span.badge", { "data-status": status }, STATUSES[status] ?? capital(status));
export const levelBadge = (level) => level !== "internal" && h("span.badge", level !== "public" && icon("lock"), capital(level));
export const heading = (title, lead, ...actions) => h("header.heading", h("", h("h1", title), lead && h("p", lead)), actions);
export const section = (title, ...content) => h("section", h("h2", title), content);
export const empty = (name, title, text, ...actions) => h(".empty", icon(name), h("h2", title), h("p", text), h(".row", actions));
export const importButton = () => !me.read_only && h("a.button.primary", { href: "/import" }, icon("import"), "Import a file");
export const failed = (error) => h("p.failure", { role: "alert" }, error.message, " ", error.fix);

export function entityRow({ ref, title, time, subtype, level }, detail) {
  const type = typeOf(ref);
  return h("a.entity-row", { href: entityUrl(ref) },
    roleOf(type) === "who" ? avatar(title) : glyph(type),
    h("span.grow", h("bdi.title", title), h("small", detail ?? [kindOf({ type, subtype }), time && ` · ${day(time)}`])),
    level && levelBadge(level));
}

/** A passage that proves something. It opens its conversation at that turn. */
export const receipt = (quote) => [
  h("a.receipt", { href: entityUrl(quote.ref) },
    h("q", { dir: "auto" }, quote.text),
    h("small", [quote.speaker, quote.title, day(quote.time)].filter(Boolean).join(" · "))),
  origin(quote),
];

/** What a passage stands under, and where its original is. Only a web address becomes a link. */
export function origin({ heading, file, line, url }) {
  const place = /^https?:\/\//i.test(url ?? "")
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url)
    : file && h("bdi", line ? `${file}:${line}` : file);
  return Boolean(heading || place) && h("p.origin", heading && h("bdi", shortened(heading, 200)), place);
}

/** One line that leads to what a statement replaces, is replaced by, and so on. */
export const relation = (label, { text, time }, ref) =>
  h("a.relation", { href: entityUrl(ref) }, h("b", label), h("bdi", shortened(text, 150)), h("small", day(time)));

export function toast(text, link) {
  const shown = h(".toast", text, link);
  document.getElementById("toasts").append(shown);
  setTimeout(() => shown.remove(), 6000);
}

/** A button that cannot be pressed twice, and that reports its own failure. */
export function action(spec, label, work, attributes = {}) {
  const button = h(`button.${spec}`, { type: "button", ...attributes }, label);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      toast(`${error.message} ${error.fix}`);
    } finally {
      button.ariaBusy = null;
    }
  };
  return button;
}

/** Keeps `target` filled with the latest that was asked for. One request is out at a time. */
export function live(target, build) {
  let wanted = null;
  return async (values) => {
    wanted = { values };
    if (target.ariaBusy) return;
    target.ariaBusy = "true";
    for (let asked = null; asked !== wanted; ) {
      asked = wanted;
      const content = await build(asked.values).catch(failed);
      if (asked === wanted) fill(target, content);
    }
    target.ariaBusy = null;
  };
}

/** For a view's first content: waiting a little avoids a flicker, and waiting longer would freeze the page. */
export const briefly = (work) => Promise.race([work, new Promise((resolve) => setTimeout(resolve, 400))]);

/** A list that grows on request. `load(offset)` gives `{ items, total }`; `draw` gets all so far. */
export async function paged(load, draw) {
  const [list, items] = [h(""), []];
  async function extend() {
    const page = await load(items.length);
    const links = list.querySelectorAll("a").length;
    items.push(...page.items);
    const left = page.items.length && page.total - items.length;
    const more = left > 0 && action("button.more", `Show more (${left.toLocaleString()} left)`, extend);
    const undated = page.undated && h("p.notice", `${counted(page.undated, "entry has", "entries have")} no date, and so no place in this period.`);
    fill(list, undated, await draw(items, page), more);
    if (links) list.querySelectorAll("a")[links]?.focus({ preventScroll: true });
  }
  await extend();
  return list;
}

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

/** After an item leaves a list, the keyboard carries on from the one that takes its place. */
export async function keepingPlace(selector, element, redraw) {
  const place = [...document.querySelectorAll(selector)].indexOf(element);
  await redraw();
  const left = [...document.querySelectorAll(selector)];
  ((left[place] ?? left.at(-1))?.querySelector("button") ?? document.querySelector("main")).focus({ preventScroll: true });
}
