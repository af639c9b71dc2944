"""mnn_convolve.py BACKEND SIDE: runs a few convolutions in a session."""

import ctypes
import json
import sys

import MNN
from MNN import expr

ALLOCATOR_HINT, EAGER_ALLOCATOR = 2, 1  # the one that the CUDA back end uses
backend, side = sys.argv[1], int(sys.argv[2])

expr.lazy_eval(True)
x = expr.placeholder([1, 64, side, side], expr.NC4HW4)
for _ in range(4):
    x = MNN.nn.conv(64, 64, [1, 1])(x)
expr.save([x], "model.mnn")

interpreter = MNN.Interpreter("model.mnn")
interpreter.setSessionHint(ALLOCATOR_HINT, EAGER_ALLOCATOR)
session = interpreter.createSession({"backend": backend, "numThread": 1})
code = interpreter.runSession(session)
ctypes.CDLL(None).fflush(None)  # MNN's own lines come first
print(json.dumps({"mebibytes": interpreter.getSessionInfo(session, 0)}))
sys.exit(code)
