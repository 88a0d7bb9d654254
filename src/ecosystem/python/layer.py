"""Makes a virtual environment that sees this interpreter's packages, and takes what is installed later."""

import sys

# The first entry is the checkout, whose code must not run before a gate is approved.
del sys.path[0]

import glob
import os
import shlex
import venv
from importlib import metadata

layer, hook = sys.argv[1:]
venv.create(layer, symlinks=True, system_site_packages=True)

# Python imports this at each start, so the hook holds for a command that sets its own PYTHONPATH too.
hook = os.path.join(hook, "sitecustomize.py")
packages = glob.glob(os.path.join(glob.escape(layer), "lib", "*", "site-packages"))[0]
with open(os.path.join(packages, "usercustomize.py"), "w") as file:
    file.write(f"import runpy\nrunpy.run_path({hook!a})\n")

# The launchers of `pip`, `pytest` and the rest name the outer interpreter, so each gets one that names this.
python = shlex.quote(os.path.join(layer, "bin", "python"))
for distribution in metadata.distributions():
    for entry in distribution.entry_points:
        if entry.group != "console_scripts" or os.sep in entry.name:
            continue
        module, _, function = entry.value.split("[")[0].replace(" ", "").partition(":")
        names = [entry.name]
        if entry.name == "pip":
            names += ["pip3", f"pip{sys.version_info.major}.{sys.version_info.minor}"]
        for name in names:
            launcher = os.path.join(layer, "bin", name)
            if not os.path.lexists(launcher):
                with open(launcher, "w") as file:
                    file.write(f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n")
                    file.write(f"import sys\nfrom {module} import {function.split('.')[0]}\n")
                    file.write(f"if __name__ == '__main__':\n    sys.exit({function}())\n")
                os.chmod(launcher, 0o755)

open(os.path.join(layer, "complete"), "w").close()
