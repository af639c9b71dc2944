"""A tree of modules that allocate with the GIL released: python_program.py RUNTIME"""

import ctypes
import sys
import threading

allocate = ctypes.CDLL(sys.argv[1]).cudaMalloc
result = ctypes.byref(ctypes.c_void_p())


class Module:
    def __init__(self, **children):
        self.__dict__["_modules"] = children

    def forward(self):
        for child in self._modules.values():
            child.forward()


class Leaf(Module):
    def __init__(self, mebibytes):
        super().__init__()
        self.size = ctypes.c_size_t(mebibytes << 20)

    def forward(self):
        allocate(result, self.size)


class Block(Module):
    pass


def in_a_thread():
    allocate(result, ctypes.c_size_t(8 << 20))


blocks = {str(number): Block(attn=Leaf(1), 投影=Leaf(2)) for number in range(2)}
Module(layers=Module(**blocks)).forward()
thread = threading.Thread(target=in_a_thread)
thread.start()
thread.join()
raise ValueError("the end")
