"""One module per command, with its flags. Each passes them to the function of the same name.

They call it through `benchvalid`, which imports on first use, so that --help loads no numerical library.
"""

import pkgutil
from importlib import import_module

from benchvalid.cli.app import app

__all__ = ["app"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
