"""Says which CPython this is: a line of JSON, its executable, and the prefix of its library."""

import sys

if sys.implementation.name == "cpython":
    magic = int.from_bytes(sys.modules["_frozen_importlib_external"].MAGIC_NUMBER, "little")
    version = sys.version.split()[0]
    print('{"minor": %d, "magic": %d, "version": "%s"}' % (sys.version_info[1], magic, version))
    print(getattr(sys, "_base_executable", sys.executable))
    print(sys.base_prefix)
