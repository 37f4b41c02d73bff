"""What a chip's compiler would refuse in device code.

The tokens say what looks unportable, and most sources end there. Otherwise the source is compiled once more, to
assembly, which says whether a kernel reaches that code and what its names and types really are.
"""
