"""What Ascend C's headers bring besides its interface: their own helpers, and the intrinsics that they call."""

import re
from pathlib import Path

from ascendrun.device.vendor_names import Name
from tools.vendor_names import ascend_c
from tools.vendor_names.headers import Header, without_noise

_HELPERS = re.compile(
    r"impl/(basic_api|adv_api|utils)/(?!.*(dav_[clm](?!220)|_[clm](100|200|3\d\d|510)|stub|api_check))"
)
# Their macros and global constants reach every kernel.
_LEAKS = re.compile(r"impl/(basic_api|adv_api/detail/sort)/")
_CALLERS = re.compile(r"impl/(basic_api/([^/]+$|dav_c220|dav_3510|utils)|c_api/.*npu_arch_2201)")
_NOTHING = re.compile("(?!)")
# A plain word is as likely the user's.
_COMPOUND = re.compile(r"[A-Z]\w*(?:[a-z][A-Z0-9]|_)\w*(?<!_)|Internal|Impl")
_INTRINSIC_CALL = re.compile(
    r"(?:[;{}()=,]|\breturn|\belse)\s*\b((?:v[a-z0-9]{2,}|[a-z][a-z0-9]*(?:_[a-z0-9]+)+))\s*\("
)
_NO_INTRINSIC = re.compile(
    r"void|volatile|clock_gettime|static_assert|\w+_t|asc_\w+|\w+_impl\w*|(is|make|mem|str|v[sf]n?print)\w+"
)


def names_in(checkout: Path) -> dict[Name, str]:
    public = {name.word for name in ascend_c.names_in(checkout) if not name.scope}
    helpers, called, declared = set(), set(), set()
    for file in (checkout / "impl").rglob("*.h"):
        path, text = file.relative_to(checkout).as_posix(), file.read_text("latin-1")
        if _HELPERS.match(path) or _CALLERS.match(path):
            names = Header(text, _NOTHING).names
            declared |= {name.word for name in names}
            scopes = ("AscendC::", "") if _LEAKS.match(path) else ("AscendC::",)
            helpers |= {name.word for name in names if name.scope in scopes and _HELPERS.match(path)}
            called |= set(_INTRINSIC_CALL.findall(without_noise(text)) if _CALLERS.match(path) else ())
    intrinsics = {word for word in called - declared if not _NO_INTRINSIC.fullmatch(word)}
    features = {word: "internal to the vendor's headers" for word in helpers if _COMPOUND.fullmatch(word)}
    features |= dict.fromkeys(intrinsics, "the compiler's intrinsics")
    return {Name("", word): feature for word, feature in features.items() if word not in public}
