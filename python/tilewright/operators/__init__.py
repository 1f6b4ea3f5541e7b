"""NumPy's functions on traced arrays. NumPy settles the types, and tensor/ does the work."""

from tilewright.operators.methods import install

install()
