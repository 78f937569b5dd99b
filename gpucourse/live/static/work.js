// A learner's files. JupyterLite keeps each one that was saved in the browser, in front of the site's.

import { zip } from "./zip.js";

const STATE = ".gpucourse";
const LARGEST_KEPT = 100_000; // Characters in one output.
const NOT_KEPT = {
  output_type: "display_data",
  metadata: {},
  data: { "text/plain": "This output was too large to keep in the browser. To see it, choose Run ▸ Run All Cells." },
};
const utf8 = (text) => new TextEncoder().encode(text);
const exists = (contents, path) => contents.get(path, { content: false }).then(() => true, () => false);

// The marker makes the files a workspace, with progress. Many hosts would not serve a name with a dot.
export async function markWorkspace({ serviceManager: { contents } }, site) {
  if (!(await exists(contents, STATE))) await contents.save(STATE, { type: "directory" });
  const content = JSON.stringify(site.marker);
  await contents.save(`${STATE}/workspace.json`, { type: "file", format: "text", content });
}

// JupyterLite copies a notebook about ten times to save it, and reads every stored notebook to list a
// folder. With films in them, that took more memory than all of Python.
export function leaveOutLargeOutputs({ serviceManager: { contents } }) {
  const isLarge = ({ data = {} }) => Object.values(data).flat().reduce((sum, part) => sum + (part?.length ?? 0), 0) > LARGEST_KEPT;
  const lighter = (cell) => (cell.outputs ? { ...cell, outputs: cell.outputs.map((output) => (isLarge(output) ? NOT_KEPT : output)) } : cell);
  const save = contents.save.bind(contents);
  contents.save = (path, file) => {
    const cells = file?.type === "notebook" && file.content?.cells;
    return save(path, cells ? { ...file, content: { ...file.content, cells: cells.map(lighter) } } : file);
  };
}

// Two saves at once could each take the other for a change on disk.
const [saving, changedSinceSaved] = [new WeakMap(), new WeakSet()];
export function saveInTurn(context) {
  const isDue = () => !context.isDisposed && (changedSinceSaved.delete(context) || context.model.dirty);
  const save = () => isDue() && context.save().catch(() => {}); // Jupyter shows the error.
  saving.set(context, Promise.resolve(saving.get(context)).then(save));
  return saving.get(context);
}

// Jupyter's autosave overlooks a change that is made while it saves. Here each one is followed by a save.
export function saveEveryChange(context) {
  let timer = 0;
  const changed = () => {
    changedSinceSaved.add(context);
    clearTimeout(timer);
    timer = setTimeout(() => saveInTurn(context), 400);
  };
  context.model.contentChanged.connect(changed);
  context.model.stateChanged.connect((model) => model.dirty && changed());
  if (context.model.dirty) changed();
}

// As `gpucourse lab` does: a notebook that was only run is brought up to date, and one that was edited
// stays as it is, with the new version beside it.
export async function offerNewVersion(app, site, { path, model }) {
  const [shipped, latest] = [model.getMetadata?.("gpucourse_shipped"), site.notebooks[path]];
  if (!shipped || !latest || shipped === latest || !crypto.subtle) return;
  const address = new URL(`../files/${path}`, import.meta.url);
  const fresh = await (await fetch(address, { cache: "no-cache" })).json();
  const sources = () => Array.from(model.cells, (cell) => cell.sharedModel.getSource()).join("\0");
  const present = sources();
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(present)));
  const isUnedited = shipped === Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (isUnedited && present === sources()) return model.fromJSON(fresh);
  model.setMetadata("gpucourse_shipped", latest);
  const { contents } = app.serviceManager;
  let beside = path.replace(/ipynb$/, "new.ipynb");
  for (let number = 2; await exists(contents, beside); number++) beside = path.replace(/ipynb$/, `new${number}.ipynb`);
  await contents.save(beside, { type: "notebook", format: "json", content: fresh });
  const message = `This notebook has a new version, now in ${beside}. Yours is unchanged.`;
  app.commands.execute("apputils:notify", { message, options: { autoClose: false } });
}

export async function saveAll(app) {
  const open = Array.from(app.shell.widgets("main")).filter((widget) => widget.context?.isReady);
  await Promise.all(open.map((widget) => saveInTurn(widget.context)));
}

export async function downloadWork(app) {
  await saveAll(app);
  const unsaved = Array.from(app.shell.widgets("main")).find((widget) => widget.context?.model.dirty);
  await unsaved?.context.save(); // If it cannot be saved, this says why, and no stale copy is given.
  const link = Object.assign(document.createElement("a"), { download: "gpucourse-work.zip" });
  link.href = URL.createObjectURL(zip(await filesIn(app.serviceManager.contents, "")));
  link.click();
}

async function filesIn(contents, path) {
  const { type, format, content } = await contents.get(path, { content: true });
  if (type === "directory") return (await Promise.all(content.map((entry) => filesIn(contents, entry.path)))).flat();
  if (format === "base64") return [[path, Uint8Array.from(atob(content), (sign) => sign.charCodeAt(0))]];
  return [[path, utf8(format === "json" ? JSON.stringify(content, null, 1) : content)]];
}
