"""Runs a small model through the engine: chat.py LIBRARY"""

import ctypes
import os
import sys


def answer(engine: ctypes.CDLL) -> int:
    return int(engine.generate(3))


sys.exit(answer(ctypes.CDLL(sys.argv[1], mode=os.RTLD_LOCAL)))
