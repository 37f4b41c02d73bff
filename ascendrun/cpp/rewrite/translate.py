"""From a preprocessed Ascend C source to plain C++, line for line."""

from typing import NamedTuple

from ascendrun.cpp.generate.source import GAPS, Generator
from ascendrun.cpp.headers import is_own_header
from ascendrun.cpp.rewrite.global_functions import rewrite_kernels
from ascendrun.cpp.rewrite.launch_syntax import rewrite_launches
from ascendrun.cpp.rewrite.tokens import Edits, Token, scan


class Translation(NamedTuple):
    text: bytes
    tokens: list[Token]  # the user's
    own_words: set[str]  # those of our headers


def translate(preprocessed: bytes) -> Translation:
    text = preprocessed.decode("latin-1")
    tokens, edits = scan(text), Edits(text)
    own_files = set(filter(is_own_header, {token.file for token in tokens}))
    users = [token for token in tokens if token.file not in own_files]
    rewrite_kernels(users, edits)
    rewrite_launches(users, edits)
    generator = Generator(token.text for token in tokens)
    for token in tokens:
        if token.text in GAPS:
            edits.replace([token], generator.fill(token.text))
    own_words = {token.text for token in tokens if token.file in own_files}
    return Translation(edits.apply().encode("latin-1"), users, own_words)
