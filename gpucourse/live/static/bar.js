// The bar above JupyterLite: what runs kernels, where the work is, and how to take it along.

import { describeDevice } from "./device.js";
import { isChapter, rememberChapter } from "./last_chapter.js";
import { downloadWork, leaveOutLargeOutputs, markWorkspace, offerNewVersion, saveAll, saveEveryChange, saveInTurn } from "./work.js";

const bar = Object.assign(document.createElement("header"), { id: "course-bar" });
bar.innerHTML = `
  <a href="../index.html">← Course</a>
  <p><span class="device"></span> Your work is kept in this browser alone. <strong></strong> <strong role="status"></strong></p>
  <button class="stop" title="Restarts Python. Your notebook stays; run its cells again.">Stop Python</button>
  <button class="download">Download my work</button>`;

const site = await (await fetch(new URL("site.json", import.meta.url), { cache: "no-cache" })).json();
while (!window.jupyterapp) await new Promise((resolve) => setTimeout(resolve, 50));
const app = window.jupyterapp;
leaveOutLargeOutputs(app);
await app.restored;
await markWorkspace(app, site);
document.body.append(bar);
app.shell.update();

const warn = (text) => (bar.querySelector("strong").textContent = text);
// Python reaches the files through a service worker, which needs HTTPS and a window that is not private.
if (!navigator.serviceWorker) warn("Here Python cannot reach your files, so it keeps no progress. Use HTTPS, in a normal window.");

const announced = new Map();
const session = () => app.shell.currentWidget?.sessionContext;
const advice = new WeakMap(); // For each notebook's session, until one of its cells has used the course again.
async function showState() {
  bar.querySelector("[role=status]").textContent = advice.get(session()) ?? "";
  const device = announced.get(session()?.session?.kernel?.clientId);
  bar.querySelector(".device").textContent = await describeDevice(device);
}
new BroadcastChannel(new URL(".", import.meta.url).href).onmessage = ({ data }) => {
  announced.set(data.notebook, data);
  for (const { sessionContext } of app.shell.widgets("main")) {
    if (sessionContext?.session?.kernel?.clientId === data.notebook) advice.delete(sessionContext);
  }
  showState();
};
function advise(session, text) {
  advice.set(session, text);
  showState();
}

// Each open chapter holds a Python. The one that the reader came from stays, for a look back and forth.
let recent = [];
function cameTo(chapter) {
  recent = [chapter, ...recent.filter((widget) => widget !== chapter && !widget.isDisposed)];
  recent.slice(2).forEach(closeOnceSaved);
}
async function closeOnceSaved(chapter) {
  const { context } = chapter;
  const isEarlier = () => !chapter.isDisposed && recent.indexOf(chapter) >= 2;
  const isRunning = () => context.sessionContext.session?.kernel?.status === "busy";
  for (let tries = 0; isEarlier() && tries < 3; ) {
    if (!isRunning()) {
      tries++; // One that cannot be saved stays open.
      await saveInTurn(context);
      if (isEarlier() && !context.model.dirty) return chapter.close();
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

const watched = new WeakSet();
function opened() {
  showState();
  for (const { context } of app.shell.widgets("main")) {
    if (!context || watched.has(context)) continue;
    watched.add(context);
    context.sessionContext.statusChanged.connect((session, status) => {
      if (status === "restarting") advise(session, "Python restarted: run the cells above again.");
    });
    context.ready.then(() => {
      if (innerWidth < 900) app.shell.collapseLeft(); // Opening a link shows the list of files.
      saveEveryChange(context);
      offerNewVersion(app, site, context);
    });
  }
  const current = app.shell.currentWidget;
  if (current?.context && isChapter(site, current.context.path)) {
    rememberChapter(current.context.path);
    cameTo(current);
  }
}
app.shell.currentChanged.connect(opened);
opened();

// Jupyter's Interrupt cannot reach a cell that is running in a browser.
app.commands.commandExecuted.connect((_, { id }) => {
  if (id.includes("interrupt") && session()) advise(session(), "Jupyter's ■ cancels only the waiting cells. To end a running one, press Stop Python.");
});
bar.querySelector(".stop").onclick = () => session()?.restartKernel();
bar.querySelector("a").onclick = async (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return; // This page stays open.
  event.preventDefault();
  await saveAll(app);
  location.assign(event.target.href);
};
bar.querySelector(".download").onclick = () => {
  navigator.storage?.persist?.();
  downloadWork(app).catch((error) => warn(`The download failed: ${error.message}`));
};
