"""What a source's words say about its names, without parsing it."""

from collections.abc import Iterator, Sequence

# After any other word, a name is being declared.
_BEFORE_A_USE = {
    *("return", "else", "do", "case", "throw", "new", "goto", "sizeof", "and", "or", "not", "operator", "using"),
    *("typename", "template", "const", "volatile", "inline", "static", "constexpr", "extern", "typedef", "friend"),
    *("public", "private", "protected", "virtual", "mutable", "explicit", "thread_local", "__global__"),
}


def declared_names(words: Sequence[str]) -> Iterator[str]:
    """The functions, variables, types and namespaces that the source declares itself, in any scope."""
    depth = 0
    for earlier, before, name, after in zip(["", *words], words, words[1:], [*words[2:], ""], strict=False):
        depth += (before in "{(") - (before in ")}")
        if name.isidentifier() and (
            (before.isidentifier() and before not in _BEFORE_A_USE and (earlier, before) != ("using", "namespace"))
            or (before in ("*", "&", ">", ",", "using") and after == "=")
            or (before in ("*", "&", ">", ",") and not depth and after in ("(", "[", "{", ";"))
        ):
            yield name
