"""Has JupyterLite build its app around a workspace, and joins the course's scripts to it."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel import constants

from gpucourse.language import CourseError
from gpucourse.live.packages import run
from gpucourse.workspace.jupyter import LAB_SETTINGS

_EXTENSIONS = (
    constants.PYODIDE_KERNEL_NPM_NAME,
    "@jupyter-widgets/jupyterlab-manager",
    "anywidget",
)
_NOTEBOOKS = "@jupyterlab/notebook-extension:tracker"
_SETTINGS = {
    # Each open notebook has a Python of its own, whose memory closing it should give back.
    _NOTEBOOKS: LAB_SETTINGS[_NOTEBOOKS] | {"autoStartDefaultKernel": True, "kernelShutdown": True},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},  # static/work.js saves.
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
}
# The kernel would install any of these that it is not told of. start.js loads what it needs.
_PRELOADED = ["micropip", "piplite", "ipykernel", "comm", "pyodide-kernel", "jedi", "ipython"]
_SCRIPTS = (
    '<link rel="stylesheet" href="../course/bar.css">'
    '<script src="../course/one_notebook.js"></script>'
    '<script type="module" src="../course/bar.js"></script></head>'
)


def build_app(workspace: Path, scratch: Path, site: Path, offline: bool) -> None:
    build = {
        "apps": ["lab"],
        "contents": [str(workspace)],
        "output_dir": str(site),
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": True,  # Else it takes every extension that this machine has.
        "federated_extensions": [str(_extension(name)) for name in _EXTENSIONS],
    }
    kernel = {
        constants.PYODIDE_URL: "./course/start.js",
        constants.DISABLE_PYPI_FALLBACK: offline,
        constants.LOAD_PYODIDE_OPTIONS: {"packages": _PRELOADED},
    }
    page = {
        "appName": "gpucourse",
        "exposeAppInBrowser": True,
        "litePluginSettings": {constants.PYODIDE_KERNEL_PLUGIN_ID: kernel},
        "settingsOverrides": _SETTINGS,
    }
    scratch.mkdir()
    (scratch / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": build}))
    (scratch / "jupyter-lite.json").write_text(
        json.dumps({"jupyter-lite-schema-version": 0, "jupyter-config-data": page})
    )
    run("JupyterLite", [sys.executable, "-m", "jupyterlite_core", "build"], scratch)
    index = site / "lab" / "index.html"
    index.write_text(index.read_text("utf-8").replace("</head>", _SCRIPTS, 1), "utf-8")


def kernel_wheels() -> list[Path]:
    """JupyterLite's kernel, which comes inside its extension."""
    wheels = (_extension(constants.PYODIDE_KERNEL_NPM_NAME) / "static" / "pypi").glob("*.whl")
    return [wheel for wheel in wheels if not wheel.name.startswith("widgetsnbextension")]


def _extension(name: str) -> Path:
    for folder in jupyter_path("labextensions"):
        if Path(folder, name).is_dir():
            return Path(folder, name)
    raise CourseError(f"JupyterLab's extension {name} is missing. Install the course again.")
