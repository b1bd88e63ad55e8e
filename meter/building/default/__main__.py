"""Builds the default model and writes its files."""

import gc

from meter.building.default.builder import write_default

if __name__ == "__main__":
    gc.disable()  # the build makes no cycles, and each collection scans millions of strings
    write_default()
