"""The parts of the server that its worker imports."""
