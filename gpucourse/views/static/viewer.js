// The element that shows a view: its frames, its stepper, and its line to Python if there is one.
const icon = (path) => `<svg viewBox="0 0 12 12" aria-hidden="true"><path d="${path}"/></svg>`;
const PLAY = icon("M3 2v8l7-4z");
const PAUSE = icon("M4 2v8M8 2v8");
const SHELL = `
  <style></style>
  <div class="card">
    <slot name="controls"></slot>
    <div class="settings"></div>
    <div class="busy" role="status"></div>
    <div class="bar">
      <div class="stepper">
        <button class="back" aria-label="Previous step">${icon("M8 2L4 6l4 4")}</button>
        <button class="next" aria-label="Next step">${icon("M4 2l4 4-4 4")}</button>
        <button class="play" aria-label="Play">${PLAY}</button>
        <input type="range" min="0" aria-label="Step">
        <span class="position"></span>
      </div>
      <div class="caption" aria-live="polite"></div>
      <div class="jumps"></div>
    </div>
    <div class="error" role="alert"></div>
    <div class="board">
      <div class="stage" tabindex="0" role="application"
        aria-label="Picture. Arrow keys move among its items, and Enter selects one."></div>
      <svg class="threads" aria-hidden="true">
        <mask id="words"><rect width="100%" height="100%"/><path/></mask>
        <path class="curves" mask="url(#words)"/>
      </svg>
    </div>
    <div class="details scroller" aria-live="polite"></div>
    <div class="tip" popover="manual" role="status"></div>
  </div>`;
// After a restart the cell alone would fail, for want of the names that the cells above it define.
const TO_CHANGE = document.getElementById("jupyter-config-data")
  ? "To get the controls back, choose Run ▸ Run All Cells."
  : "To change these settings, open the notebook with gpucourse lab.";

async function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  // Uint8Array.from would take over 30 bytes of memory for each one.
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

class Viewer extends HTMLElement {
  loads = 0;
  outbox = new Map();
  relink = () => this.link();
  scrolled = () => this.explorer.keepDetailsInSight();

  async connectedCallback() {
    await (this.ready ??= this.load(this.dataset));
    if (!this.isConnected) return;
    document.addEventListener("gpucourse-link", this.relink);
    document.addEventListener("scroll", this.scrolled, true);
    this.link();
  }

  disconnectedCallback() {
    document.removeEventListener("gpucourse-link", this.relink);
    document.removeEventListener("scroll", this.scrolled, true);
    if (this.timer) this.play(false);
  }

  part(name) {
    return this.shadowRoot.querySelector(name);
  }

  // The shadow root takes the place of the still picture, and keeps the page's styles out.
  build(style) {
    this.replaceChildren();
    this.attachShadow({ mode: "open" }).innerHTML = SHELL;
    this.part("style").textContent = style;
    this.explorer = new Explorer(this.shadowRoot, (name, value) => this.send(name, value));
    const go = (frame) => {
      this.play(false);
      this.show(frame);
    };
    this.part(".back").onclick = () => go(this.frame - 1);
    this.part(".next").onclick = () => go(this.frame + 1);
    this.part(".play").onclick = () => this.play(!this.timer);
    this.part("input").oninput = (event) => go(event.target.valueAsNumber);
    this.part(".jumps").onclick = ({ target }) => target.value && go(Number(target.value));
    const stage = this.part(".stage");
    stage.onpointerdown = (event) => this.grab(event);
    stage.onpointermove = (event) => this.held && this.drag(this.held, event.x, event.y);
    stage.onlostpointercapture = () => (this.held = undefined);
    stage.addEventListener("keydown", (event) => this.nudge(event));
    this.shadowRoot.addEventListener("scroll", (event) => hint(event.target), true);
    new ResizeObserver(() => {
      if (stage.clientWidth !== this.width) requestAnimationFrame(() => this.show(this.frame));
    }).observe(stage);
    this.onkeydown = (event) => this.keep(event);
  }

  // To JupyterLab a plain key is a command: x cuts the cell. Such keys stay in here, and those
  // that save or run go on. Escape hands the keyboard back.
  keep(event) {
    const command = event.ctrlKey || event.metaKey || (event.key === "Enter" && event.shiftKey);
    if (event.key === "Escape") this.closest(".jp-Cell")?.focus({ preventScroll: true });
    else if (!command && !event.altKey) event.stopPropagation();
  }

  async load(stored) {
    const turn = ++this.loads;
    const content = await unpack(stored.content);
    if (turn !== this.loads) return; // A newer drawing overtook this one.
    if (!this.shadowRoot) this.build(content.style);
    const sameSteps = content.frames.length === this.content?.frames.length;
    const sameJumps = String(content.jumps) === String(this.content?.jumps);
    this.content = content;
    this.settings = stored.settings;
    this.explorer.notes = content.notes;
    this.part(".stepper").hidden = content.frames.length < 2;
    this.part("input").max = content.frames.length - 1;
    const jumps = content.jumps.map(([textContent, value]) =>
      Object.assign(document.createElement("button"), { textContent, value }),
    );
    this.part(".jumps").replaceChildren(...jumps);
    // With other findings the same step would no longer be the one to look at.
    this.show(sameSteps && sameJumps ? this.frame : content.start);
  }

  show(number) {
    const { frames, parts } = this.content;
    this.frame = Math.max(0, Math.min(number, frames.length - 1));
    const frame = frames[this.frame];
    const focused = this.shadowRoot.activeElement?.dataset.handle;
    this.width = this.part(".stage").clientWidth;
    fit(this.part(".stage"), frame.parts.map((part) => parts[part]).join(""));
    this.part(".caption").textContent = frame.caption;
    this.part("input").value = this.frame;
    this.part(".position").textContent = `${this.frame + 1} / ${frames.length}`;
    if (focused) this.handle(focused)?.focus({ preventScroll: true });
    this.explorer.refresh();
  }

  play(on) {
    clearInterval(this.timer);
    const advance = () => this.show((this.frame + 1) % this.content.frames.length);
    this.timer = on ? setInterval(advance, 1000 / this.content.fps) : undefined;
    this.part(".play").innerHTML = on ? PAUSE : PLAY;
    this.part(".play").ariaLabel = on ? "Pause" : "Play";
  }

  async link() {
    const model = globalThis.gpucourseLinks?.get(this.dataset.link);
    const notice = this.settings && !model ? `${this.settings}\n${TO_CHANGE}` : "";
    this.part(".settings").textContent = notice;
    this.toggleAttribute("live", Boolean(model));
    if (model === this.model) return;
    this.model = model;
    this.controls?.remove();
    const report = () => {
      this.part(".error").textContent = this.model?.get("error") ?? "";
      this.part(".busy").textContent = this.model?.get("busy") ? "Drawing…" : "";
    };
    report();
    if (!model) return;
    const redraw = () => {
      const page = new DOMParser().parseFromString(model.get("page"), "text/html");
      if (page.body.firstElementChild) this.load(page.body.firstElementChild.dataset);
    };
    model.on("change:page", redraw);
    model.on("change:error change:busy", report);
    model.on("msg:custom", () => this.flush());
    redraw();
    if (!model.get("controls")) return; // They are displayed already.
    const manager = model.widget_manager;
    this.controls = await manager.create_view(await manager.get_model(model.get("controls")));
    this.controls.el.slot = "controls";
    this.append(this.controls.el);
    // Controls apply their layout only once they hear that they are in the page.
    this.controls.luminoWidget.processMessage({ type: "after-attach" });
  }

  // One message is under way at a time, so a slow drawing skips moves instead of queueing them.
  send(name, value) {
    if (!this.model) return false;
    this.outbox.set(name, value);
    if (!this.waiting) this.flush();
    return true;
  }

  flush() {
    const [next] = this.outbox;
    this.waiting = Boolean(next);
    if (!next) return;
    this.outbox.delete(next[0]);
    this.model?.send({ name: next[0], value: next[1] });
  }

  handle(name) {
    return this.part(`[data-handle="${CSS.escape(name)}"]`);
  }

  grab(event) {
    const handle = event.target.closest("[data-handle]");
    if (!handle || !this.model) return;
    this.held = handle.dataset.handle;
    // The stage keeps the pointer, because each new drawing replaces the handle.
    this.part(".stage").setPointerCapture(event.pointerId);
  }

  nudge(event) {
    const name = event.target.dataset.handle;
    if (!name || !this.model || !(event.key in ARROWS)) return;
    const [x, y] = centre(event.target.firstElementChild);
    const [dx, dy] = ARROWS[event.key].map((way) => way * 6);
    this.drag(name, x + dx, y + dy);
    event.preventDefault();
    event.stopPropagation();
  }

  drag(name, screenX, screenY) {
    const handle = this.handle(name);
    if (!handle) return;
    const toDrawing = handle.parentElement.getScreenCTM().inverse();
    const point = new DOMPoint(screenX, screenY).matrixTransform(toDrawing);
    const [width, height, left, right, top, bottom] = JSON.parse(handle.dataset.range);
    const [u, v] = [point.x / width, point.y / height].map((part) => Math.max(0, Math.min(part, 1)));
    handle.setAttribute("transform", `translate(${u * width} ${v * height})`);
    this.send(name, [left + u * (right - left), top + v * (bottom - top)]);
  }
}
