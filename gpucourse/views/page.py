"""A view as the HTML that a notebook stores.

A stored widget is only a reference to a model in a kernel, which is gone tomorrow. So the output of
a cell is the picture itself, in three layers. Images show wherever scripts do not run. A script
adds hovering, clicking and stepping. While the kernel lives, a widget (`link.py`) finds the picture
and adds whatever needs Python.
"""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
import re
from functools import cache
from importlib import resources

from gpucourse.views.content import Content, ViewFrame
from gpucourse.views.markup import escape, tag

_ITEM_START = re.compile('(?=<g class="item)')
_DRAWING = re.compile("<svg xmlns.*?</svg>", re.DOTALL)
_NOT_ASCII = re.compile("[^\x00-\x7f]")


@cache
def asset(name: str) -> str:
    return (resources.files("gpucourse.views") / "static" / name).read_text(encoding="utf-8")


def pack(content: Content) -> str:
    """Everything that the browser needs to show a view, as compressed JSON in base64."""
    numbers: dict[str, int] = {}

    @cache
    def numbered(part: str) -> list[int]:
        # Most items are the same from frame to frame, so each is sent once.
        pieces = _ITEM_START.split(part) if len(content.frames) > 1 else [part]
        return [numbers.setdefault(piece, len(numbers)) for piece in pieces]

    frames = [
        {"parts": [n for part in frame.parts for n in numbered(part)], "caption": frame.caption}
        for frame in content.frames
    ]
    packed = {
        "parts": list(numbers),
        "frames": frames,
        "start": content.start,
        "fps": content.fps,
        "notes": dict(content.notes),
        "jumps": content.jumps,
        "style": asset("drawing.css") + asset("viewer.css"),
    }
    return base64.b64encode(gzip.compress(json.dumps(packed).encode(), 4, mtime=0)).decode()


def embed(content: Content, link: str = "", settings: str = "") -> str:
    """`link` names the widget to wait for, and `settings` stands in for its controls."""
    script = "".join(map(asset, ("fitting.js", "explorer.js", "viewer.js")))
    # Outputs saved by another release share the page, so each script names its own element.
    element = f"gpucourse-view-{hashlib.sha256(script.encode()).hexdigest()[:8]}"
    picture = tag(
        element,
        _still(content.frames[content.start], settings),
        class_="gpucourse-view tex2jax_ignore mathjax_ignore",  # A $ is not the start of a formula.
        data_link=link,
        data_settings=settings,
        data_content=pack(content),
    )
    define = f'if (!customElements.get("{element}")) customElements.define("{element}", Viewer);'
    # One sign beyond ASCII makes Pyodide pass the whole text to a browser a character at a time,
    # which takes 40 times its size in memory.
    picture = picture.encode("ascii", "xmlcharrefreplace").decode()
    script = _NOT_ASCII.sub(lambda sign: f"\\u{{{ord(sign[0]):x}}}", script)
    return picture + tag("script", f"(() => {{\n{script}\n{define}\n}})();")


def _still(frame: ViewFrame, settings: str) -> str:
    """A frame for a page that runs no script. JupyterLab removes SVG there, but keeps images."""
    markup = _DRAWING.sub(lambda found: _as_image(found[0]), "".join(frame.parts))
    above = (tag("p", escape(words)) for words in (settings, frame.caption) if words)
    return tag("div", *above, markup)


def _as_image(drawing: str) -> str:
    style = tag("style", asset("drawing.css"), ":root { background: #fff }")
    data = base64.b64encode(drawing.replace(">", ">" + style, 1).encode()).decode()
    title = drawing.partition('aria-label="')[2].partition('"')[0]
    return f'<img alt="{title}" style="max-width: 100%" src="data:image/svg+xml;base64,{data}">'
