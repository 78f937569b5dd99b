"""Controls that call a Python function to draw a view again."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from gpucourse.language.source import CourseError
from gpucourse.views import page
from gpucourse.views.content import Content
from gpucourse.views.markup import number, shorten
from gpucourse.views.view import View


@dataclass(frozen=True)
class Handle:
    """A point that the reader drags. It gives `(x, y)`; draw it with `Scene.handle`."""

    x: float
    y: float


@dataclass(frozen=True)
class Pick:
    """The index of the item last clicked, among those drawn with `pick=` this control's name."""

    index: int | None = None


class Presses:
    """Buttons. They give the labels pressed so far, as a tuple, and come with Undo and Reset."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels


def interact(draw: Callable[..., View], /, **controls: Any) -> View:
    """Shows `draw(**values)`, and draws it again whenever a control changes.

    A control is an ipywidgets control, one of ipywidgets' abbreviations (`(0, 10)` for a slider,
    a list for a menu, a bool for a tick box), a `Handle`, a `Pick` or `Presses`.
    """
    return Interactive(draw, controls)


class Interactive(View):
    # Colab puts each output in a frame of its own, which gets only the widgets that it displays.
    is_alone_in_its_frame = False

    def __init__(self, draw: Callable[..., View], controls: Mapping[str, Any]) -> None:
        self._draw = draw
        self._controls = dict(controls)
        self._values: dict[str, Any] = {}
        self._link: Any = None
        self._widgets: list[Any] = []
        for name, control in controls.items():
            self._add(name, control)
        super().__init__(self._drawn())
        self._settings = self._described()

    def _add(self, name: str, control: Any) -> None:
        if isinstance(control, Handle):
            self._values[name] = (float(control.x), float(control.y))
        elif isinstance(control, Pick):
            self._values[name] = control.index
        elif isinstance(control, Presses):
            self._values[name] = ()
            self._widgets.append(self._buttons(name, control))
        else:
            widget = self._controls[name] = _stock_control(name, control)
            self._values[name] = widget.value
            widget.observe(lambda change: self._set(name, change["new"]), "value")
            self._widgets.append(widget)

    def _buttons(self, name: str, presses: Presses) -> Any:
        import ipywidgets

        def button(label: str, change: Callable[[Any], Any], style: str = "") -> Any:
            made = ipywidgets.Button(description=label, button_style=style)
            made.layout.width = "auto"
            made.on_click(lambda _: self._set(name, change(self._values[name])))
            return made

        def press(label: str) -> Any:
            return button(label, lambda before: (*before, label), "primary")

        undo, reset = button("Undo", lambda before: before[:-1]), button("Reset", lambda _: ())
        return ipywidgets.HBox([*map(press, presses.labels), undo, reset])

    def _drawn(self) -> Content:
        view = self._draw(**self._values)
        if not isinstance(view, View):
            kind = type(view).__name__
            raise CourseError(f"The function given to interact must return a view, not {kind}.")
        return view.content()

    def _set(self, name: str, value: object) -> None:
        self._values[name] = value
        link = self._connected()
        try:
            link.busy = True
            self._content, self._settings = self._drawn(), self._described()
            link.page, link.error = self.page(), ""
        except KeyboardInterrupt:
            link.error = "Interrupted. This is the picture from before."
        except Exception as error:  # Jupyter would hide it in its log. Show it by the picture.
            link.error = f"{type(error).__name__}: {error}"
        finally:
            link.busy = False

    def _receive(self, _link: object, message: dict[str, Any], _buffers: object) -> None:
        """A drag or a click in the picture."""
        name, value = message["name"], message["value"]
        control = self._controls.get(name)
        try:
            if isinstance(control, Handle):
                self._set(name, tuple(map(float, value)))
            elif isinstance(control, Pick):
                self._set(name, value)
            elif control is not None and hasattr(control, "value"):
                control.value = value
        finally:
            self._link.send("drawn")  # The browser holds its next move back until now.

    def _connected(self) -> Any:
        import ipywidgets

        from gpucourse.views.link import Link

        if self._link is None:
            self._box = box = ipywidgets.Box(self._widgets)
            box.layout.flex_flow, box.layout.grid_gap = "row wrap", "0 12px"
            self._link = Link(name=uuid.uuid4().hex, controls=box.model_id)
            self._link.on_msg(self._receive)
        return self._link

    def _described(self) -> str:
        """The controls as a reader would see them, for pages where they are missing."""
        settings = []
        for name, value in self._values.items():
            control = self._controls[name]
            if isinstance(control, Presses) and not value:
                settings.append("No button has been pressed")
                continue
            title = getattr(control, "description", "") or name.replace("_", " ")
            # A menu's label says more than its value.
            settings.append(
                f"{title.rstrip(': ')}: {getattr(control, 'label', '') or _spelled(value)}"
            )
        return " · ".join(settings)

    def page(self) -> str:
        return page.embed(self.content(), self._link.name if self._link else "", self._settings)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        self._connected()
        return super()._repr_mimebundle_()

    def _ipython_display_(self) -> None:
        if not self.is_alone_in_its_frame:
            raise NotImplementedError  # IPython then takes the bundle above.
        import ipywidgets
        from IPython import display

        link = self._connected()
        link.controls, link.page = "", self.page()
        cast(Any, display).display(ipywidgets.VBox([self._box, link]))


def _stock_control(name: str, control: Any) -> Any:
    import ipywidgets

    widget = control
    if not isinstance(control, ipywidgets.Widget):
        widget = ipywidgets.interactive.widget_from_abbrev(control)
    if not isinstance(widget, ipywidgets.Widget) or not widget.has_trait("value"):
        raise CourseError(
            f"{name}={control!r} is not a control. Give a range such as (0, 10), a list of "
            "choices, a bool, an ipywidgets control with a value, a Handle, a Pick or Presses."
        )
    if widget.has_trait("description"):
        widget.description = widget.description or name.replace("_", " ")
        if widget.style.has_trait("description_width") and not widget.style.description_width:
            widget.style.description_width = "initial"
    return widget


def _spelled(value: object) -> str:
    if isinstance(value, tuple) and value:
        return f"({', '.join(map(_spelled, value))})"
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None or isinstance(value, tuple):
        return "none"
    return shorten(str(getattr(value, "__name__", number(value))), 40)
