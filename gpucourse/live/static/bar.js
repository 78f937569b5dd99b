// The bar above JupyterLite: what runs kernels, where the work is, and how to take it along.

import { describeDevice } from "./device.js";
import { downloadWork, leaveOutLargeOutputs, markWorkspace, offerNewVersion, saveEveryChange } from "./work.js";

const bar = Object.assign(document.createElement("header"), { id: "course-bar" });
bar.innerHTML = `
  <a href="../index.html">← Course</a>
  <p><span class="device"></span> Your work is kept in this browser alone. <strong></strong></p>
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
async function showDevice() {
  const device = announced.get(session()?.session?.kernel?.clientId);
  bar.querySelector(".device").textContent = await describeDevice(device);
}
new BroadcastChannel(new URL(".", import.meta.url).href).onmessage = ({ data }) => {
  announced.set(data.notebook, data);
  showDevice();
};

const watched = new WeakSet();
function opened() {
  showDevice();
  for (const { context } of app.shell.widgets("main")) {
    if (!context || watched.has(context)) continue;
    watched.add(context);
    context.ready.then(() => {
      if (innerWidth < 900) app.shell.collapseLeft(); // Opening a link shows the list of files.
      saveEveryChange(context);
      offerNewVersion(app, site, context);
    });
  }
}
app.shell.currentChanged.connect(opened);
opened();

// Jupyter's Interrupt cannot reach a cell that is running in a browser.
bar.querySelector(".stop").onclick = () => session()?.restartKernel();
bar.querySelector(".download").onclick = () => {
  navigator.storage?.persist?.();
  downloadWork(app).catch((error) => warn(`The download failed: ${error.message}`));
};
