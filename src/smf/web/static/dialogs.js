// Asking before something is changed: add, correct, rename and forget.

import { get, me, post, typeFor } from "./api.js";
import { fill, h } from "./dom.js";
import { choice, dateField, field, personField } from "./filters.js";
import { action, failed, toast } from "./parts.js";
import { entityUrl, go, refresh } from "./router.js";
import { capital, day, typeLabel, typeOf } from "./words.js";

const LEVELS = { public: "Public", internal: "Internal", confidential: "Confidential", restricted: "Restricted" };

/** Stays open, showing the failure, until `submit` succeeds. It gets the fields that are filled in. */
export function ask({ title, content, confirm, danger, submit }) {
  const problem = h("");
  const yes = h(`button.button.${danger ? "danger" : "primary"}`, confirm);
  const no = h("button.button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel");
  const form = h("form", h("h2", { id: "dialog-title" }, title), content, problem, h(".row.end", no, yes));
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (yes.ariaBusy) return;
    yes.ariaBusy = "true";
    try {
      await submit(Object.fromEntries([...new FormData(form)].filter(([, value]) => value)));
      dialog.close();
    } catch (error) {
      fill(problem, failed(error));
    }
    yes.ariaBusy = null;
  };
  document.body.append(dialog);
  dialog.showModal();
  // The focus may have gone to a button at the foot of a long list.
  dialog.scrollTop = 0;
}

export function levelField() {
  const names = Object.keys(LEVELS);
  const readable = Object.entries(LEVELS).slice(0, names.indexOf(me.clearance) + 1);
  const select = choice("level", Object.fromEntries(readable));
  select.value = me.clearance === "public" ? "public" : "internal";
  return field("Who may read it", select);
}

const textArea = (label, text) => field(label, h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, text));
const extras = (role) => ({
  decision: () => field("Why", h("input", { name: "why", autocomplete: "off" })),
  commitment: () => h(".row", personField("Owner", "owner", "You"), dateField("Due", "due")),
})[role]?.();

export function add(role) {
  const roles = ["decision", "commitment"].filter(typeFor);
  const kind = choice("", { note: "A note", ...Object.fromEntries(roles.map((each) => [each, `A ${each}`])) });
  kind.value = roles.includes(role) ? role : "note";
  const more = h("", extras(kind.value));
  kind.onchange = () => fill(more, extras(kind.value));
  ask({
    title: "Add to the memory",
    content: [textArea("What should be remembered?"), h(".row", field("Kind", kind), levelField()), more],
    confirm: "Save",
    async submit(values) {
      const { ref, unchanged, retired } = await post("remember", { ...values, type: typeFor(kind.value) });
      toast(unchanged ? "That was saved already; nothing has changed." : "Saved.", h("a", { href: entityUrl(ref) }, "Open"));
      refresh();
      if (retired.length) ask({ title: "This has changed what is in force", content: retirements(retired), confirm: "That is right", submit() {} });
    },
  });
}

export async function correct(ref, text, role) {
  const more = h("", extras(role));
  if (role === "commitment") {
    const { commitments } = await get("commitments", { all: true, topic: ref, limit: 1000 });
    const { owner, due } = commitments.find((each) => each.ref === ref) ?? {};
    more.querySelector("[name=owner]").value = owner ?? "";
    more.querySelector("[name=due]").value = due?.slice(0, 10) ?? "";
  }
  ask({
    title: "Correct this",
    content: [h("p", "The old wording stays in the history, marked as replaced."), textArea("What is right?", text), more],
    confirm: "Save correction",
    async submit(values) {
      const corrected = await post("correct", { ref, ...values });
      go(entityUrl(corrected.ref));
      toast(corrected.unchanged ? "It says that already; nothing has changed." : "Corrected.");
    },
  });
}

export function rename({ ref, title }) {
  ask({
    title: "Rename",
    content: field("Name", h("input", { name: "name", value: title, required: true, autocomplete: "off" })),
    confirm: "Rename",
    submit: async ({ name }) => go(entityUrl((await post("rename", { ref, name })).ref), { replace: true }),
  });
}

export function dismiss(ref) {
  ask({
    title: "Was this misread?",
    content: h("p", "It leaves the lists and is not drawn again. What was said stays in its conversation."),
    confirm: "Yes, remove it",
    danger: true,
    async submit() {
      await post("review/reject", { item: ref });
      go("/", { replace: true });
      toast("Removed.");
    },
  });
}

const quoted = (passages) =>
  passages.map(({ text, speaker, time }) => h(".receipt", h("q", { dir: "auto" }, text), h("small", speaker && `${speaker} · `, day(time))));

/** Every item by name, since all of them are destroyed or change. */
export const named = (lead, items) =>
  items.length > 0 && [h("p", lead), h("ul", items.map(({ ref, title }) => h("li", h("bdi", title), " ", h("small", typeLabel(typeOf(ref))))))];

export const losses = (plan, passages) => [
  quoted(passages),
  named("These go with it:", plan.named),
  named("These are back in force afterwards:", plan.revived),
  plan.notes.map((note) => h("p.notice", note)),
];

export async function forget(ref) {
  const first = await post("forget", { ref, dry_run: true });
  const wider = first.elsewhere.length > 0 && (await post("forget", { ref, everywhere: true, dry_run: true }).catch(() => null));
  let plan = first;
  const shown = h("");
  const show = () => fill(shown, h("p", "This erases the following for everyone, and cannot be undone."), losses(plan, plan.passages),
    plan.in_git_history && h("p.notice", "A copy stays in the git history of the memory's folder."));
  const widen = h("input", { type: "checkbox", onchange: () => { plan = widen.checked ? wider : first; show(); } });
  show();
  ask({
    title: "Forget this for good?",
    content: [
      shown,
      first.elsewhere.length > 0 && [
        wider ? h("label.row", widen, "Also erase these, which say the same:") : h("p", "These say the same and stay, because others wrote them:"),
        quoted(first.elsewhere),
      ],
    ],
    confirm: "Forget",
    danger: true,
    async submit() {
      const done = await post("forget", { ref, everywhere: plan === wider, plan: plan.plan });
      const holder = ref.split("#")[0];
      go(done.entities.includes(holder) || done.renamed.length ? "/" : entityUrl(holder), { replace: true });
      if (done.verified) toast("Forgotten, and checked to be gone.");
      else toast(done.complete ? "Forgotten. What says the same elsewhere stays." : `Erased, but its words may remain in a file. ${done.remains.join(", ")}`);
    },
  });
}

/** What a write took out of force, each with a way to take that back. */
export const retirements = (retired) =>
  retired.map(({ ref, text, status }) => {
    const back = action("button", status === "done" || status === "cancelled" ? "Reopen" : "Still in force", async () => {
      await post("reinstate", { ref });
      row.remove();
      refresh();
    }, { type: "button" });
    const row = h(".row", h("span.grow", `${status === "superseded" ? "Replaced" : capital(status)}: `, h("bdi", text)), back);
    return row;
  });
