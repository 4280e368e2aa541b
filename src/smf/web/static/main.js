// The frame around every view: signing in, the menu, the theme and the keys.

import { identify, me, setToken } from "./api.js";
import { add } from "./dialogs.js";
import { fill, h, icon } from "./dom.js";
import { field } from "./filters.js";
import { empty, failed, person } from "./parts.js";
import { go, route } from "./router.js";
import browse from "./views/browse.js";
import commitments from "./views/commitments.js";
import decisions from "./views/decisions.js";
import entity from "./views/entity.js";
import graph from "./views/graph.js";
import health from "./views/health.js";
import imports, { receive } from "./views/imports.js";
import review from "./views/review.js";
import search from "./views/search.js";

const MENU = [
  ["", "Search", "search", search],
  ["decisions", "Decisions", "decision", decisions],
  ["commitments", "Commitments", "commitment", commitments],
  ["browse", "Browse", "browse", browse],
  ["graph", "Map", "graph", graph],
  ["review", "Review", "review", review],
  ["import", "Import", "import", imports],
  ["health", "Health", "health", health],
];
const VIEWS = { ...Object.fromEntries(MENU.map(([path, , , view]) => [path, view])), search, entity };

const IS_LOCAL = /^(127\.[\d.]+|\[::1\]|localhost)$/.test(location.hostname);

const main = document.querySelector("main");
const brand = () => h("a.brand", { href: "/" }, h("img", { src: "/static/icon.svg", alt: "" }), "Memory");
let drawings = 0;

async function draw({ top }) {
  const [name, drawing] = [location.pathname.split("/")[1], ++drawings];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.pathname === `/${name.replace("search", "")}` ? "page" : null;
  }
  document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  main.ariaBusy = "true";
  const content = await VIEWS[name]().catch(trouble);
  if (drawing !== drawings) return;
  fill(main, content).ariaBusy = null;
  main.dataset.view = name;
  document.title = `${main.querySelector("h1, h2").textContent} · Memory`;
  const start = main.querySelector("[data-start]");
  (start ?? main).focus({ preventScroll: true });
  scrollTo(0, top ?? 0);
  if (top === undefined && start?.matches(".turn")) start.scrollIntoView({ block: "center" });
}

function trouble(error) {
  const home = h("a.button", { href: "/" }, "Back to search");
  if (error.status === 404) return empty("search", "Nothing is here", "It may have been forgotten, or be kept for other readers.", home);
  return empty("health", "That did not work", `${error.message} ${error.fix ?? ""}`, home);
}

function applyTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = localStorage.getItem("smf-theme") ?? system;
  dispatchEvent(new Event("theme"));
}

function switchTheme() {
  localStorage.setItem("smf-theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
}

function signOut() {
  setToken(null);
  location.assign("/");
}

function frame() {
  const tool = (label, name, onclick) => h("button.tool", { "aria-label": label, title: label, onclick }, icon(name));
  const menu = MENU.filter(([path]) => path !== "import" || !me.read_only);
  fill(document.getElementById("side"),
    brand(),
    !me.read_only && h("button.button.primary.add", { onclick: () => add() }, icon("plus"), "Add"),
    h("nav", { "aria-label": "Views" }, menu.map(([path, label, name]) => h("a", { href: `/${path}` }, icon(name), label))),
    h(".account",
      me.identity && person(me.identity),
      tool("Switch between light and dark", "theme", switchTheme),
      me.has_token && tool("Sign out", "leave", signOut)));
}

function onKey(event) {
  if (event.metaKey || event.ctrlKey || event.altKey || document.querySelector("dialog")) return;
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    const box = document.querySelector("[name=q]");
    if (box) box.select();
    else go("/");
  }
  const stops = [...document.querySelectorAll("[name=q], [data-stop]")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && stops.includes(event.target)) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  }
}

function acceptDrops() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    receive([...event.dataTransfer.files]);
  });
}

function signIn(error) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "current-password" });
  const advice = IS_LOCAL
    ? "Paste the address that the server printed when it started, or a token that you were given."
    : "Paste the token that you were given by whoever runs this server.";
  const form = h("form.card.sign-in", brand(), h("h1", "Sign in"), h("p", advice),
    field("Token", input), error && failed(error), h("button.button.primary", "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    identify(input.value.trim().split("token=").pop()).then(show, signIn);
  };
  fill(main, form);
  input.focus();
}

/** Takes the token out of the address bar, so that it is not bookmarked or sent to a colleague. */
function takeToken() {
  const address = new URL(location);
  const token = address.searchParams.get("token");
  if (token === null) return null;
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  // On a shared server, a link could otherwise sign its reader in as whoever sent it.
  return IS_LOCAL && /^\w+$/.test(token) ? token : null;
}

function show() {
  frame();
  addEventListener("keydown", onKey);
  if (!me.read_only) acceptDrops();
  route(draw);
}

async function start(given) {
  try {
    // An address from an earlier run must not sign out someone who is signed in.
    await (given ? identify(given).catch(() => identify()) : identify());
  } catch (error) {
    if (error.status !== 401) return fill(main, trouble(error));
    setToken(null);
    return signIn(given && { message: "That address is from an earlier start of the server." });
  }
  show();
}

matchMedia("(prefers-color-scheme: dark)").onchange = applyTheme;
applyTheme();
start(takeToken());
