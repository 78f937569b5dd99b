"""Buffers: arrays that kernels read and write, wherever the kernels run."""

from __future__ import annotations

import itertools
import math
from functools import partial
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpucourse.devices import changes
from gpucourse.devices.protocol import Allocation, Device, SharesMemory
from gpucourse.language import layout, reinterpret
from gpucourse.language.inspection import caller_location, mistake
from gpucourse.language.source import CourseError
from gpucourse.language.storage import Storage
from gpucourse.language.taichi_types import BufferAnnotation, to_stored_type
from gpucourse.language.types import Type
from gpucourse.runtime import backends, dlpack, host_data, replay
from gpucourse.runtime.room import require_within_limit, room_for

T = TypeVar("T")

_identities = itertools.count()


class Buffer(BufferAnnotation, Generic[T]):
    """An array on the device. Make one with `gpu.buffer`, `gpu.zeros` or `gpu.empty`.

    As an annotation, `gpu.Buffer[T]` or `gpu.Buffer[T, rank]` declares a kernel's parameter.
    """

    def __init__(self, element: Type, shape: tuple[int, ...], name: str, *, zeroed: bool) -> None:
        self.element = element
        self.shape = shape
        self.name = name
        self.identity = next(_identities)
        self._zeroed = zeroed
        # The contents move only when they are needed. Whichever of these exist are up to date.
        self._host: Storage | None = None
        self._allocations: dict[Device, Allocation] = {}
        self._written_on: Device | None = None  # The one device that has them, if the host has not.
        self._gone = ""  # Why it can no longer be used.
        self._forms: _Forms | None = None
        self._home: tuple[Device, Allocation] | None = None  # Memory that another library sees.
        require_within_limit(self.element, self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * layout.stride(self.element)

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host. Waits for every dispatch before it."""
        replay.refuse_readback()
        backends.raise_faults()
        with room_for(self.nbytes, "this computer"):
            return self.on_host().to_numpy()

    def to_bytes(self) -> bytes:
        """The contents as they lie in memory, padding included."""
        replay.refuse_readback()
        backends.raise_faults()
        return self.on_host().raw.tobytes()

    def to_taichi(self) -> Any:
        """A copy as a `ti.ndarray`, for a plain Taichi kernel."""
        return host_data.as_taichi(self.to_numpy(), self.element, self.shape)

    def write(self, data: Any, start: int | None = None) -> None:
        """Replaces the contents with an array of the same shape, or with as many bytes.

        With `start`, the array may be shorter, and replaces the elements or rows from there on.
        """
        self._require_usable()
        storage = host_data.as_storage(data, self.element, self.shape[1:])
        rows, row = storage.shape[0], math.prod(self.shape[1:])
        if storage.shape[1:] != self.shape[1:] or (start is None and rows != len(self)):
            hint = " To replace a part, pass `start=`." if rows < len(self) else ""
            raise mistake(
                f"This buffer has the shape {self.shape}, and the data {storage.shape}.{hint}"
            )
        if start is None and (self._home or replay.active_recording()):
            self._write(0, self.size, storage)
        elif start is None:
            kept = {
                device: allocation
                for device, allocation in self._allocations.items()
                if device is backends.current_device()
            }
            for device, allocation in kept.items():
                device.write(allocation, 0, self.size, storage)
            self._now_at(storage, kept)
        elif isinstance(start, Integral) and 0 <= start <= len(self) - rows:
            self._write(int(start) * row, rows * row, storage)
        else:
            raise mistake(f"Data of length {rows} from {start!r} on does not fit in {len(self)}.")

    def fill(self, value: Any) -> None:
        """Sets every element. One number serves for all the components of a vector or matrix."""
        one = Storage.zeros(self.element, (1,))
        is_number = isinstance(value, int | float | np.generic) and np.ndim(value) == 0
        for number, kind in enumerate(layout.scalars(self.element)):
            leaves = host_data.uniform_leaves(
                value, kind if is_number else self.element, "The value"
            )
            one.leaf(number)[0] = leaves[0 if is_number else number]
        self._write(0, self.size, one)

    def read_later(self) -> Readback:
        """Queues a copy to a staging buffer, and does not wait. Collect it with `.result()`."""
        replay.refuse_readback()
        self._require_usable()
        staging: Buffer[T] = Buffer(self.element, self.shape, self.name, zeroed=False)
        device = self._written_on or backends.simulator()
        with room_for(self.nbytes, device.backend.name):
            copy = device.copy(self.on(device, for_writing=False))
        staging._now_only_on(device, copy)
        backends.add_resident(staging)
        return Readback(staging, copy)

    def release(self) -> None:
        """Frees the memory now. Dropping the last reference does the same."""
        for form in self._forms.by_type.values() if self._forms else [self]:
            form._now_at(None, {})
            form._gone, form._forms, form._home = "was released", None, None

    def seen_as(self, element: Type, shape: tuple[int, ...]) -> Buffer[Any]:
        """For the runtime: its first bytes, as a buffer of another type or shape."""
        if (element, shape) == (self.element, self.shape):
            return self
        if self._home and isinstance(device := self._home[0], SharesMemory):
            address, owner = device.lend(self._home[1], None)
            return borrowed(address, element, shape, owner, self.name, device)
        forms = self._forms = self._forms or _Forms(self)
        if (element, shape) not in forms.by_type:
            self._require_usable()
            form = forms.by_type[element, shape] = Buffer(element, shape, self.name, zeroed=False)
            form.identity, form._forms = self.identity, forms
        return forms.by_type[element, shape]

    def on_host(self) -> Storage:
        """For the runtime: the contents, to be read and not kept."""
        self._require_usable()
        if self._home and self._written_on is self._home[0]:  # Only its home is sure to be current.
            return self._home[0].read(self._home[1])
        if self._host is None:
            device = self._written_on or backends.simulator()
            with room_for(self.nbytes, "this computer"):
                contents = device.read(self.on(device, False))
            self._now_at(contents, self._allocations)
            return contents
        return self._host

    def on(self, device: Device, for_writing: bool) -> Allocation:
        """For the runtime: the contents, where a kernel on this device can use them."""
        allocation = self._allocations.get(device)
        if allocation is None:
            self._require_usable()
            require_within_limit(self.element, self.shape)
            with room_for(self.nbytes, device.backend.name):
                if self._host is None and self._written_on is None:
                    allocation = device.allocate(self.element, self.shape, self._zeroed)
                else:
                    allocation = device.upload(self.on_host())
            self._allocations[device] = allocation
            backends.add_resident(self)
        if for_writing and self._written_on is not device:
            self._now_only_on(device, allocation)
        return allocation

    def leave(self, device: Device) -> None:
        """For the runtime: the device is about to go, or has gone."""
        self._home = None
        if self._written_on is device and device.is_alive:
            self.on_host()
        elif self._written_on is device:
            self.release()
            self._gone = f"was freed by {device.loss[0]}, so make it again"
        self._allocations.pop(device, None)
        changes.note()

    def come_home(self) -> None:
        """For the runtime: after a turn in the simulator, updates what another library sees."""
        if self._home:
            device, allocation = self._home
            if self._allocations.get(device) is not allocation:
                device.write(allocation, 0, self.size, self.on_host())
            self._now_only_on(device, allocation)

    def require_present(self) -> None:
        """For the runtime: raises if it was released."""
        if self._gone:
            raise mistake(
                f"{f'The buffer `{self.name}`' if self.name else 'This buffer'} {self._gone}."
            )

    def _now_at(self, host: Storage | None, allocations: dict[Device, Allocation]) -> None:
        self._host, self._allocations, self._written_on = host, allocations, None
        changes.note()

    def _now_only_on(self, device: Device, allocation: Allocation) -> None:
        self._now_at(None, {device: allocation})
        self._written_on = device

    def _write(self, first: int, count: int, contents: Storage) -> None:
        self._require_usable()
        if recording := replay.active_recording():
            call = partial(self._write, first, count, contents)
            step = replay.RecordedStep(
                partial(self._write_now, first, count, contents), [(self, True)]
            )
            recording.add(step, call)
        else:
            self._write_now(first, count, contents)

    def _write_now(self, first: int, count: int, contents: Storage) -> None:
        device = backends.current_device()
        device.write(self.on(device, for_writing=True), first, count, contents)
        self.come_home()

    def _require_usable(self) -> None:
        if self._forms and self._forms.holder is not self:
            self._forms.hand_to(self)
        for device in [device for device in self._allocations if not device.is_alive]:
            self.leave(device)
        self.require_present()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        dlpack.sharing_device()
        return dlpack.CUDA, 0

    def __dlpack__(self, *, stream: int | None = None, copy: bool | None = None, **_: Any) -> Any:
        """For `torch.from_dlpack(buffer)` and its like, which then see the same memory."""
        if copy:
            raise BufferError("A gpu.Buffer is only shared. Copy the array that you get.")
        device = dlpack.sharing_device()
        allocation = self.on(device, for_writing=True)
        address, owner = device.lend(allocation, stream if stream and stream > 0 else None)
        capsule = dlpack.pack(address, self.element, self.shape, owner)
        self._home = device, allocation
        return capsule

    @property
    def dtype(self) -> None:
        """The first thing that a plain Taichi kernel asks of its argument."""
        raise _NotAnArray(
            "A gpu.Buffer is for a @gpu.kernel. For plain Taichi or NumPy, pass a copy: "
            "`buffer.to_taichi()` or `buffer.to_numpy()`.",
            caller_location(),
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        raise _not_from_python("Read it back first: `buffer.to_numpy()[i]`.")

    def __setitem__(self, index: Any, value: Any) -> None:
        raise _not_from_python("Use `buffer.write(array, start=i)` or `buffer.fill(value)`.")

    def __repr__(self) -> str:
        name = f"{self.name} " if self.name else ""
        return f"<gpu.Buffer {name}of {self.element}, shape {self.shape}>"


class _Forms:
    """One buffer under several types. A device's memory has a type, so one form at a time holds
    the contents, and they go through the host to the next."""

    def __init__(self, original: Buffer[Any]) -> None:
        self.holder = original
        self.by_type = {(original.element, original.shape): original}
        self._whole: Storage | None = None  # Another form may lack its last bytes.

    def hand_to(self, form: Buffer[Any]) -> None:
        held, old = self.holder.on_host().copy(), self.holder
        if self._whole is None:
            self._whole = held
        reinterpret.copy_back(held, self._whole)
        old._now_at(None, {})
        self.holder, form._host = form, reinterpret.seen_as(self._whole, form.element, form.shape)


class _NotAnArray(CourseError, AttributeError):
    pass


class ReadOnly(Buffer, Generic[T]):  # type: ignore[type-arg]  # Buffer[T] makes an annotation.
    """`gpu.ReadOnly[T]` or `gpu.ReadOnly[T, rank]` declares a buffer that the kernel only reads."""

    read_only = True


class Readback:
    """A buffer's contents at the moment of `read_later`."""

    def __init__(self, staging: Buffer[Any], copy: Allocation) -> None:
        self._staging = staging
        self._copy = copy

    def result(self) -> NDArray[Any]:
        """On `webgpu` this waits for its own copy alone. Taichi cannot, and waits for all work."""
        replay.refuse_readback()
        backends.raise_faults(before=self._copy)
        return self._staging.on_host().to_numpy()


def buffer(data: Any, element: Any = None, name: str = "") -> Buffer[Any]:
    """A buffer with a copy of an array.

    With no type given, numbers become 32 bits wide, and one that does not fit is an error. An
    (n, 3) array makes a 2-D buffer unless `element` is a vector type such as ti.math.vec3. `bytes`
    are taken as they would lie in memory, and need their type.
    """
    if element is None:
        if isinstance(data, bytes):
            raise mistake("Bytes need their type: gpu.buffer(data, ti.f32).")
        data = host_data.as_array(data, "the array")
        kind = host_data.inferred_type(data.dtype)
    else:
        kind = to_stored_type(element, caller_location())
    storage = host_data.as_storage(data, kind)
    result: Buffer[Any] = Buffer(kind, storage.shape, name, zeroed=False)
    result._host = storage
    return _placed(result)


def zeros(element: Any, shape: Any, name: str = "") -> Buffer[Any]:
    """A buffer of zeros."""
    return _placed(Buffer(_element(element), host_data.checked_shape(shape), name, zeroed=True))


def empty(element: Any, shape: Any, name: str = "") -> Buffer[Any]:
    """A buffer that holds nothing yet. The simulator reports a read of what was never written."""
    return _placed(Buffer(_element(element), host_data.checked_shape(shape), name, zeroed=False))


def borrowed(
    address: int, element: Type, shape: tuple[int, ...], lender: object, name: str, device: Any
) -> Buffer[Any]:
    """For the runtime: a buffer in memory that `lender` keeps alive."""
    new: Buffer[Any] = Buffer(element, shape, name, zeroed=False)
    allocation = device.borrow(address, element, shape, lender)
    new._home = device, allocation
    new._now_only_on(device, allocation)
    backends.add_resident(new)
    return new


def _element(element: Any) -> Type:
    try:
        return to_stored_type(element)
    except CourseError as error:
        raise mistake(f"{error.reason} The type comes first: gpu.zeros(ti.f32, 100).") from None


def _placed(new: Buffer[Any]) -> Buffer[Any]:
    """Allocates now, so that a failure points at this line and a timed dispatch moves no data."""
    new.on(backends.current_device(), for_writing=False)
    return new


def _not_from_python(advice: str) -> CourseError:
    return mistake(f"A buffer lives on the device, so only a kernel can index it. {advice}")
