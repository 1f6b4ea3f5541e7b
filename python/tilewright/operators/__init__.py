"""NumPy's functions on traced arrays. NumPy settles the types and reads the arguments; tensor/ does the rest."""

from tilewright.operators.methods import install

install()
