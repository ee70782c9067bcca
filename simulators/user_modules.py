"""The modules that a user's file brings with it, kept apart from those of every other file and of the caller.

Python keeps one module for each name, for as long as the process lives. Left alone, a second file would get the first
one's `consts`, and a notebook or a sweep's worker would keep a module as it was before an edit.
"""

import builtins
import os
import pkgutil
import sys
import threading
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

NEVER_OWN = sys.stdlib_module_names | {"markovgen", "simulators", "__main__"}
CLOUDPICKLES = ("cloudpickle", "joblib.externals.cloudpickle")
LOADED: "weakref.WeakSet[OwnModules]" = weakref.WeakSet()  # those whose code is still alive
_placed: list["OwnModules"] = []  # those whose modules are in sys.modules now, the latest last
_turn = threading.Condition()


class OwnModules:
    """For one load of one file: the source modules beside it, or in a folder that it adds to sys.path.

    They are in sys.modules only while the file loads, imports or is called. Its code and theirs runs with `builtins`,
    whose `__import__` brings them back, so an import inside a function finds them too. A library is never one of them.
    """

    def __init__(self, folder: Path) -> None:
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._folder = str(folder)
        self._added: list[str] = []  # to sys.path, by the file
        self._callers_path: list[str] = []
        self._users: list[int] = []  # the threads for which the modules are in place
        self._names: set[str] = set()  # of the top-level modules and packages
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}  # the caller's, of the same names
        self._imported: dict[tuple[Any, ...], ModuleType] = {}
        LOADED.add(self)

    @contextmanager
    def loading(self) -> Iterator[None]:
        with self._in_place():
            # importlib.import_module and pickle take what sys.modules has, without a call of `__import__`.
            for module in pkgutil.iter_modules([self._folder]):
                if module.name in sys.modules:
                    self._claim(module.name)
            yield

    @contextmanager
    def calling(self) -> Iterator[None]:
        """It never waits for another thread's file, which may itself be waiting for this call."""
        with self._in_place(wait=False):
            _send_by_value(self._names)
            yield

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """As an entry of sys.meta_path. `path` is None unless the module is part of a package."""
        if path is None:
            self._claim(name)
        if _top(name) not in self._names:
            return None
        return self._find(name, self._folders() if path is None else path)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if fromlist == []:  # from C code such as pickle's, which then looks in sys.modules and ignores the answer
            return builtins.__import__(name, globals, locals, fromlist, level)
        package = globals.get("__package__") if level else None
        statement = name, tuple(fromlist or ()), level, package
        if statement not in self._imported:  # a step that imports does so millions of times
            with self._in_place():
                if not level:
                    self._claim(_top(name))
                self._imported[statement] = builtins.__import__(name, globals, locals, fromlist, level)
        return self._imported[statement]

    @contextmanager
    def _in_place(self, wait: bool = True) -> Iterator[None]:
        """Several threads may share one file's modules. Another file's must wait, unless it is called by the first."""
        with _turn:
            entered = _turn.wait_for(self._may_enter, None if wait else 0)
            if entered:
                if not self._users:
                    self._move_in()
                    _placed.append(self)
                self._users.append(threading.get_ident())
        try:
            yield
        finally:
            if entered:
                self._leave()

    def _may_enter(self) -> bool:
        if not _placed or self._users:
            return True
        return threading.get_ident() in _placed[-1]._users

    def _leave(self) -> None:
        with _turn:
            self._users.remove(threading.get_ident())
            if not self._users:
                _placed.remove(self)
                self._move_out()
                _turn.notify_all()

    def _move_in(self) -> None:
        self._callers_path = list(sys.path)
        sys.path[:0] = self._added
        self._hidden = take_out(self._names)
        sys.modules.update(self._modules)
        sys.meta_path = [self, *sys.meta_path]  # a new list, as another thread may be going through the old one

    def _move_out(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        _send_by_value(self._names, False)
        self._modules = take_out(self._names)
        sys.modules.update(self._hidden)
        self._added = self._additions()
        for entry in self._added:
            sys.path.remove(entry)

    def _additions(self) -> list[str]:
        """What the file has put on sys.path, apart from anything within a folder of libraries."""
        new = Counter(sys.path) - Counter(self._callers_path)
        entries = [entry for entry in new.elements() if isinstance(entry, str)]
        if not entries:
            return []
        libraries = _library_folders()
        return [entry for entry in entries if not any(Path(entry).is_relative_to(each) for each in libraries)]

    def _folders(self) -> list[str]:
        return [*map(os.path.abspath, self._additions()), self._folder]

    def _claim(self, name: str) -> None:
        """If this top-level name is one of the file's own, hide the caller's module of that name."""
        if name in self._names or name in NEVER_OWN:
            return
        spec = self._find(name, self._folders())
        if spec is None or _is_library(name):
            return
        if not _is_regular(spec) and self._is_regular_elsewhere(name):  # as in Python, a bare folder comes last
            return
        self._names.add(name)
        self._hidden |= take_out({name})

    def _is_regular_elsewhere(self, name: str) -> bool:
        finders = (finder for finder in sys.meta_path if not isinstance(finder, OwnModules))
        return any(_is_regular(finder.find_spec(name, None)) for finder in finders)

    def _find(self, name: str, folders: Iterable[str]) -> ModuleSpec | None:
        """Each finder is new, since one that is kept may have an old listing of its folder."""
        loader: Any = partial(_SourceLoader, own_builtins=self.builtins)
        first_bare_folder = None
        for folder in folders:
            spec = FileFinder(folder, (loader, [".py"])).find_spec(name)
            if _is_regular(spec):
                return spec
            first_bare_folder = first_bare_folder or spec
        return first_bare_folder


class _SourceLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def get_code(self, fullname: str) -> CodeType:
        """Never cached bytecode, which misses an edit that keeps the file's size and the second of its time."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


def take_out(names: Collection[str]) -> dict[str, ModuleType]:
    """Remove these top-level modules from sys.modules, with their parts."""
    if not names:
        return {}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _top(name) in names}


def _send_by_value(names: Iterable[str], by_value: bool = True) -> None:
    """Sent by name to one of joblib's lasting workers, a helper would be whichever that worker had imported first."""
    for cloudpickle in filter(None, map(sys.modules.get, CLOUDPICKLES)):
        switch = cloudpickle.register_pickle_by_value if by_value else cloudpickle.unregister_pickle_by_value
        for module in filter(None, map(sys.modules.get, names)):
            with suppress(ValueError):  # it was not registered
                switch(module)


def _top(name: str) -> str:
    return name.partition(".")[0]


def _is_regular(spec: ModuleSpec | None) -> bool:
    """A module or a package, and not just a folder of that name."""
    return spec is not None and spec.origin is not None


def _is_library(name: str) -> bool:
    return _is_regular(PathFinder.find_spec(name, _library_folders()))


def _library_folders() -> list[str]:
    """The entries of sys.path into which something has been installed."""
    return [entry for entry in sys.path if isinstance(entry, str) and any(Path(entry).glob("*.dist-info"))]
