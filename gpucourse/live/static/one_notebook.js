// Jupyter reopens every notebook of the last visit, each with a Python of its own. Here a link opens only its
// own notebook, and a reload the one that was in front.
// This is no module, so that it runs before JupyterLite, which sets `jupyterapp` just before it starts.

Object.defineProperty(window, "jupyterapp", {
  configurable: true,
  set(app) {
    Object.defineProperty(window, "jupyterapp", { value: app, writable: true });
    const isLink = new URLSearchParams(location.search).has("path");
    const { workspaces } = app.serviceManager; // Jupyter's word for the layout of its window. No file is in it.
    const fetchLayout = workspaces.fetch.bind(workspaces);
    workspaces.fetch = async (name) => {
      const layout = await fetchLayout(name);
      const inFront = isLink ? null : layout.data["layout-restorer:data"]?.main?.current;
      const kept = Object.entries(layout.data).filter(([key]) => !key.startsWith("notebook:") || key === inFront);
      return { ...layout, data: Object.fromEntries(kept) };
    };
  },
});
